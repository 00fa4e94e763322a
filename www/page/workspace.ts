// The element's state, and everything that a user can do to it.
import { browser } from "../api/browser.ts";
import { DriftloupeError } from "../api/error.ts";
import type { EarlyScores } from "../api/jobs.ts";
import type { Progress } from "../api/pool.ts";
import type { Run } from "../api/run.ts";
import { Session } from "../api/session.ts";
import { type Entry, resolve, type Sources } from "../api/sources.ts";
import type { PageOptions } from "../drift-loupe.ts";
import type {
  Keep,
  Options,
  RecipeOptions,
  Report,
  SampleId,
  Saved,
  Scores,
  Shift,
  SideName,
  StressOptions,
  TimelineOptions,
} from "../engine/driftloupe.js";
import { Looks } from "./looks.ts";
import type { Slider } from "./slider.ts";
import { holding, type Model, type SlotName, Slots } from "./slots.ts";
import { type Results, TASKS, type ViewName } from "./tasks.ts";

/** After this long without a job, all workers but one give their memory back. */
const REST_MS = 60_000;
/** One perturbation gives a first answer in a twelfth of the time of all. */
const STRESS: StressOptions = { shifts: ["noise"] };

/** What the user has chosen to see. None of it changes a result. */
export interface Picks {
  panel?: "url" | "settings" | "export";
  score: keyof Scores;
  layer?: number;
  test?: string;
  /** The curve of a saved stress test. A live one follows its slider. */
  shift?: Shift;
  point?: SampleId & { side: SideName };
  heat: boolean;
  /** The gallery is open beyond its first row. */
  all?: boolean;
  thumbnails: boolean;
  /** What an exported profile holds beyond the default. */
  keep: Keep;
}

export interface Host {
  changed(): void;
  emit(type: string, detail: unknown): void;
}

export class Workspace {
  readonly session = new Session(browser);
  readonly looks = new Looks(this);
  slots = new Slots();
  options: Options = {};
  stress = STRESS;
  timeline: TimelineOptions = {};
  picks: Picks = { score: "cosine", heat: true, thumbnails: false, keep: {} };
  view: ViewName = "check";
  results: Partial<Results> = {};
  /** The result on screen is that of earlier settings, and its successor is on the way. */
  stale = false;
  early?: EarlyScores;
  slider?: Slider;
  /** The recipe of the last check, for the settings to start from. */
  recipe?: { origin: string; kind: Report["recipe"]["steps"]["kind"]; options: RecipeOptions };
  progress?: Progress;
  problem?: Error;
  readonly #host: Host;
  #job?: AbortController;
  #rest?: ReturnType<typeof setTimeout>;

  constructor(host: Host) {
    this.#host = host;
  }

  /** There are files to run on, and not only a saved report to show. */
  get live(): boolean {
    return this.slots.inputs() !== undefined;
  }

  /** The saved report that is on screen. */
  get saved(): Saved | undefined {
    return this.live ? undefined : this.results[this.view];
  }

  changed(): void {
    this.#host.changed();
  }

  pick(picks: Partial<Picks>): void {
    this.picks = { ...this.picks, ...picks };
    this.changed();
  }

  show(view: ViewName): void {
    if (view === this.view || this.saved) return;
    this.cancel();
    this.looks.forget();
    this.view = view;
    this.refresh();
  }

  configure(options: Options): void {
    this.options = { ...this.options, ...options };
    this.#redo(this.results[this.view] ? { [this.view]: this.results[this.view] } : {});
  }

  /** Sets all options at once, those of the views too. */
  preset({ stress, timeline = {}, ...options }: PageOptions = {}): void {
    [this.stress, this.timeline, this.options] = [{ ...STRESS, ...stress }, timeline, {}];
    this.configure(options);
  }

  /** Changes options that only the current view has. */
  adjust(options: Pick<PageOptions, "stress" | "timeline">): void {
    Object.assign(this, options);
    this.#redo(this.results);
  }

