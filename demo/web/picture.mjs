// Reads a user's file with the browser's own decoders, and draws faces over it.
import { toPhoto } from '../region.mjs';

// The models see crops of 192 pixels at most, so more than this would only slow the cropping.
const LONGEST_SIDE = 2048;
// Above the largest phone cameras' 200 megapixels.
const MOST_MEGAPIXELS = 256;

/** An image element gives its size before it decodes, and turns itself upright by its Exif note. */
function open(url) {
  return new Promise((resolve, reject) => {
    const image = new Image();
    image.onload = () => resolve(image);
    image.onerror = () =>
      reject(new Error('it is not a picture that this browser reads. Try a JPEG or a PNG'));
    image.src = url;
  });
}

/** The picture's pixels, upright and of a workable size. */
export async function readPicture(file) {
  const url = URL.createObjectURL(file);
  try {
    const image = await open(url);
    const size = [image.naturalWidth, image.naturalHeight];
    if (size[0] * size[1] > MOST_MEGAPIXELS * 1e6) {
      throw new Error(`it is ${size.join(' × ')} pixels, and the limit is ${MOST_MEGAPIXELS} megapixels`);
    }
    const scale = Math.min(1, LONGEST_SIDE / Math.max(...size));
    const [width, height] = size.map((side) => Math.max(1, Math.round(side * scale)));
    const context = new OffscreenCanvas(width, height).getContext('2d');
    // The models take no alpha, and would see what is transparent as black.
    context.fillStyle = 'white';
    context.fillRect(0, 0, width, height);
    context.imageSmoothingQuality = 'high';
    context.drawImage(image, 0, 0, width, height);
    return context.getImageData(0, 0, width, height);
  } finally {
    URL.revokeObjectURL(url);
  }
}

const CORNERS = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
];

export function drawPicture(canvas, photo, faces) {
  Object.assign(canvas, { width: photo.width, height: photo.height });
  const context = canvas.getContext('2d');
  context.putImageData(photo, 0, 0);
  const screenPixel = photo.width / canvas.clientWidth;
  Object.assign(context, { strokeStyle: '#ffd600', fillStyle: '#00ffaa', lineJoin: 'round' });
  context.lineWidth = 2 * screenPixel;
  for (const { region, landmarks } of faces) {
    context.beginPath();
    for (const { x, y } of CORNERS.map(([u, v]) => toPhoto(region, u, v))) context.lineTo(x, y);
    context.closePath();
    context.stroke();
    const radius = Math.max(0.85 * screenPixel, region.side / 150);
    for (const { x, y } of landmarks) {
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      context.fill();
    }
  }
}
