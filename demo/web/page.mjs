// The web demo's page: takes a photo, and has each backend in turn find its faces.
import { count, NO_FACE_HINT } from '../words.mjs';
import { BACKENDS } from './backends.mjs';
import { drawBars } from './bars.mjs';
import { drawPicture, readPicture } from './picture.mjs';

const element = (id) => document.getElementById(id);

/** Passes on what the backend's worker reports, until it is done or `signal` ends it. */
async function measure(name, photo, signal, onReport) {
  const worker = new Worker('/worker.js', { type: 'module' });
  await new Promise((resolve) => {
    const report = (data) => {
      if (!signal.aborted) onReport(data);
      if (data.isDone) resolve();
    };
    signal.addEventListener('abort', resolve);
    worker.onmessage = ({ data }) => report(data);
    worker.onerror = ({ message }) =>
      report({ error: message ?? 'Is the server still running?', isDone: true });
    worker.postMessage({ name, photo });
  });
  worker.terminate();
}

function showFaces(photo, { faces, runs }) {
  drawPicture(element('photo'), photo, faces);
  element('found').textContent = faces.length > 0 ? count(faces.length, 'face') : `No faces. ${NO_FACE_HINT}`;
  element('runs').textContent = count(runs, 'model run');
}

async function compare(photo, signal) {
  const rows = BACKENDS.map((backend) => ({ ...backend }));
  const update = (row, changes) => {
    if (changes.faces && !rows.some(({ faces }) => faces)) showFaces(photo, changes);
    Object.assign(row, changes);
    drawBars(element('bars'), element('row'), rows);
  };
  element('bars').ariaBusy = 'true';
  for (const row of rows) {
    update(row, { isRunning: true });
    await measure(row.name, photo, signal, (changes) => update(row, changes));
    if (signal.aborted) return;
  }
  if (!rows.some(({ faces }) => faces)) element('found').textContent = 'No backend could run';
  element('bars').ariaBusy = 'false';
}

let latestFile;
let comparison;

/** A file that cannot be read leaves the last photo and its times as they are. */
async function show(file) {
  latestFile = file;
  const photo = await readPicture(file).catch((error) => error);
  if (file !== latestFile) return;
  element('problem').textContent =
    photo instanceof Error ? `Cannot read ${file.name}: ${photo.message}.` : '';
  if (photo instanceof Error) return;
  comparison?.abort();
  comparison = new AbortController();
  element('file-name').textContent = file.name;
  element('found').textContent = 'Looking for faces…';
  drawPicture(element('photo'), photo, []);
  await compare(photo, comparison.signal);
}

element('choose').onclick = () => element('picker').click();
element('picker').onchange = ({ target }) => {
  if (target.files[0]) show(target.files[0]);
  // Or choosing the same file again would be no change.
  target.value = '';
};
const setDragging = (isDragging) => document.body.classList.toggle('dragging', isDragging);
document.ondragover = (event) => {
  event.preventDefault();
  setDragging(true);
};
document.ondragleave = () => setDragging(false);
document.ondrop = (event) => {
  event.preventDefault();
  setDragging(false);
  const [file] = event.dataTransfer.files;
  if (file) show(file);
  else element('problem').textContent = 'That is not a file. Save the picture, and drop the file here.';
};

const sample = await (await fetch('/sample.jpg')).blob();
if (!latestFile) show(new File([sample], 'Sample photo', { type: sample.type }));
