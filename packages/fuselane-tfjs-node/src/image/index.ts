/** The picture functions of `tf.node`. */
export { decodeBmp, decodeGif, decodeImage, decodeJpeg, decodePng, decodeWebp } from './decode';
export { encodeJpeg, encodePng } from './encode';
