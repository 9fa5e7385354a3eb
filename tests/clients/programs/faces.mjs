// What the programs for Node and for browsers ask of face-api and Human, as plain data.

export async function describeFaces(faceapi, photo, detector) {
  const faces = await faceapi
    .detectAllFaces(photo, detector)
    .withFaceLandmarks()
    .withFaceExpressions()
    .withAgeAndGender()
    .withFaceDescriptors();
  return faces.map(({ detection, landmarks, expressions, age, gender, descriptor }) => ({
    score: detection.score,
    box: ['x', 'y', 'width', 'height'].map((side) => detection.relativeBox[side]),
    landmarks: landmarks.relativePositions.map(({ x, y }) => [x, y]),
    expressions: { ...expressions },
    age,
    gender,
    descriptor: [...descriptor],
  }));
}

export const FACE_NETS = [
  'ssdMobilenetv1',
  'tinyFaceDetector',
  'faceLandmark68Net',
  'faceExpressionNet',
  'ageGenderNet',
  'faceRecognitionNet',
];

/** Every model that Human ships, and no result carried over from one photo to the next. */
export const HUMAN_CONFIG = {
  cacheSensitivity: 0,
  cacheModels: false,
  filter: { enabled: false },
  face: {
    detector: { maxDetected: 5, rotation: true },
    antispoof: { enabled: true },
    liveness: { enabled: true },
  },
  object: { enabled: true },
};

export async function describePeople(human, photo) {
  const { error, face, body, hand, object } = await human.detect(photo);
  if (error) throw new Error(error);
  const pick = (list, ...keys) => list.map((item) => Object.fromEntries(keys.map((key) => [key, item[key]])));
  return {
    face: pick(face, 'score', 'boxRaw', 'meshRaw', 'age', 'gender', 'embedding', 'real', 'live'),
    emotion: face.map(({ emotion }) => emotion[0]),
    body: body.map(({ score, keypoints }) => ({ score, keypoints: pick(keypoints, 'part', 'positionRaw') })),
    hand: pick(hand, 'score', 'label', 'boxRaw'),
    object: pick(object, 'score', 'label', 'boxRaw'),
  };
}
