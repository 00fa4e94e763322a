// A browser hands a worker many small files sooner when it is asked for them all at once.
import type { Handle } from "../engine/driftloupe.js";

/** The most bytes that are read ahead of the samples that need them. */
const MOST_BYTES = 32 << 20;

/** Runs `work` with those of `files` in memory that fit. The others are read when their turn comes. */
export async function withPrefetched<T>(files: Handle[], work: () => T): Promise<T> {
  const blobs = new Map<Handle, Blob>();
  let room = MOST_BYTES;
  for (const file of new Set(files)) {
    if (!(file.content instanceof Blob) || file.size > room) continue;
    blobs.set(file, file.content);
    room -= file.size;
  }
  // A file that cannot be read fails again in `work`, which skips it by name.
  await Promise.allSettled(
    Array.from(blobs, async ([file, blob]) => {
      const bytes = new Uint8Array(await blob.arrayBuffer());
      file.content = (offset, length) => bytes.subarray(offset, offset + length);
    }),
  );
  try {
    return work();
  } finally {
    for (const [file, blob] of blobs) file.content = blob;
  }
}
