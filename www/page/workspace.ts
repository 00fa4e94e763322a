// The element's state, and everything that a user can do to it. Views see it only as a Page.
import { browser } from "../api/browser.ts";
import { DriftloupeError } from "../api/error.ts";
import { repair } from "../api/jobs.ts";
import { json, type Run } from "../api/run.ts";
import { Session } from "../api/session.ts";
import type { Entry } from "../api/sources.ts";
import { Crash } from "../api/thread.ts";
import type { PageOptions } from "../drift-loupe.ts";
import type { Inventory, Options, Saved, Shift, Side } from "../engine/driftloupe.js";
import type { Inputs } from "../worker/protocol.ts";
import { Camera } from "./camera.ts";
import { holding, type Placed, place } from "./drops.ts";
import { Intake } from "./intake.ts";
import { Looks } from "./looks.ts";
import type { Export, Files, Page, State, Typed, ViewName } from "./page.ts";
import { exported, lacking, result, saveAsItIs } from "./requests.ts";
import { Runner } from "./runner.ts";
import { Slider } from "./slider.ts";
import type { Origin, SlotName } from "./slots.ts";
import { blank, emptied, idle, preset, refilled, showing, staled } from "./state.ts";

export interface Host {
  changed(): void;
  emit(type: string, detail: unknown): void;
}

/** A typed value that is taken back if the engine refuses it. */
interface Trial {
  typed: Typed;
  before: State;
}

