// The element's state, and everything that a user can do to it. Views see it only as a Page.
import { browser } from "../api/browser.ts";
import { DriftloupeError } from "../api/error.ts";
import type { Progress } from "../api/pool.ts";
import { json, type Run } from "../api/run.ts";
import { Session } from "../api/session.ts";
import { type Entry, resolve, type Sources } from "../api/sources.ts";
import type { PageOptions } from "../drift-loupe.ts";
import type { Options, Report, Saved, Shift, Side, StressOptions } from "../engine/driftloupe.js";
import type { Inputs } from "../worker/protocol.ts";
import { Looks } from "./looks.ts";
import type { Export, Files, Page, Results, State, ViewName } from "./page.ts";
import { download, exported, lacking, result } from "./requests.ts";
import { Slider } from "./slider.ts";
import { holding, type SlotName, Slots } from "./slots.ts";

/** After this long without a job, all workers but one give their memory back. */
const REST_MS = 60_000;
/** One perturbation gives a first answer in a twelfth of the time of all. */
const STRESS: StressOptions = { shifts: ["noise"] };

export interface Host {
  changed(): void;
  emit(type: string, detail: unknown): void;
}

export class Workspace {
  readonly #host: Host;
  readonly #session = new Session(browser);
  readonly #looks = new Looks(this.#session);
  #slots = new Slots();
  #slider?: Slider;
  #state: Readonly<State> = {
    options: {},
    stress: STRESS,
    timeline: {},
    picks: { score: "cosine", heat: true, thumbnails: false, keep: {} },
    view: "check",
    results: {},
    stale: false,
  };
  #job?: AbortController;
  #rest?: ReturnType<typeof setTimeout>;

  constructor(host: Host) {
    this.#host = host;
  }

  /** As things stand now. */
  page(): Page {
    const [state, slots, inputs] = [this.#state, this.#slots, this.#slots.inputs()];
    const hasSamples = (side: Side): boolean => inputs !== undefined && slots[side]?.saved === false;
    return {
      ...state,
      slots,
      live: inputs !== undefined,
      saved: inputs ? undefined : state.results[state.view],
      slider: this.#slider?.state,
      hasSamples,
      look: (side, position) =>
        inputs && hasSamples(side) ? this.#looks.get(inputs, state.options, side, position) : undefined,
      pick: (picks) => this.#set({ picks: { ...this.#state.picks, ...picks } }),
      show: (view) => this.#show(view),
      configure: (options) => this.#configure(options),
      preset: (options) => this.#preset(options),
      adjust: (options) => this.#redo(this.#state.results, options),
      slide: (shift, strength) => this.#slide(shift, strength),
      take: (files, addModels) => this.take(files, addModels),
      choose: (model) => this.#edit(() => this.#slots.choose(model)),
      clear: (slot) => this.#edit(() => this.#slots.clear(slot)),
      save: (what) => this.#save(what),
      refresh: () => this.#refresh(),
      cancel: () => this.#cancel(),
      reset: () => this.#reset(),
    };
  }

  #set(change: Partial<State>): void {
    this.#state = { ...this.#state, ...change };
    this.#host.changed();
  }

  #show(view: ViewName): void {
    if (view === this.#state.view || this.page().saved) return;
    this.#cancel();
    this.#looks.forget();
    this.#set({ view });
    this.#refresh();
  }

  #configure(options: Options): void {
    const { results, view, options: before } = this.#state;
    this.#redo(results[view] ? { [view]: results[view] } : {}, { options: { ...before, ...options } });
  }

  #preset({ stress, timeline = {}, ...options }: PageOptions = {}): void {
    this.#set({ stress: { ...STRESS, ...stress }, timeline, options: {} });
    this.#configure(options);
  }

  /** Runs the current view again after a change. Of `kept`, its own result stays on screen meanwhile. */
  #redo(kept: Partial<Results>, change: Partial<State>): void {
    this.#job?.abort();
    this.#looks.forget();
    this.#set({ ...change, results: kept, stale: this.page().live && this.#state.view in kept });
    this.#refresh();
  }

  #reset(): void {
    this.close();
    this.#slider = undefined;
    this.#set({
      options: {},
      stress: STRESS,
      timeline: {},
      view: "check",
      picks: { ...this.#state.picks, panel: undefined },
    });
    this.#edit(() => {
      this.#slots = new Slots();
    });
  }

  take(given: Files, addModels = false): Promise<void> {
    return this.#attempt("reading", async (signal) => {
      // Started first, so that the engine loads while the files do.
      const desk = this.#session.desk();
      const sort = async ([name, sources]: [string, Sources | Promise<Sources>]) => {
        const entries = await resolve(
          browser,
          name,
          await sources,
          (model) => desk.call("usualCompanions", model),
          signal,
        );
        if (entries.length === 0) {
          throw new DriftloupeError({ subject: "the folder", cause: "holds no files", remedy: "Choose another" });
        }
        const slot = name === "any" ? undefined : (name as SlotName);
        return { slot, entries, found: await desk.call("inventory", entries) };
      };
      const drops = await Promise.all(Object.entries(given).map(sort));
      const [first] = drops;
      const saved = first && first.found.data.length === 0 ? holding(first.entries, first.found.reports)[0] : undefined;
      const report = saved && (await this.open(saved));
      signal.throwIfAborted();
      if (report) return this.display(report);
      this.#edit(() => {
        for (const { entries, found, slot } of drops) this.#slots.take(entries, found, slot, addModels);
      });
    });
  }

  /** Has the engine read a saved result, and word it. */
  open(saved: Entry): Promise<Saved> {
    return this.#session.desk().call("openReport", saved);
  }

  /** Shows a saved result in place of all else. */
  display(saved: Saved): void {
    this.#reset();
    this.#set({ view: saved.driftloupe });
    this.#present(saved);
  }

  #present(result: Saved): void {
    const view = result.driftloupe;
    this.#set({ results: { ...this.#state.results, [view]: result }, stale: false });
    this.#host.emit(view === "check" ? "report" : view, result);
  }

  #edit(change: () => void): void {
    const { model } = this.#slots;
    change();
    const { options, picks } = this.#state;
    if (model && model !== this.#slots.model) {
      this.#set({ options: { ...options, recipe: undefined, layerWeights: undefined }, recipe: undefined });
    }
    this.#redo({}, { picks: { ...picks, layer: undefined, point: undefined } });
  }

  /** Starts the current view's job, unless its result is there or something is missing. */
  #refresh(): void {
    this.#set({ problem: undefined });
    const page = this.page();
    const [{ model }, inputs] = [this.#slots, this.#slots.inputs()];
    if (inputs && (page.stale || !page.results[page.view]) && !lacking(page)) {
      this.#perform((run, signal) => this.#compute(run, page, inputs, signal));
    } else if (model && !inputs) {
      this.#perform((run) => run.inspect(model.files, model.name));
    } else if (page.view === "stress" && page.slider?.busy) {
      this.#slide(page.slider.perturbation.shift, page.slider.perturbation.strength);
    }
  }

  async #compute(run: Run, page: Page, inputs: Inputs, signal: AbortSignal): Promise<void> {
    const onEarly = (early: Report): void => {
      if (!signal.aborted) this.#set({ early });
    };
    const found = await result(run, page, inputs, onEarly);
    const options = found.driftloupe === "check" && (await run.ask("recipeOptions", json(found.recipe)));
    signal.throwIfAborted();
    if (found.driftloupe === "check" && options) {
      this.#set({ recipe: { origin: found.recipe.origin, kind: found.recipe.steps.kind, options } });
    } else if (found.driftloupe === "stress") {
      this.#slider = new Slider(found, { options: page.options, stress: page.stress }, inputs);
      if (found.curves[0]) this.#slide(found.curves[0].shift);
    }
    this.#present(found);
  }

  #slide(shift: Shift, strength?: number): void {
    const slider = this.#slider;
    if (!slider?.move(shift, strength)) return;
    const signal = this.#looks.forget();
    const changed = (): void => this.#host.changed();
    changed();
    this.#session
      .run({ signal }, (run) => slider.follow(run, changed))
      .catch((error) => signal.aborted || this.fail(error));
  }

  #save(what: Export): void {
    const page = this.page();
    if (what === "json") download(`drift-${page.view}.json`, `${JSON.stringify(page.results[page.view], null, 2)}\n`);
    else this.#perform((run) => exported(run, page, what));
  }

  /** Runs a job on the workers in place of any other. */
  #perform(work: (run: Run, signal: AbortSignal) => Promise<void>): Promise<void> {
    const onProgress = (progress: Progress): void => {
      this.#set({ progress });
      this.#host.emit("progress", progress);
    };
    return this.#attempt("loading", (signal) => this.#session.run({ signal, onProgress }, (run) => work(run, signal)));
  }

  /** Shows progress and Cancel while `work` runs, and its failure afterwards. */
  async #attempt(stage: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    this.#job?.abort();
    clearTimeout(this.#rest);
    const job = new AbortController();
    this.#job = job;
    this.#set({ progress: { stage, done: 0, total: 0 }, problem: undefined, early: undefined });
    try {
      await work(job.signal);
    } catch (error) {
      if (!job.signal.aborted) this.fail(error as Error);
    }
    if (this.#job !== job) return;
    this.#cancel();
    this.#rest = setTimeout(() => this.#session.rest(), REST_MS);
  }

  fail(problem: Error): void {
    this.#set({ problem });
    this.#host.emit("error", problem);
  }

  #cancel(): void {
    this.#job?.abort();
    this.#job = undefined;
    const results = { ...this.#state.results };
    // A result must never pass for that of settings which it was not made with.
    if (this.#state.stale) {
      delete results[this.#state.view];
      this.#looks.forget();
    }
    this.#set({ results, progress: undefined, early: undefined, stale: false });
  }

  /** Ends all workers. The state stays, and any later job starts new ones. */
  close(): void {
    this.#cancel();
    clearTimeout(this.#rest);
    this.#looks.forget();
    this.#session.close();
  }
}