  /** Runs the current view again. Of `kept`, its own result stays on screen meanwhile. */
  #redo(kept: Partial<Results>): void {
    this.#job?.abort();
    this.looks.forget();
    this.results = kept;
    this.stale = this.live && this.view in kept;
    this.refresh();
  }

  choose(model: Model): void {
    this.#edit(() => Object.assign(this.slots, { model }));
  }

  clear(slot: SlotName): void {
    this.#edit(() => this.slots.clear(slot));
  }

  reset(): void {
    this.close();
    this.slider = undefined;
    this.#edit(() =>
      Object.assign(this, { slots: new Slots(), options: {}, stress: STRESS, timeline: {}, view: "check" }),
    );
    this.pick({ panel: undefined });
  }

  /** Takes files for each named slot. Those under `any` are sorted by what they are. */
  take(given: Partial<Record<SlotName | "any", Sources | Promise<Sources>>>, addModels = false): Promise<void> {
    return this.attempt({ stage: "reading" }, async (signal) => {
      // Started first, so that the engine loads while the files do.
      const { thread } = this.session.store;
      const sort = async ([name, sources]: [string, Sources | Promise<Sources>]) => {
        const entries = await resolve(browser, name, await sources, signal);
        if (entries.length === 0) {
          throw new DriftloupeError({ subject: "the folder", cause: "holds no files", remedy: "Choose another" });
        }
        const slot = name === "any" ? undefined : (name as SlotName);
        return { slot, entries, found: await thread.call("inventory", entries) };
      };
      const drops = await Promise.all(Object.entries(given).map(sort));
      const [first] = drops;
      const saved = first && first.found.data.length === 0 ? holding(first.entries, first.found.reports)[0] : undefined;
      if (saved) return this.#open(saved, signal);
      signal.throwIfAborted();
      this.#edit(() => {
        for (const { entries, found, slot } of drops) this.slots.take(entries, found, slot, addModels);
      });
    });
  }

  async #open(saved: Entry, signal: AbortSignal): Promise<void> {
    const report = await this.session.store.thread.call("openReport", saved);
    signal.throwIfAborted();
    this.display(report);
  }

  /** Shows a saved report in place of all else. */
  display(saved: Saved): void {
    this.reset();
    this.view = saved.driftloupe;
    this.#present(saved);
  }

  #present(result: Saved): void {
    const view = result.driftloupe;
    this.results = { ...this.results, [view]: result };
    this.stale = false;
    this.#host.emit(view === "check" ? "report" : view, result);
  }

  #edit(change: () => void): void {
    const { model } = this.slots;
    change();
    if (model && model !== this.slots.model) {
      this.options = { ...this.options, recipe: undefined, layerWeights: undefined };
      this.recipe = undefined;
    }
    this.picks = { ...this.picks, layer: undefined, point: undefined };
    this.#redo({});
  }

  /** Starts the current view's job, unless its result is there or something is missing. */
  refresh(): void {
    this.problem = undefined;
    const { view, slots } = this;
    const [{ model }, inputs] = [slots, slots.inputs()];
    if (inputs && (this.stale || !this.results[view]) && !TASKS[view].lacks?.(this)) {
      this.perform(async (run, signal) => {
        const result = await TASKS[view].run(run, this, inputs, signal);
        signal.throwIfAborted();
        this.#present(result);
      });
    } else if (model && !inputs) {
      this.perform((run) => run.inspect(model.files, model.name));
    } else if (view === "stress" && this.slider?.busy) {
      this.slider.move(this.slider.perturbation);
    }
    this.changed();
  }

  /** Runs a job on the workers in place of any other. */
  perform(work: (run: Run, signal: AbortSignal) => Promise<void>): Promise<void> {
    const onProgress = (progress: Progress): void => {
      this.progress = progress;
      this.#host.emit("progress", progress);
      this.changed();
    };
    return this.attempt({ stage: "loading" }, (signal) =>
      this.session.run({ signal, onProgress }, (run) => work(run, signal)),
    );
  }

  /** Shows progress and Cancel while `work` runs, and its failure afterwards. */
  async attempt({ stage }: Pick<Progress, "stage">, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    this.#job?.abort();
    clearTimeout(this.#rest);
    const job = new AbortController();
    [this.#job, this.progress, this.problem, this.early] = [job, { stage, done: 0, total: 0 }, undefined, undefined];
    this.changed();
    try {
      await work(job.signal);
    } catch (error) {
      if (!job.signal.aborted) this.fail(error as Error);
    }
    if (this.#job !== job) return;
    this.cancel();
    this.#rest = setTimeout(() => this.session.rest(), REST_MS);
  }

  fail(problem: Error): void {
    this.problem = problem;
    this.#host.emit("error", problem);
    this.changed();
  }

  cancel(): void {
    this.#job?.abort();
    // A result must never pass for that of settings which it was not made with.
    if (this.stale) {
      delete this.results[this.view];
      this.looks.forget();
    }
    [this.#job, this.progress, this.early, this.stale] = [undefined, undefined, undefined, false];
    this.changed();
  }

  /** Ends all workers. The state stays, and any later job starts new ones. */
  close(): void {
    this.cancel();
    clearTimeout(this.#rest);
    this.looks.forget();
    this.session.close();
  }
}