export class Workspace {
  readonly #host: Host;
  readonly #session = new Session(browser);
  readonly #looks = new Looks(this.#session);
  readonly #intake = new Intake(this.#session);
  readonly #runner = new Runner(this.#session, {
    draw: (progress) => this.#set({ progress }),
    tell: (progress) => this.#host.emit("progress", progress),
  });
  #slider?: Slider;
  #camera?: Camera;
  #state: Readonly<State> = blank();
  /** What the element's attributes give. A fresh start goes back to both. */
  #poster?: Saved;
  #usual?: PageOptions;

  constructor(host: Host) {
    this.#host = host;
  }

  /** As things stand now. */
  page(): Page {
    const [state, inputs] = [this.#state, this.#state.slots.inputs(this.#state.view)];
    const hasSamples = (side: Side): boolean => inputs !== undefined && state.slots[side]?.saved === false;
    return {
      ...state,
      progress: state.progress ?? (this.#intake.busy ? { stage: "reading", done: 0, total: 0 } : undefined),
      live: inputs !== undefined,
      saved: inputs ? undefined : state.results[state.view],
      slider: this.#slider?.state,
      camera: this.#camera?.state,
      hasSamples,
      look: (side, position) =>
        inputs && hasSamples(side) ? this.#looks.get(inputs, state.options, side, position) : undefined,
      pick: (picks) => this.#set({ picks: { ...this.#state.picks, ...picks } }),
      show: (view) => this.#show(view),
      configure: (options, typed) => this.#configure(options, typed),
      refuse: (typed, message) => this.#set({ refusal: { ...typed, message } }),
      adjust: (options, typed) => this.#become(staled({ ...this.#state, ...options }, this.#state.results), typed),
      slide: (shift, strength) => this.#slide(shift, strength),
      watch: (on) => (on ? this.#watch() : this.#cancel()),
      take: (files, addModels) => this.#take(files, "user", addModels),
      sample: (files, view, options) => this.#take(files, "sample", false, { ...preset(options), view }),
      edit: (slots) => this.#place({ slots }),
      answer: (answer) => {
        this.#set({ question: undefined });
        if (answer) this.#place({ slots: answer.apply(this.#state.slots) });
      },
      restore: () => this.#state.undo && this.#replace(this.#state.undo.before),
      dismiss: (what) => this.#set({ [what]: undefined }),
      repair: () => this.#repair(),
      save: (what) => this.#save(what),
      refresh: () => this.#refresh(),
      cancel: () => this.#cancel(),
      reset: () => this.#replace(emptied(this.#state, showing(blank(this.#usual), this.#poster))),
    };
  }

  /** Whether leaving the page would lose work on the user's own files. */
  get precious(): boolean {
    return this.#state.slots.has("user") && this.#runner.precious;
  }

  #set(change: Partial<State>): void {
    this.#state = { ...this.#state, ...change };
    this.#host.changed();
  }

  /** Every change of files or options comes through here, so a run belongs to one state of them. */
  #become(next: State, typed?: Typed): void {
    const before = this.#state;
    this.#runner.cancel();
    this.#unwatch();
    this.#looks.forget();
    this.#state = { ...next, progress: undefined, early: undefined };
    // Where the run failed before the field was changed, its text may be one step of the remedy.
    this.#refresh(typed && !before.problem ? { typed, before } : undefined);
  }

  #replace(next: State): void {
    this.close();
    this.#slider = undefined;
    // A live stress test needs its slider, which comes with a run.
    this.#become(next.slots.empty ? next : { ...next, results: { ...next.results, stress: undefined } });
  }

  #show(view: ViewName): void {
    if (view !== this.#state.view && !this.page().saved) this.#become({ ...idle(this.#state), view });
  }

  #configure(options: Options, typed?: Typed): void {
    this.#become(staled({ ...this.#state, options: { ...this.#state.options, ...options } }, {}), typed);
  }

  /** Takes the options of the element's attribute. */
  preset(options?: PageOptions): void {
    this.#usual = options;
    this.#become(staled({ ...this.#state, ...preset(options) }, {}));
  }

  /** Shows a saved result until there are files, and again whenever they are gone. */
  post(poster?: Saved): void {
    const wasShown = this.#poster !== undefined && this.page().saved === this.#poster;
    this.#poster = poster;
    if (poster) this.#display(poster);
    else if (wasShown) this.page().reset();
  }

  /** Starts anew on the files of the element's attributes. */
  async start(given: Files, view: ViewName = this.#poster?.driftloupe ?? "check"): Promise<void> {
    this.#replace(emptied(this.#state, showing({ ...blank(this.#usual), view }, this.#poster)));
    if (Object.keys(given).length > 0) await this.#take(given, "page", false, { view });
  }

  async #take(given: Files, origin: Origin, add = false, also?: Partial<State>): Promise<void> {
    const reading = this.#intake.read(given, async (drops, signal) => {
      const [{ entries = [], found, slot } = {}] = drops;
      const isAlone = found && [found.models, found.images, found.containers].flat().length === 0;
      const [saved] = isAlone && !slot ? holding(entries, found.reports) : [];
      const report = saved && (await this.open(saved, signal));
      signal.throwIfAborted();
      if (report) return this.#display(report);
      let placed: Placed = { slots: this.#state.slots };
      // The camera is its own target.
      const usual = ({ models }: Inventory): SlotName | undefined =>
        this.#state.view === "camera" && models.length === 0 ? "reference" : undefined;
      for (const drop of drops)
        placed = place(placed.slots, { ...drop, slot: drop.slot ?? usual(drop.found), add, origin });
      this.#place(placed, also);
    });
    this.#host.changed();
    await reading.catch((error) => this.fail(error));
    this.#host.changed();
  }

  #place({ slots, question }: Placed, also?: Partial<State>): void {
    if (slots !== this.#state.slots) this.#become({ ...refilled(this.#state, slots, this.#usual), ...also });
    if (question) this.#set({ question });
  }

  /** Has the engine read a saved result, and word it. */
  open(saved: Entry, signal?: AbortSignal): Promise<Saved> {
    return this.#session.ask(signal, "openReport", saved);
  }

  #display(saved: Saved): void {
    this.#replace(emptied(this.#state, showing(blank(this.#usual), saved)));
    this.#announce(saved);
  }

  #announce(result: Saved): void {
    this.#host.emit(result.driftloupe === "check" ? "report" : result.driftloupe, result);
  }

  /** Starts the current view's job, unless its result is there or something is missing. */
  #refresh(trial?: Trial): void {
    this.#set({ problem: undefined });
    const page = this.page();
    const [{ model }, inputs] = [page.slots, page.slots.inputs(page.view)];
    if (page.view === "camera") return;
    if (inputs && (page.stale || !page.results[page.view]) && !lacking(page)) {
      this.#perform((run, signal) => this.#compute(run, page, inputs, signal), trial);
    } else if (model && !inputs) {
      this.#perform((run) => run.inspect(model.files, model.name));
    } else if (page.view === "stress" && page.slider?.busy) {
      this.#slide(page.slider.perturbation.shift, page.slider.perturbation.strength);
    }
  }

  async #compute(run: Run, page: Page, inputs: Inputs, signal: AbortSignal): Promise<void> {
    const show = (news: State["early"]): void => {
      if (!signal.aborted) this.#set({ early: { ...this.#state.early, ...news } });
    };
    const found = await result(run, page, inputs, {
      onEarly: (report) => show({ report }),
      onVerdict: (verdict) => show({ verdict }),
    });
    const options = found.driftloupe === "check" && (await run.ask("recipeOptions", json(found.recipe)));
    signal.throwIfAborted();
    if (found.driftloupe === "check" && options) {
      this.#set({ recipe: { origin: found.recipe.origin, kind: found.recipe.steps.kind, options } });
    } else if (found.driftloupe === "stress") {
      this.#slider = new Slider(found, { options: page.options, stress: page.stress }, inputs);
      if (found.curves[0]) this.#slide(found.curves[0].shift);
    }
    this.#set({ results: { ...this.#state.results, [found.driftloupe]: found }, stale: false });
    this.#announce(found);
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

  #watch(): void {
    this.#unwatch();
    const [camera, { slots, options }] = [new Camera(), this.#state];
    const seen = (turned: boolean): void => {
      this.#host.changed();
      if (turned) this.#host.emit("alarm", camera.state.sighting);
    };
    const end = (problem?: Error): void => {
      if (camera !== this.#camera) return;
      this.#cancel();
      if (problem) this.fail(problem);
    };
    this.#camera = camera;
    this.#set({ problem: undefined });
    this.#runner.run(
      (run) => camera.prepare(run, slots, options),
      (problem) => {
        if (problem) return end(problem);
        this.#stop();
        this.#session.rest();
        camera.watch(seen).then(() => end(), end);
      },
    );
  }

  #unwatch(): void {
    this.#camera?.stop();
    this.#camera = undefined;
  }

  #save(what: Export): void {
    const page = this.page();
    if (what === "json" || what === "model") saveAsItIs(page, what);
    else this.#perform((run) => exported(run, page, what));
  }

  #repair(): void {
    const { slots, options } = this.#state;
    const inputs = slots.inputs("check");
    if (!inputs) return;
    this.#perform(async (run, signal) => {
      const repaired = await repair(run, { ...inputs, encoder: undefined }, options);
      signal.throwIfAborted();
      this.#set({ repaired });
      this.#host.emit("repair", repaired);
    });
  }

  /** Runs a job in place of any other, with progress and Cancel, and shows its failure. */
  #perform(work: (run: Run, signal: AbortSignal) => Promise<void>, trial?: Trial): void {
    this.#set({ progress: { stage: "loading", done: 0, total: 0 }, problem: undefined, early: undefined });
    this.#runner.run(work, (problem) => {
      if (trial && problem instanceof DriftloupeError && !(problem instanceof Crash)) {
        const refusal = { ...trial.typed, message: `${problem.cause}. ${problem.remedy}` };
        this.#become({ ...trial.before, picks: this.#state.picks, refusal });
        this.#host.emit("error", problem);
        return;
      }
      this.#stop();
      if (problem) this.fail(problem);
    });
  }

  fail(problem: Error): void {
    this.#set({ problem });
    this.#host.emit("error", problem);
  }

  #stop(): void {
    this.#runner.cancel();
    if (this.#state.stale) this.#looks.forget();
    this.#set(idle(this.#state));
  }

  #cancel(): void {
    this.#intake.cancel();
    this.#unwatch();
    this.#stop();
    const { slots, results } = this.#state;
    if (this.#poster && !slots.has("user") && !Object.values(results).some(Boolean)) this.page().reset();
  }

  /** Ends all workers. The state stays, and any later job starts new ones. */
  close(): void {
    this.#intake.cancel();
    this.#unwatch();
    this.#stop();
    this.#looks.forget();
    this.#session.close();
  }
}
