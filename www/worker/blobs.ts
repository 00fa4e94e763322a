// A browser takes milliseconds for each read of a file, however short. So archives, arrays and tables are read
// in blocks, and files that are one sample each are fetched many at once.
import type { Entry } from "../api/sources.ts";
import type { Handle } from "../engine/driftloupe.js";

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

const BLOCK_BYTES = 2 << 20;
/** Enough for the columns of a table, and for both sides. */
const KEPT = 6;
/** The most bytes that are fetched ahead of the samples that need them. */
const MOST_FETCHED = 32 << 20;

const blobs = new WeakMap<Handle, Blob>();
const fetched = new Map<Blob, Uint8Array>();
/** The latest first. */
let blocks: { blob: Blob; start: number; bytes: Uint8Array }[] = [];

function slice(blob: Blob, offset: number, length: number): Uint8Array {
  return new Uint8Array(new FileReaderSync().readAsArrayBuffer(blob.slice(offset, offset + length)));
}

function read(blob: Blob, offset: number, length: number): Uint8Array {
  const whole = fetched.get(blob);
  if (whole) return whole.subarray(offset, offset + length);
  if (length >= Math.min(BLOCK_BYTES, blob.size) || blob.type.startsWith("image/")) return slice(blob, offset, length);
  // A zip is read from its end first, so a block that reaches the end begins as early as it can.
  const start = Math.max(0, Math.min(offset, blob.size - BLOCK_BYTES));
  const end = Math.min(offset + length, blob.size);
  const block = blocks.find((it) => it.blob === blob && it.start <= offset && end <= it.start + it.bytes.length) ?? {
    blob,
    start,
    bytes: slice(blob, start, BLOCK_BYTES),
  };
  blocks = [block, ...blocks.filter((it) => it !== block)].slice(0, KEPT);
  return block.bytes.subarray(offset - block.start, end - block.start);
}

/** In a browser, all content is a Blob. */
export function blobHandle({ name, size, content }: Entry): Handle {
  const handle: Handle = { name, size, content: (offset, length) => read(content as Blob, offset, length) };
  blobs.set(handle, content as Blob);
  return handle;
}

/** Runs `work` with those of `files` in memory that fit. The others are read when their turn comes. */
export async function withPrefetched<T>(files: Handle[], work: () => T): Promise<T> {
  const wanted: Blob[] = [];
  let room = MOST_FETCHED;
  for (const blob of new Set(files.map((file) => blobs.get(file)))) {
    if (!blob || blob.size > room) continue;
    wanted.push(blob);
    room -= blob.size;
  }
  // A file that cannot be read fails again in `work`, which skips it by name.
  await Promise.allSettled(wanted.map(async (blob) => fetched.set(blob, new Uint8Array(await blob.arrayBuffer()))));
  try {
    return work();
  } finally {
    for (const blob of wanted) fetched.delete(blob);
  }
}
