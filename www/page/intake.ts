// Reads drops one after another, beside whatever job is running.
import { browser } from "../api/browser.ts";
import { DriftloupeError } from "../api/error.ts";
import type { Session } from "../api/session.ts";
import { resolve, type Sources } from "../api/sources.ts";
import type { Drop } from "./drops.ts";
import type { Files } from "./page.ts";
import type { SlotName } from "./slots.ts";

type Read = Pick<Drop, "entries" | "found" | "slot">;

export class Intake {
  readonly #session: Session;
  #reading = new AbortController();
  #queue: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  get busy(): boolean {
    return this.#waiting > 0;
  }

  /** Calls `use` in the order of the drops. Resolves quietly if it is cancelled. */
  async read(given: Files, use: (drops: Read[], signal: AbortSignal) => Promise<void>): Promise<void> {
    const { signal } = this.#reading;
    const turn = this.#queue.then(async () => {
      signal.throwIfAborted();
      await use(await Promise.all(Object.entries(given).map((part) => this.#list(...part, signal))), signal);
    });
    this.#queue = turn.catch(() => undefined);
    this.#waiting++;
    try {
      await turn;
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      if (!signal.aborted) this.#waiting--;
    }
  }

  async #list(name: string, sources: Sources | Promise<Sources>, signal: AbortSignal): Promise<Read> {
    // Started first, so that the engine loads while the files do.
    this.#session.desk();
    const companions = (model: string): Promise<string[]> => this.#session.ask(signal, "usualCompanions", model);
    const entries = await resolve(browser, name, await sources, companions, signal);
    if (entries.length === 0) {
      throw new DriftloupeError({ subject: "the folder", cause: "holds no files", remedy: "Choose another" });
    }
    const found = await this.#session.ask(signal, "inventory", entries);
    return { slot: name === "any" ? undefined : (name as SlotName), entries, found };
  }

  cancel(): void {
    this.#reading.abort();
    [this.#reading, this.#queue, this.#waiting] = [new AbortController(), Promise.resolve(), 0];
  }
}
