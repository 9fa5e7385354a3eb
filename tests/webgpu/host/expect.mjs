// Assertions that run in a page too.

export function ok(condition, message = 'the condition is false') {
  if (!condition) throw new Error(message);
}

const show = (value) => JSON.stringify(value, (_, part) => (ArrayBuffer.isView(part) ? [...part] : part));

export function same(actual, expected) {
  const [a, b] = [show(actual), show(expected)];
  ok(a === b, `got ${a?.slice(0, 300)}, not ${b?.slice(0, 300)}`);
}

/** `action` may throw or reject. */
export async function fails(action, pattern) {
  const error = await (async () => action())().then(
    () => new Error('no error at all'),
    (thrown) => thrown,
  );
  ok(pattern.test(error.message), `'${error.message}' does not match ${pattern}`);
}
