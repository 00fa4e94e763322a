// Runs one job at a time. A job that was replaced or cancelled is never heard from again.
import type { Progress } from "../api/pool.ts";
import type { Run } from "../api/run.ts";
import type { Session } from "../api/session.ts";

/** After this long without a job, all workers but one give their memory back. */
const REST_MS = 60_000;
/** A run that took this long is worth a warning before the page is left. */
const PRECIOUS_MS = 10_000;
/** Drawing the count of samples more often takes a part of a core from the workers. */
const REDRAW_MS = 330;

/** `tell` gets every step, and `draw` the latest few times a second. */
type Listeners = Record<"draw" | "tell", (progress: Progress) => void>;

export class Runner {
  readonly #session: Session;
  readonly #listeners: Listeners;
  #latest?: Progress;
  #redraw?: ReturnType<typeof setTimeout>;
  #job?: AbortController;
  #rest?: ReturnType<typeof setTimeout>;
  #longest = 0;

  constructor(session: Session, listeners: Listeners) {
    [this.#session, this.#listeners] = [session, listeners];
  }

  #report(progress: Progress): void {
    const counting = progress.total > 0 && progress.total === this.#latest?.total;
    this.#latest = progress;
    if (counting) this.#redraw ??= setTimeout(() => this.#draw(), REDRAW_MS);
    else this.#draw();
    this.#listeners.tell(progress);
  }

  #draw(): void {
    clearTimeout(this.#redraw);
    this.#redraw = undefined;
    if (this.#latest) this.#listeners.draw(this.#latest);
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
    const outcome = this.#session.run({ signal, onProgress: (step) => this.#report(step) }, (run) => work(run, signal));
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
    this.#latest = undefined;
    this.#job?.abort();
    this.#job = undefined;
  }
}
