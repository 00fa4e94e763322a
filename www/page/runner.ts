// Runs one job at a time. A job that was replaced or cancelled is never heard from again.
import type { Progress } from "../api/pool.ts";
import type { Run } from "../api/run.ts";
import type { Session } from "../api/session.ts";

/** After this long without a job, all workers but one give their memory back. */
const REST_MS = 60_000;
/** A run that took this long is worth a warning before the page is left. */
const PRECIOUS_MS = 10_000;

export class Runner {
  readonly #session: Session;
  readonly #tell: (progress: Progress) => void;
  #job?: AbortController;
  #rest?: ReturnType<typeof setTimeout>;
  #longest = 0;

  constructor(session: Session, tell: (progress: Progress) => void) {
    [this.#session, this.#tell] = [session, tell];
  }

  /** Whether leaving the page would lose work. */
  get precious(): boolean {
    return this.#job !== undefined || this.#longest > PRECIOUS_MS;
  }

  /** `end` gets the failure, if there was one. */
  async run(work: (run: Run, signal: AbortSignal) => Promise<void>, end: (problem?: Error) => void): Promise<void> {
    this.cancel();
    const [job, started] = [new AbortController(), performance.now()];
    const { signal } = job;
    this.#job = job;
    const outcome = this.#session.run({ signal, onProgress: this.#tell }, (run) => work(run, signal));
    const problem = await outcome.then(
      () => undefined,
      (error: Error) => error,
    );
    if (this.#job !== job) return;
    this.cancel();
    this.#longest = Math.max(this.#longest, performance.now() - started);
    this.#rest = setTimeout(() => this.#session.rest(), REST_MS);
    end(problem);
  }

  cancel(): void {
    clearTimeout(this.#rest);
    this.#job?.abort();
    this.#job = undefined;
  }
}
