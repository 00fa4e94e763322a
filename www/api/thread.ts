import type { Methods, Reply } from "../worker/protocol.ts";
import { build } from "./build.ts";
import { DriftloupeError, messageOf } from "./error.ts";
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

const engines = new WeakMap<Platform, Promise<WebAssembly.Module>>();

/** The engine, compiled once for every worker of every session. */
export function engineOf(platform: Platform): Promise<WebAssembly.Module> {
  const engine =
    engines.get(platform) ??
    platform.compile().catch((error) => {
      engines.delete(platform);
      throw new DriftloupeError({
        subject: "the engine",
        cause: `did not load (${messageOf(error)})`,
        remedy: "Check that driftloupe.wasm lies beside the script, and that script-src allows 'wasm-unsafe-eval'",
      });
    });
  engines.set(platform, engine);
  return engine;
}

interface Waiter {
  resolve(value: unknown): void;
  reject(reason: unknown): void;
}

/** One worker, called like an object. Once it has ended, every call fails. */
export class Thread {
  readonly #port: Port;
  readonly #started: Promise<unknown>;
  readonly #waiters: Waiter[] = [];
  #last: Promise<unknown> = Promise.resolve();
  #end?: Error;

  constructor(platform: Platform) {
    this.#port = platform.spawn({
      reply: (reply) => this.#receive(reply),
      crash: (message) => this.terminate(new Crash(message)),
    });
    this.#started = engineOf(platform).then((engine) => {
      this.#post("start", [engine, build]).catch((error) => this.terminate(error));
    });
    this.#started.catch((error) => this.terminate(error));
  }

  get ended(): boolean {
    return this.#end !== undefined;
  }

  call<Name extends keyof Methods>(
    method: Name,
    ...args: Parameters<Methods[Name]>
  ): Promise<Awaited<ReturnType<Methods[Name]>>> {
    const result = this.#started.then(() => this.#post(method, args));
    this.#last = result.catch(() => undefined);
    return result as Promise<Awaited<ReturnType<Methods[Name]>>>;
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
    this.#port.terminate();
    for (const { reject } of this.#waiters.splice(0)) reject(this.#end);
  }

  #post(method: keyof Methods, args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#end) throw this.#end;
      this.#port.post({ method, args });
      this.#waiters.push({ resolve, reject });
    });
  }

  #receive(reply: Reply): void {
    if ("crash" in reply) this.terminate(new Crash(reply.crash));
    else if ("fault" in reply) this.#waiters.shift()?.reject(new DriftloupeError(reply.fault));
    else this.#waiters.shift()?.resolve(reply.value);
  }
}
