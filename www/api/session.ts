import type { Methods } from "../worker/protocol.ts";
import type { Platform } from "./platform.ts";
import { Pool } from "./pool.ts";
import { type Controls, Run } from "./run.ts";
import { Thread } from "./thread.ts";

function until<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Workers that outlive a job, so that the next one finds its model loaded and its samples observed. */
export class Session {
  readonly platform: Platform;
  readonly #pool: Pool;
  readonly #running = new Set<AbortController>();
  #desk?: Thread;
  #idle: Promise<unknown> = Promise.resolve();

  constructor(platform: Platform) {
    this.platform = platform;
    this.#pool = new Pool(platform);
  }

  /** The one worker that holds no model. It merges, analyses and exports, so that those never wait for a sample. */
  desk(): Thread {
    if (!this.#desk || this.#desk.ended) this.#desk = new Thread(this.platform);
    return this.#desk;
  }

  /** Calls the desk outside any job. Cancelling a job can end the desk, so the next one is asked then. */
  async ask<Name extends keyof Methods>(
    signal: AbortSignal | undefined,
    method: Name,
    ...args: Parameters<Methods[Name]>
  ): Promise<Awaited<ReturnType<Methods[Name]>>> {
    signal?.throwIfAborted();
    try {
      return await this.desk().call(method, ...args);
    } catch (error) {
      if (!signal || (error as Error).name !== "AbortError") throw error;
      return this.ask(signal, method, ...args);
    }
  }

  /** Runs a job after those before it. */
  run<T>(controls: Controls, work: (run: Run) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    const { signal } = controller;
    const relay = (): void => controller.abort(controls.signal?.reason);
    if (controls.signal?.aborted) relay();
    controls.signal?.addEventListener("abort", relay);
    this.#running.add(controller);

    const result = this.#idle.then(async () => {
      signal.throwIfAborted();
      try {
        return await until(signal, work(new Run(this.platform, this.#pool, this.desk(), { ...controls, signal })));
      } catch (error) {
        controller.abort(error);
        await Promise.all([this.#pool.interrupt(), this.#desk?.interrupt()]);
        throw error;
      }
    });
    this.#idle = result.catch(() => undefined);
    return until(signal, result).finally(() => {
      this.#running.delete(controller);
      controls.signal?.removeEventListener("abort", relay);
    });
  }

  /** Gives back the memory of all models but one. */
  rest(): void {
    if (this.#running.size === 0) this.#pool.shrink(1);
  }

  /** Cancels every job and ends every worker. A later job starts new ones. */
  close(): void {
    for (const controller of this.#running) controller.abort();
    this.#pool.shrink(0);
    this.#desk?.terminate();
  }
}
