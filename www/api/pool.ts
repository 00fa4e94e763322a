import type { Extent } from "../engine/driftloupe.js";
import type { JobSpec } from "../worker/protocol.ts";
import { DriftloupeError } from "./error.ts";
import type { Platform } from "./platform.ts";
import { type Batch, type Chunk, Queue } from "./queue.ts";
import { Crash, Thread } from "./thread.ts";

/** With fewer samples than this to itself, a worker is not worth its loading. */
const SAMPLES_A_WORKER = 4;

export interface Progress {
  /** `loading`, `analysis`, or what is being observed, such as `target` or `reference`. */
  stage: string;
  /** Samples, over all stages of the job. Both are 0 while there is nothing to count. */
  done: number;
  total: number;
  secondsLeft?: number;
}

/** A job that the first worker has loaded, and that the others may still be loading. */
export interface Loaded {
  spec: JobSpec;
  extent: Extent;
  /** Equal for jobs that make the same profile of the same files. */
  key: string;
  workers: number;
}

/** WebAssembly cannot catch a panic, so a graph that is malformed in a rare way ends its worker. */
async function build(thread: Thread, { request, model, encoder }: JobSpec): Promise<string> {
  try {
    return await thread.call("build", request, encoder);
  } catch (error) {
    if (!(error instanceof Crash)) throw error;
    throw new DriftloupeError({
      subject: JSON.parse(request).model ?? model.entries[0]?.name,
      cause: `could not be prepared to run (${error.detail})`,
      remedy: "Export the model again. If it is very large, use the command line, which has more memory",
    });
  }
}

/** The workers that hold the model. They share no memory, so the page needs no COOP or COEP headers. */
export class Pool {
  readonly #platform: Platform;
  #threads: Thread[] = [];
  readonly #jobs = new WeakMap<Thread, { spec: JobSpec; extent: Promise<Extent>; key: Promise<string> }>();

  constructor(platform: Platform) {
    this.#platform = platform;
  }

  /** A new worker takes the place of one that ended. */
  thread(index: number): Thread {
    const old = this.#threads[index];
    const thread = old && !old.ended ? old : new Thread(this.#platform);
    this.#threads[index] = thread;
    return thread;
  }

  /** Has a worker load a job, unless it holds it. */
  #load(index: number, spec: JobSpec): { thread: Thread; extent: Promise<Extent>; key: Promise<string> } {
    const thread = this.thread(index);
    let job = this.#jobs.get(thread);
    if (job?.spec !== spec) {
      const extent = thread.call("open", spec);
      // If the worker has been given another job meanwhile, it must not build that one.
      const current = (): boolean => this.#jobs.get(thread)?.spec === spec;
      const key = extent.then(() => (current() ? build(thread, spec) : ""));
      key.catch(() => current() && this.#jobs.delete(thread));
      job = { spec, extent, key };
      this.#jobs.set(thread, job);
    }
    return { thread, ...job };
  }

  /** The first worker, holding this job. */
  async first(spec: JobSpec): Promise<Thread> {
    const { thread, key } = this.#load(0, spec);
    await key;
    return thread;
  }

  /** Loads a job on as many workers as the cores, the memory and the number of samples allow. */
  async load(spec: JobSpec, signal: AbortSignal, most = this.#platform.cores): Promise<Loaded> {
    const first = this.#load(0, spec);
    const extent = await first.extent;
    signal.throwIfAborted();
    const room = this.#platform.memory / extent.memory;
    const worth = (extent.target + extent.reference) / SAMPLES_A_WORKER;
    const workers = Math.max(1, Math.floor(Math.min(most, room, worth)));
    this.shrink(workers);
    for (let index = 1; index < workers; index++) this.#load(index, spec);
    return { spec, extent, workers, key: await first.key };
  }

  /** Resolves when all batches have ended, without waiting for a worker that is still loading. */
  run(job: Loaded, batches: Batch[], signal: AbortSignal, tell: (progress: Progress) => void): Promise<void> {
    const queue = new Queue(batches);
    const started = performance.now();
    let open = batches.length;
    let failed = false;

    const work = async (thread: Thread, chunk: Chunk): Promise<void> => {
      const { batch, positions, crash } = chunk;
      try {
        await (positions.length > 0 ? batch.run(thread, positions, crash) : batch.begin?.(thread));
      } catch (error) {
        if (error instanceof Crash && thread.ended) return queue.retry(chunk, error);
        throw error;
      }
      signal.throwIfAborted();
      const last = queue.finish(chunk);
      const { done, total } = queue;
      const seconds = (performance.now() - started) / 1000;
      const secondsLeft = seconds > 1 && done > 0 ? (seconds / done) * (total - done) : undefined;
      tell({ stage: batch.stage, done, total, secondsLeft });
      if (!last) return;
      await batch.end?.();
      open--;
    };

    const lane = async (index: number): Promise<void> => {
      let pace = Number.POSITIVE_INFINITY;
      let helped = false;
      while (open > 0 && !failed && !signal.aborted) {
        const { thread, key } = this.#load(index, job.spec);
        try {
          await key;
        } catch (error) {
          // Where memory runs out for a further worker, the others do its share.
          if (index > 0 && !helped) return;
          throw error;
        }
        const chunk = failed || signal.aborted ? undefined : queue.take(pace, job.workers);
        if (!chunk) return;
        helped = true;
        const before = performance.now();
        await work(thread, chunk);
        if (chunk.positions.length > 0) pace = (performance.now() - before) / chunk.positions.length;
      }
    };

    return new Promise((resolve, reject) => {
      for (let index = 0; index < job.workers; index++) {
        lane(index).then(
          () => open === 0 && resolve(),
          (error) => {
            failed = true;
            reject(error);
          },
        );
      }
    });
  }

  async interrupt(): Promise<void> {
    await Promise.all(this.#threads.map((thread) => thread.interrupt()));
  }

  /** Ends all but `size` workers, which is the only way to give their memory back. */
  shrink(size: number): void {
    for (const thread of this.#threads.splice(size)) thread.terminate();
  }
}
