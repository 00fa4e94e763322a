// Deals a job's samples out to workers, and decides what becomes of those that crashed one.
import type { Positions } from "../engine/driftloupe.js";
import type { Crash, Thread } from "./thread.ts";

/** Long enough to hide the trip to the worker, and short enough for smooth progress and a quick Cancel. */
const CHUNK_MS = 150;
const LARGEST_CHUNK = 2048;
/** When this many samples have each crashed a worker twice, the fault is not theirs. */
const MOST_CRASHES = 5;

/** Samples that get the same treatment. */
export interface Batch {
  stage: string;
  positions: Positions;
  /** One worker gets them all at once. */
  together?: boolean;
  /** Work that belongs to no one sample. */
  begin?(thread: Thread): Promise<void>;
  /** With `crash`, the samples are to be skipped for that reason. */
  run(thread: Thread, positions: Uint32Array, crash?: string): Promise<void>;
  /** Called once all else of this batch is done. */
  end?(): Promise<void>;
}

export interface Chunk {
  batch: Batch;
  /** Empty for the batch's `begin`. */
  positions: Uint32Array;
  suspect?: boolean;
  crash?: string;
}

function sizeOf({ positions }: Batch): number {
  return Array.isArray(positions) ? positions.length : positions.end - positions.start;
}

export class Queue {
  readonly total: number;
  done = 0;
  readonly #batches: Batch[];
  /** How many samples of each batch are not done, its beginning counted as one. */
  readonly #open: Map<Batch, number>;
  readonly #retries: Chunk[] = [];
  /** The next sample of the first batch, or −1 before its beginning. */
  #next = -1;
  #dealt = 0;
  #crashes = 0;

  constructor(batches: Batch[]) {
    this.#batches = [...batches];
    this.#open = new Map(batches.map((batch) => [batch, sizeOf(batch) + 1]));
    this.total = batches.reduce((sum, batch) => sum + sizeOf(batch), 0);
  }

  /** The next chunk for one of `workers`, which took `pace` milliseconds for a sample last time. */
  take(pace: number, workers: number): Chunk | undefined {
    const [batch] = this.#batches;
    if (this.#retries.length > 0 || !batch) return this.#retries.shift();
    const start = this.#next;
    // Chunks shrink towards the end, so that the workers finish together.
    const fair = (this.total - this.#dealt) / (2 * workers);
    const wanted = Math.ceil(Math.max(1, Math.min(CHUNK_MS / pace, fair, LARGEST_CHUNK)));
    const length = start < 0 ? 0 : Math.min(batch.together ? Number.POSITIVE_INFINITY : wanted, sizeOf(batch) - start);
    this.#dealt += length;
    this.#next = Math.max(start, 0) + length;
    if (this.#next === sizeOf(batch)) {
      this.#batches.shift();
      this.#next = -1;
    }
    const { positions } = batch;
    return {
      batch,
      positions: Array.isArray(positions)
        ? Uint32Array.from(positions.slice(start, start + length))
        : Uint32Array.from({ length }, (_, i) => positions.start + start + i),
    };
  }

  /** Returns whether that was the last of its batch. */
  finish({ batch, positions }: Chunk): boolean {
    const open = (this.#open.get(batch) ?? 0) - Math.max(positions.length, 1);
    this.#open.set(batch, open);
    this.done += positions.length;
    return open === 0;
  }

  /** The samples are tried again one at a time, and one that crashes a worker again is skipped by name. */
  retry({ batch, positions, suspect }: Chunk, crash: Crash): void {
    if (batch.together) throw crash;
    if (!suspect) {
      const singles = positions.length > 0 ? Array.from(positions, (it) => Uint32Array.of(it)) : [positions];
      this.#retries.push(...singles.map((single) => ({ batch, positions: single, suspect: true })));
    } else if (positions.length > 0 && ++this.#crashes < MOST_CRASHES) {
      this.#retries.push({ batch, positions, suspect, crash: crash.detail });
    } else {
      throw crash;
    }
  }
}
