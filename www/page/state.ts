// How one state of the page gives the next.
import type { PageOptions } from "../drift-loupe.ts";
import type { Saved, StressOptions } from "../engine/driftloupe.js";
import type { State } from "./page.ts";
import { type Model, Slots } from "./slots.ts";

/** One perturbation gives a first answer in a twelfth of the time of all. */
const STRESS: StressOptions = { shifts: ["noise"] };

export function preset({
  stress,
  timeline = {},
  ...options
}: PageOptions = {}): Pick<State, "options" | "stress" | "timeline"> {
  return { options, stress: { ...STRESS, ...stress }, timeline };
}

export function blank(options?: PageOptions): State {
  const picks: State["picks"] = { score: "cosine", thumbnails: false, keep: {} };
  return { ...preset(options), rank: {}, slots: new Slots(), picks, view: "check", results: {}, stale: false };
}

export function showing(state: State, saved?: Saved): State {
  return saved ? { ...state, view: saved.driftloupe, results: { [saved.driftloupe]: saved } } : state;
}

/** With no job running. A result must never pass for that of settings which it was not made with. */
export function idle(state: State): State {
  const results = state.stale ? { ...state.results, [state.view]: undefined } : state.results;
  return { ...state, results, progress: undefined, early: undefined, stale: false };
}

/** After a change of options. The current result stays on screen until its successor comes. */
export function staled(state: State, others: State["results"]): State {
  const current = state.results[state.view];
  const stale = current !== undefined && state.slots.inputs(state.view) !== undefined;
  return { ...state, results: { ...others, [state.view]: current }, stale, refusal: undefined, repaired: undefined };
}

function undoable(before: State, text: string): State["undo"] {
  return { text, before: { ...idle(before), undo: undefined } };
}

/** `next` in place of everything. */
export function emptied(before: State, next: State): State {
  return before.slots.has("user") ? { ...next, undo: undoable(before, "Your files were put away.") } : next;
}

/** A recipe belongs to a model's file, however often that is given. */
function isSame(a?: Model, b?: Model): boolean {
  const facts = ({ name, files }: Model): string =>
    `${name} ${files.entries.find((entry) => name.startsWith(entry.name))?.size}`;
  return a === undefined || (b !== undefined && facts(a) === facts(b));
}

/** With other files, for which no result holds. */
export function refilled(before: State, slots: Slots, usual?: PageOptions): State {
  const leavesSample = before.slots.model?.origin === "sample" && slots.model?.origin !== "sample";
  const start = leavesSample ? blank(usual) : before;
  // What was set for a check without a model does not suit one.
  const same = isSame(before.slots.model, slots.model) && !(slots.model && before.results.check?.model.task === "none");
  const lost = slots.lost(before.slots);
  const names = new Intl.ListFormat("en").format(lost);
  return {
    ...start,
    slots,
    options: same ? start.options : { ...start.options, recipe: undefined, task: undefined, layerWeights: undefined },
    recipe: same ? start.recipe : undefined,
    picks: { ...start.picks, layer: undefined, point: undefined, opened: undefined, leaf: undefined },
    results: {},
    repaired: undefined,
    stale: false,
    refusal: undefined,
    question: slots.target === before.slots.target ? before.question : undefined,
    undo:
      lost.length > 0
        ? undoable(before, leavesSample ? "The sample was put away." : `You changed the ${names}.`)
        : undefined,
  };
}
