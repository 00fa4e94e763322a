import type { Methods, Reply, Request } from "../worker/protocol.ts";
import { build } from "./build.ts";
import { type Modules, modules, type Part } from "./engine.ts";
import { DriftloupeError } from "./error.ts";
import type { Platform, Port } from "./platform.ts";

/** How long a worker may go on with a cancelled call. One that finishes in time keeps its model. */
const GRACE_MS = 500;

export class Crash extends DriftloupeError {
  readonly detail: string;

  constructor(detail: string) {
    super({
      subject: "the engine",
      cause: `a worker crashed (${detail})`,
      remedy: "Try again. If the model or the data is very large, use the command line, which has more memory",
    });
    this.detail = detail;
  }
}

/** Calls that give a worker a new state, and those that add to it. No other changes what a later one finds. */
const BEGINNING: (keyof Methods)[] = ["open", "stream", "watch"];
const ADDING: (keyof Methods)[] = ["build", "survey", "follow"];

interface Waiter extends Request {
  resolve(value: unknown): void;
  reject(reason: unknown): void;
}

/**
 * One worker, called like an object. Once it has ended, every call fails.
 *
 * A worker has no network, and cannot wait in the middle of a call. So one that lacks a part of the engine is
 * replaced by one that has it, and that is brought to the same state.
 */
export class Thread {
  readonly #platform: Platform;
  readonly #waiters: Waiter[] = [];
  #port?: Port;
  /** The worker has its engine, and calls go straight to it. */
  #started = false;
  #history: Request[] = [];
  #last: Promise<unknown> = Promise.resolve();
  #end?: Error;

  constructor(platform: Platform) {
    this.#platform = platform;
    this.#start(platform.parts);
  }

  get ended(): boolean {
    return this.#end !== undefined;
  }

  call<Name extends keyof Methods>(
    method: Name,
    ...args: Parameters<Methods[Name]>
  ): Promise<Awaited<ReturnType<Methods[Name]>>> {
    const result = new Promise((resolve, reject) => {
      if (this.#end) throw this.#end;
      if (this.#started) this.#port?.post({ method, args });
      this.#waiters.push({ method, args, resolve, reject });
    });
    this.#last = result.catch(() => undefined);
    return result as Promise<Awaited<ReturnType<Methods[Name]>>>;
  }

  /** Gives the worker a part before it needs it, for a state that could not be built again. */
  async supply(part: Part): Promise<void> {
    await this.call("supply", await modules(this.#platform, [part]));
  }

  /** Lets the calls under way finish if they do so soon, and ends the worker if not. */
  async interrupt(): Promise<void> {
    const late = new Promise<void>((resolve) => {
      const timer = setTimeout(() => resolve(this.terminate()), GRACE_MS);
      this.#last.then(() => clearTimeout(timer));
    });
    await Promise.race([this.#last, late]);
  }

  terminate(reason: Error = new DOMException("The worker was stopped.", "AbortError")): void {
    this.#end ??= reason;
    this.#port?.terminate();
    for (const { reject } of this.#waiters.splice(0)) reject(this.#end);
  }

  #start(parts: readonly Part[]): void {
    const port: Port = this.#platform.spawn({
      reply: (reply) => port === this.#port && this.#receive(reply),
      crash: (message) => port === this.#port && this.terminate(new Crash(message)),
    });
    const earlier = this.#port;
    [this.#port, this.#started] = [port, false];
    earlier?.terminate();
    const fail = (error: unknown): void => this.terminate(error as Error);
    const send = (engine: Modules): void => {
      if (this.#end) return;
      const first: Request[] = [{ method: "start", args: [engine, build] }, ...this.#history.splice(0)];
      this.#waiters.unshift(...first.map((request) => ({ ...request, resolve() {}, reject: fail })));
      for (const { method, args } of this.#waiters) port.post({ method, args });
      this.#started = true;
    };
    modules(this.#platform, ["driftloupe.wasm", ...parts])
      .then(send)
      .catch(fail);
  }

  #receive(reply: Reply): void {
    if ("crash" in reply) this.terminate(new Crash(reply.crash));
    else if ("lacks" in reply) this.#start([reply.lacks]);
    else if ("fault" in reply) this.#waiters.shift()?.reject(new DriftloupeError(reply.fault));
    else this.#answer(reply.value);
  }

  #answer(value: unknown): void {
    const waiter = this.#waiters.shift();
    if (!waiter) return;
    const { method, args } = waiter;
    if (BEGINNING.includes(method)) this.#history = [{ method, args }];
    else if (ADDING.includes(method)) this.#history.push({ method, args });
    waiter.resolve(value);
  }
}
