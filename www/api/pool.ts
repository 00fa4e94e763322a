import type { Extent } from "../engine/driftloupe.js";
import type { Turn } from "../worker/protocol.ts";
import { DriftloupeError } from "./error.ts";
import type { Platform } from "./platform.ts";
import { type Batch, type Chunk, Queue } from "./queue.ts";
import { Crash, Thread } from "./thread.ts";

/** With fewer samples than this to itself, a worker is not worth its loading. */
const SAMPLES_A_WORKER = 4;

export interface Progress {
  /** `loading`, `analysis`, or what is being observed, such as `target` or `reference`. */
  stage: string;
  /** Samples, over all stages of the loaded. Both are 0 while there is nothing to count. */
  done: number;
  total: number;
  secondsLeft?: number;
}

/** A turn that the first worker has loaded, and that the others may still be loading. */
export interface Loaded {
  turn: Turn;
  survey: string;
  workers: number;
}

interface Loading {
  thread: Thread;
  turn: Turn;
  extent: Promise<Extent>;
  /** Resolves to the first worker's survey, once this one is ready for orders. */
  ready: Promise<string>;
}

/** WebAssembly cannot catch a panic, so a graph that is malformed in a rare way ends its worker. */
function blame({ name, model }: Turn, error: unknown): never {
  if (!(error instanceof Crash)) throw error;
  throw new DriftloupeError({
    subject: name ?? model?.entries[0]?.name ?? "the model",
    cause: `could not be prepared to run (${error.detail})`,
    remedy: "Export the model again. If it is very large, use the command line, which has more memory",
  });
}

/** The workers that hold the model. They share no memory, so the page needs no COOP or COEP headers. */
export class Pool {
  readonly #platform: Platform;
  #threads: Thread[] = [];
  readonly #loadings = new WeakMap<Thread, Loading>();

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

  /** Has a worker load a turn, unless it holds it. All build at once, and the first settles the recipe. */
  #load(index: number, turn: Turn): Loading {
    const thread = this.thread(index);
    const known = this.#loadings.get(thread);
    if (known?.turn === turn) return known;
    const first = index > 0 ? this.#load(0, turn).ready : undefined;
    const extent = thread.call("open", turn);
    // If the worker has been given another turn meanwhile, it must not act on that one.
    const current = (): boolean => this.#loadings.get(thread)?.extent === extent;
    const prepare = async (): Promise<string> => {
      if (current()) await thread.call("build");
      const survey = await first;
      if (!current()) throw new DOMException("The worker has another job.", "AbortError");
      return survey === undefined ? thread.call("survey") : thread.call("follow", survey).then(() => survey);
    };
    const loading = { thread, turn, extent, ready: extent.then(() => prepare().catch((error) => blame(turn, error))) };
    loading.ready.catch(() => current() && this.#loadings.delete(thread));
    this.#loadings.set(thread, loading);
    return loading;
  }

  /** The first worker, holding this turn. */
  async first(turn: Turn): Promise<Thread> {
    const { thread, ready } = this.#load(0, turn);
    await ready;
    return thread;
  }

  /** Loads a turn on as many workers as the cores, the memory and the number of samples allow. */
  async load(turn: Turn, signal: AbortSignal, most = this.#platform.cores): Promise<Loaded> {
    const first = this.#load(0, turn);
    const { memory, samples } = await first.extent;
    signal.throwIfAborted();
    const workers = Math.max(1, Math.floor(Math.min(most, this.#platform.memory / memory, samples / SAMPLES_A_WORKER)));
    this.shrink(workers);
    for (let index = 1; index < workers; index++) this.#load(index, turn);
    return { turn, workers, survey: await first.ready };
  }

  /** Resolves when all batches have ended, without waiting for a worker that is still loading. */
  run(loaded: Loaded, batches: Batch[], signal: AbortSignal, tell: (progress: Progress) => void): Promise<void> {
    const queue = new Queue(batches);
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
      tell({ stage: batch.stage, done: queue.done, total: queue.total });
      if (!last) return;
      await batch.end?.();
      open--;
    };

    const lane = async (index: number): Promise<void> => {
      let pace = Number.POSITIVE_INFINITY;
      let helped = false;
      while (open > 0 && !failed && !signal.aborted) {
        const { thread, ready } = this.#load(index, loaded.turn);
        try {
          await ready;
        } catch (error) {
          // Where memory runs out for a further worker, the others do its share.
          if (index > 0 && !helped) return;
          throw error;
        }
        const chunk = failed || signal.aborted ? undefined : queue.take(pace, loaded.workers);
        if (!chunk) return;
        helped = true;
        const before = performance.now();
        await work(thread, chunk);
        if (chunk.positions.length > 0) pace = (performance.now() - before) / chunk.positions.length;
      }
    };

    return new Promise((resolve, reject) => {
      for (let index = 0; index < loaded.workers; index++) {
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
