/** The commands of include/fuselane/gpu.h. */
export enum Code {
  CreateBuffer,
  DestroyBuffer,
  Write,
  Read,
  CreatePipeline,
  DropPipeline,
  CreateBindings,
  DropBindings,
  Dispatch,
}

/** Calls `visit` with each command's code, and where its words start and end. */
export function forEachCommand(
  words: Uint32Array,
  visit: (code: Code, at: number, end: number) => void,
): void {
  for (let at = 0; at < words.length; at += 2 + words[at + 1])
    visit(words[at], at + 2, at + 2 + words[at + 1]);
}
