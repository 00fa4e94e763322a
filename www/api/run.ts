// Passes messages between a job and its workers. The engine decides what they say.
import type { EarlyVerdict, JobRequest, Order, Round } from "../engine/driftloupe.js";
import type { FileSet, Inputs, Methods, Turn } from "../worker/protocol.ts";
import { DriftloupeError } from "./error.ts";
import type { Platform } from "./platform.ts";
import type { Loaded, Pool, Progress } from "./pool.ts";
import type { Batch } from "./queue.ts";
import { type Entry, resolve, type Sources } from "./sources.ts";
import type { Thread } from "./thread.ts";

/** What every job takes. */
export interface Controls {
  /** Cancels the job, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** The most workers to use. By default, as many as there are cores and as memory allows. */
  workers?: number;
}

interface Watch {
  /** Called after each part that is merged. */
  grown?: () => void;
  onVerdict?: (verdict: EarlyVerdict) => void;
}

let serial = 0;

export function fileSet(entries: Entry[]): FileSet {
  return { id: ++serial, entries };
}

/** JSON would turn NaN into null and leave a function out, and the engine must see both to refuse them. */
export function json(value: unknown): string {
  const isLost = (part: unknown): boolean =>
    typeof part === "function" || (typeof part === "number" && !Number.isFinite(part));
  return JSON.stringify(value ?? null, (_, part) => (isLost(part) ? `${part}`.slice(0, 20) : part));
}

export function turnOf(request: JobRequest, { model, name, target, reference, encoder }: Inputs, number = 0): Turn {
  return { request: json(request), number, model, name, target, reference, encoder };
}

/** What a job can do while it is its turn. Once it is cancelled, each of these throws. */
export class Run {
  readonly #platform: Platform;
  readonly #pool: Pool;
  readonly #desk: Thread;
  readonly #controls: Controls & { signal: AbortSignal };

  constructor(platform: Platform, pool: Pool, desk: Thread, controls: Controls & { signal: AbortSignal }) {
    const { workers = 1 } = controls;
    if (!Number.isInteger(workers) || workers < 1) {
      throw new DriftloupeError({ subject: "workers", cause: `${workers} is out of range`, remedy: "Give 1 or more" });
    }
    [this.#platform, this.#pool, this.#desk, this.#controls] = [platform, pool, desk, controls];
  }

  #throwIfCancelled(): void {
    this.#controls.signal.throwIfAborted();
  }

  #tell(progress: Partial<Progress> & Pick<Progress, "stage">): void {
    this.#throwIfCancelled();
    this.#controls.onProgress?.({ done: 0, total: 0, ...progress });
  }

  /** Calls the worker that holds the job. */
  async ask<Name extends keyof Methods>(
    method: Name,
    ...args: Parameters<Methods[Name]>
  ): Promise<Awaited<ReturnType<Methods[Name]>>> {
    this.#throwIfCancelled();
    return await this.#desk.call(method, ...args);
  }

  async files(option: string, sources: Sources): Promise<FileSet> {
    this.#throwIfCancelled();
    const companions = (model: string): Promise<string[]> => this.ask("usualCompanions", model);
    return fileSet(await resolve(this.#platform, option, sources, companions, this.#controls.signal));
  }

  /** One worker that holds this turn. After a cancellation it may hold another, so it takes no more calls. */
  async worker(turn: Turn): Promise<Pick<Thread, "call">> {
    this.#throwIfCancelled();
    const thread = await this.#pool.first(turn);
    return {
      call: (method, ...args) => {
        this.#throwIfCancelled();
        return thread.call(method, ...args);
      },
    };
  }

  /** Fails if a model is unusable whatever the data. */
  async inspect(files: FileSet, name: string): Promise<void> {
    this.#throwIfCancelled();
    await this.#pool.thread(0).call("inspect", files, name);
  }

  /** Runs a job with the files of each of its models. */
  async perform<Result>(request: JobRequest, models: Inputs[], { grown, onVerdict }: Watch = {}): Promise<Result> {
    const started = this.ask("startJob", json(request));
    for (const [number, inputs] of models.entries()) {
      try {
        const [loaded] = await Promise.all([this.load(turnOf(request, inputs, number)), started]);
        let round = await this.ask("orders", number, loaded.survey);
        for (; round.orders.length > 0; round = await this.ask("more")) {
          const batches = round.orders.map(([id, order]) => this.#batch(id, order, grown));
          await Promise.all([onVerdict && this.#verdict(onVerdict), this.spread(loaded, batches, round)]);
        }
      } catch (error) {
        await started;
        if (!(error instanceof DriftloupeError)) throw error;
        await this.ask("fail", number, json({ subject: error.subject, cause: error.cause, remedy: error.remedy }));
      }
    }
    await started;
    this.#tell({ stage: "analysis" });
    return (await this.ask("finish")) as Result;
  }

  load(turn: Turn): Promise<Loaded> {
    this.#tell({ stage: "loading" });
    return this.#pool.load(turn, this.#controls.signal, this.#controls.workers);
  }

  /** Progress counts these batches as a part of `whole`. */
  spread(loaded: Loaded, batches: Batch[], whole?: Pick<Round, "done" | "total">): Promise<void> {
    this.#throwIfCancelled();
    const started = performance.now();
    return this.#pool.run(loaded, batches, this.#controls.signal, (own) => {
      const [done, total] = [own.done + (whole?.done ?? 0), whole?.total ?? own.total];
      const seconds = (performance.now() - started) / 1000;
      const secondsLeft = seconds > 1 && own.done > 0 ? (seconds / own.done) * (total - done) : undefined;
      this.#tell({ stage: own.stage, done, total, secondsLeft });
    });
  }

  async #verdict(onVerdict: (verdict: EarlyVerdict) => void): Promise<void> {
    const verdict = await this.ask("verdict");
    this.#throwIfCancelled();
    if (verdict) onVerdict(verdict);
  }

  #batch(id: number, { stage, positions, ...order }: Order, grown?: () => void): Batch {
    const work = json(order.work);
    const merging = new Map<Thread, Promise<void>>();
    let blank: Uint8Array | undefined;
    // A worker goes on while its part is merged, but never gets more than one part ahead.
    const merge = async (thread: Thread, part: Uint8Array): Promise<void> => {
      await merging.get(thread);
      const merged = this.ask("add", id, part).then((next) => {
        blank = next;
        grown?.();
      });
      merged.catch(() => undefined);
      merging.set(thread, merged);
    };
    return {
      stage,
      positions,
      together: order.work.restating != null,
      begin: async (thread) => merge(thread, await thread.call("begin", work)),
      run: async (thread, chunk, crash) => merge(thread, await thread.call("observe", work, chunk, blank, crash)),
      end: async () => {
        await Promise.all(merging.values());
        await this.ask("close", id);
      },
    };
  }
}
