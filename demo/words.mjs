// What both demos say.

export const count = (n, noun) => `${n} ${noun}${n === 1 ? '' : 's'}`;

export const NO_FACE_HINT = 'The detector needs a face to span a twentieth of the photo or more.';
