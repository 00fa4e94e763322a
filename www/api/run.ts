import type { Keep, Options, Purpose, Samples } from "../engine/driftloupe.js";
import type { FileSet, JobSpec } from "../worker/protocol.ts";
import { DriftloupeError } from "./error.ts";
import type { Platform } from "./platform.ts";
import type { Loaded, Pool, Progress } from "./pool.ts";
import type { Batch } from "./queue.ts";
import type { Controls } from "./session.ts";
import { type Entry, resolve, type Sources } from "./sources.ts";
import type { Thread } from "./thread.ts";

/** How many whole profiles are kept for later jobs. */
const KEPT_TALLIES = 6;

export interface Store {
  thread: Thread;
  /** The worker's whole profiles by what they are of, least recently used first. */
  tallies: Map<string, number>;
}

export interface Inputs {
  model: FileSet;
  /** Which model, where the files hold several. */
  name?: string;
  target: FileSet;
  reference?: FileSet;
  encoder?: FileSet;
}

/** Samples to observe into one profile. */
export interface Order extends Samples {
  /** All of the side, if left out. */
  positions?: number[];
  stage?: string;
  /** A part leaves the files that could not be opened to another profile of the job. */
  part?: boolean;
  /** Whether to measure the unit of the index too. By default, a whole target does. */
  noise?: boolean;
  /** Called with the profile so far, after each part. */
  grown?(tally: number): void;
  /** Called with the whole profile, which is then dropped. */
  consume?(tally: number): Promise<void>;
}

let serial = 0;

export function fileSet(entries: Entry[]): FileSet {
  return { id: ++serial, entries };
}

/** JSON would turn NaN into null, which the engine takes for an option that was left out. */
export function json(value: unknown): string {
  return JSON.stringify(value, (_, it) => (typeof it === "number" && !Number.isFinite(it) ? `${it}` : it));
}

export function specOf(
  purpose: Purpose,
  { name, ...files }: Inputs,
  options: Options,
  gradients = false,
  keep?: Keep,
): JobSpec {
  return { request: json({ purpose, gradients, model: name, options, keep }), ...files };
}

/** What a job can do while it is its turn. Once it is cancelled, each of these throws. */
export class Run {
  readonly #platform: Platform;
  readonly #pool: Pool;
  readonly #store: Store;
  readonly #controls: Controls & { signal: AbortSignal };

  constructor(platform: Platform, pool: Pool, store: Store, controls: Controls & { signal: AbortSignal }) {
    const { workers = 1 } = controls;
    if (!Number.isInteger(workers) || workers < 1) {
      throw new DriftloupeError({ subject: "workers", cause: `${workers} is out of range`, remedy: "Give 1 or more" });
    }
    [this.#platform, this.#pool, this.#store, this.#controls] = [platform, pool, store, controls];
  }

  get #signal(): AbortSignal {
    this.#controls.signal.throwIfAborted();
    return this.#controls.signal;
  }

  /** The worker that merges and analyses. */
  get analyst(): Thread {
    return this.#signal && this.#store.thread;
  }

  tell(progress: Partial<Progress> & Pick<Progress, "stage">): void {
    if (this.#signal) this.#controls.onProgress?.({ done: 0, total: 0, ...progress });
  }

  async files(option: string, sources: Sources): Promise<FileSet> {
    return fileSet(await resolve(this.#platform, option, sources, this.#signal));
  }

  load(spec: JobSpec): Promise<Loaded> {
    this.tell({ stage: "loading" });
    return this.#pool.load(spec, this.#signal, this.#controls.workers);
  }

  /** One worker that holds this job. */
  worker(spec: JobSpec): Promise<Thread> {
    return this.#signal && this.#pool.first(spec);
  }

  /** Fails if a model is unusable whatever the data. */
  async inspect(files: FileSet, name: string): Promise<void> {
    await (this.#signal && this.#pool.thread(0)).call("inspect", files, name);
  }

  spread(job: Loaded, batches: Batch[]): Promise<void> {
    return this.#pool.run(job, batches, this.#signal, (progress) => this.tell(progress));
  }

  /** The saved profiles among some files as one tally. With `all`, any other file is refused. */
  async saved(files: FileSet, all: boolean): Promise<number> {
    const id = ++serial;
    await this.analyst.call("load", id, files, all);
    return id;
  }

  /** Returns a tally for each order, observing only what no earlier job has. They last until the next call. */
  async observe(job: Loaded, orders: Order[]): Promise<number[]> {
    const { tallies } = this.#store;
    const keys = orders.map(({ side, perturbation, positions, part, noise }) =>
      json([job.key, job.spec[side]?.id, side, perturbation, positions, part, noise]),
    );
    for (const key of keys) {
      const id = tallies.get(key);
      if (id !== undefined && tallies.delete(key)) tallies.set(key, id);
    }
    for (const key of [...tallies.keys()].slice(0, -KEPT_TALLIES)) tallies.delete(key);
    await this.analyst.call("retain", [...tallies.values()]);

    const batches: Batch[] = [];
    const ids = orders.map(async (order, i) => {
      const [key = "", files] = [keys[i], job.spec[order.side]];
      let id = tallies.get(key);
      if (id === undefined && files && job.extent[order.side] === 0) {
        id = await this.saved(files, false);
        tallies.set(key, id);
      }
      if (id !== undefined) {
        await order.consume?.(id);
        return id;
      }
      const fresh = ++serial;
      batches.push(this.#batch(job, order, fresh, () => tallies.set(key, fresh)));
      return fresh;
    });
    const [found] = await Promise.all([Promise.all(ids), this.spread(job, batches)]);
    return found;
  }

  #batch(job: Loaded, order: Order, id: number, keep: () => void): Batch {
    const samples = json({ side: order.side, perturbation: order.perturbation });
    const { part = false, noise = !part && order.side === "target" } = order;
    const merging = new Map<Thread, Promise<void>>();
    let blank: Uint8Array | undefined;
    // A worker goes on while its part is merged, but never gets more than one part ahead.
    const merge = async (thread: Thread, bytes: Uint8Array): Promise<void> => {
      await merging.get(thread);
      const merged = this.analyst.call("add", id, bytes).then((next) => {
        blank = next;
        order.grown?.(id);
      });
      merged.catch(() => undefined);
      merging.set(thread, merged);
    };
    return {
      stage: order.stage ?? order.side,
      positions: order.positions ?? job.extent[order.side],
      begin: async (thread) => merge(thread, await thread.call("begin", samples, !part, noise)),
      run: async (thread, positions, crash) =>
        merge(thread, await thread.call("observe", samples, positions, blank, crash)),
      end: async () => {
        await Promise.all(merging.values());
        if (!order.consume) return keep();
        await order.consume(id);
        await this.analyst.call("drop", id);
      },
    };
  }
}
