/** scripts/lib/embed-wasm.mjs turns a .wasm file into a module that holds its bytes, packed. */
declare module '*.wasm' {
  export default function load(): Promise<Uint8Array<ArrayBuffer>>;
}
