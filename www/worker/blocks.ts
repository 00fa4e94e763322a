// A browser takes milliseconds for each read of a file, however short. So archives, arrays and tables are read ahead.
import type { Handle } from "../engine/driftloupe.js";

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

const BLOCK_BYTES = 2 << 20;
/** Enough for the columns of a table, and for both sides. */
const KEPT = 6;

/** The latest first. */
let blocks: { blob: Blob; start: number; bytes: Uint8Array }[] = [];

function read(blob: Blob, offset: number, length: number): Uint8Array {
  const slice = (size: number): Uint8Array =>
    new Uint8Array(new FileReaderSync().readAsArrayBuffer(blob.slice(offset, offset + size)));
  if (length >= BLOCK_BYTES) return slice(length);
  const block = blocks.find(
    (it) => it.blob === blob && it.start <= offset && offset + length <= it.start + it.bytes.length,
  ) ?? { blob, start: offset, bytes: slice(BLOCK_BYTES) };
  blocks = [block, ...blocks.filter((it) => it !== block)].slice(0, KEPT);
  return block.bytes.subarray(offset - block.start).subarray(0, length);
}

/** Smaller files stay as they are, to be fetched whole and many at once. */
export function inBlocks(file: Handle): Handle {
  const blob = file.content;
  if (!(blob instanceof Blob) || blob.size <= BLOCK_BYTES || blob.type.startsWith("image/")) return file;
  return { ...file, content: (offset, length) => read(blob, offset, length) };
}
