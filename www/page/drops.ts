// Where the files of one drop go. docs/page.md states these rules.
import { DriftloupeError } from "../api/error.ts";
import { fileSet } from "../api/run.ts";
import type { Entry } from "../api/sources.ts";
import type { Inventory, Side } from "../engine/driftloupe.js";
import { folderOf, title } from "./format.ts";
import type { Origin, SlotName, Slots } from "./slots.ts";

export interface Drop {
  entries: Entry[];
  found: Inventory;
  /** The box that it was given to, if any. */
  slot?: SlotName;
  /** Its models join those that are there. */
  add: boolean;
  origin: Origin;
}

/** About files that were not put anywhere yet. */
export interface Question {
  text: string;
  answers: { label: string; apply(slots: Slots): Slots }[];
}

export interface Placed {
  slots: Slots;
  question?: Question;
}

/** More sets than this are days or classes of one target. */
const MOST_SETS = 4;
const TRAINING = /^(train(ing)?|val(id|idation)?|baseline|ref)$/i;

/** The entries that are one of these files, or are a zip with one inside. */
export function holding(entries: readonly Entry[], ...lists: string[][]): Entry[] {
  const names = lists.flat();
  const wanted = new Set(names);
  const holds = ({ name }: Entry): boolean =>
    /\.zip$/i.test(name) && names.some((inner) => inner.startsWith(`${name}/`));
  return entries.filter((entry) => wanted.has(entry.name) || holds(entry));
}

function refusal({ entries, found }: Drop, wanted: string, remedy: string): DriftloupeError {
  const what = found.reports.length > 0 ? "is a saved result, not" : entries.length > 1 ? "does not hold" : "is not";
  return new DriftloupeError({ subject: title(entries), cause: `${what} ${wanted}`, remedy });
}

function put(slots: Slots, side: Side, entries: Entry[], { found, origin }: Drop): Slots {
  const saved = holding(entries, found.images, found.containers).length === 0;
  return slots.with({ [side]: { files: fileSet(entries), saved, origin } });
}

/** Throws if the drop holds nothing for its place. */
export function place(before: Slots, drop: Drop): Placed {
  const { entries, found, slot, add, origin } = drop;
  if (slot === "target" || slot === "reference") {
    const usable = [found.images, found.containers, found.profiles];
    if (usable.flat().length === 0)
      throw refusal(drop, "data", "Give images, a zip, texts, a table, an array or a profile");
    // What nothing reads goes along, so that the report names it as skipped.
    return { slots: put(before, slot, holding(entries, ...usable, found.others), drop) };
  }
  if (slot === "encoder") {
    if (found.models.length === 0) throw refusal(drop, "a model", "Give an .onnx file");
    return { slots: before.with({ encoder: { files: fileSet(entries), saved: false, origin } }) };
  }
  const hasModel = found.models.length > 0;
  const hasData = slot === undefined && [found.images, found.containers, found.profiles].flat().length > 0;
  const startsAnew = origin === "user" && (hasData || (hasModel && !add));
  let slots = startsAnew ? before.withoutSample() : before;
  // Beside a model, any unknown file may be its weights. So may one that is given to its box.
  const weights = slot === "model" && before.model && !add ? found.others : [];
  const companions = holding(entries, found.companions, weights);
  if (hasModel) {
    const kept = add ? slots : slots.with({ models: [], chosen: 0 });
    slots = kept.withModels(found.models, holding(entries, found.models, found.companions), origin);
  } else if (companions.length > 0) {
    // One that lies in a folder of data describes that data.
    const loose = hasData ? companions.filter(({ name }) => !name.includes("/")) : companions;
    if (loose.length > 0) slots = slots.withCompanions(loose, add ? slots.models.at(-1) : slots.model);
  } else if (slot === "model" && !add && entries.length === 1 && found.others.length === 1) {
    // A model may have any name. If it is none, the engine says what it is.
    slots = slots.withModels(found.others, entries, origin);
  } else if (slot === "model") {
    throw refusal(drop, "a model", "Give an .onnx file, or one that goes with it, such as config.json");
  } else if (!hasData) {
    throw refusal(drop, "a model or data", "Give an .onnx file, images, a zip, texts, a table or an array");
  }
  return hasData ? placeData(slots, drop) : { slots };
}

/** Data that was given to no box. */
function placeData(slots: Slots, drop: Drop): Placed {
  const { entries, found } = drop;
  const ofModel = new Set(found.companions);
  const names = [found.images, found.containers, found.profiles, found.others]
    .flat()
    .filter((name) => !ofModel.has(name));
  const [profiles, images] = [new Set(found.profiles), new Set(found.images)];
  const strays = new Set(names.filter((name) => isStray(name, slots, drop)));
  const data = holding(
    entries,
    names.filter((name) => !strays.has(name)),
  );
  const taken = new Set(data);
  const stray = holding(entries, Array.from(strays)).filter((entry) => !taken.has(entry));
  const named = data.filter(({ name }) => isNamedReference(name, images.has(name)));
  const reference = named.length > 0 ? named : data.filter(({ name }) => profiles.has(name));
  const apart = new Set(reference);
  const target = data.filter((entry) => !apart.has(entry) && !profiles.has(entry.name));
  const hasSamples = (files: Entry[]): boolean => holding(files, found.images, found.containers).length > 0;
  const offer = (files: Entry[], why: string): Question => ({
    text: `${title(files)} was left out, since ${why}.`,
    answers: (["target", "reference"] as const).map((side) => ({
      label: `Use as the ${side}`,
      apply: (now) => put(now, side, files, drop),
    })),
  });

  const sets = reference.length > 0 ? [] : setsOf(target, images).filter(([, files]) => hasSamples(files));
  if (sets.length >= 2 && sets.length <= MOST_SETS) return { slots, question: whichIsTheReference(sets, drop) };
  let question = hasSamples(stray) ? offer(stray, "it lies in the model's folder") : undefined;
  // Without a model, a second set is what the first is checked against.
  const second = drop.origin === "user" && !slots.model && slots.target && !slots.reference && reference.length === 0;
  if (second && hasSamples(target)) return { slots, question: whichOfTwo(slots, target, drop) };
  let placed = hasSamples(target) ? put(slots, "target", target, drop) : slots;
  const inTarget = (entry: Entry): boolean => entry.name.includes("/") && topOf(entry) === topOf(target[0]);
  if (slots.reference && reference.some(inTarget)) question = offer(reference, "there is a reference already");
  else if (reference.length > 0) placed = put(placed, "reference", reference, drop);
  return { slots: placed, question };
}

function topOf(entry?: Entry): string | undefined {
  return entry?.name.split("/")[0];
}

/** A model's folder holds notes, results and test vectors. Only its subfolders can be a first target. */
function isStray(name: string, slots: Slots, { found }: Drop): boolean {
  const folder = folderOf(name);
  const models = found.models.filter((model) => folder !== "" && model.split("/")[0] === folder.split("/")[0]);
  if (models.length > 0 && slots.target) return true;
  // Such as the configuration of a pooling layer.
  if (models.length > 0 && /\.json$/i.test(name)) return true;
  return models.some((model) => model.startsWith(folder)) && !/\.zip$/i.test(name) && !found.profiles.includes(name);
}

/** A folder or a file of many samples, that was dropped itself or lies directly in a dropped folder. */
function isNamedReference(name: string, image: boolean): boolean {
  return /^([^/]+\/)?reference(\.\w+)?\//i.test(name) || (!image && /^([^/]+\/)?reference\.\w+$/i.test(name));
}

/** What was dropped side by side, or the parts of one folder where their names tell that they differ. */
function setsOf(entries: Entry[], images: Set<string>): [string, Entry[]][] {
  const at = (depth: number): Map<string, Entry[]> => {
    const sets = new Map<string, Entry[]>();
    for (const entry of entries) {
      const parts = entry.name.split("/");
      const key = parts.length <= depth + 1 && images.has(entry.name) ? "The loose images" : (parts[depth] ?? "");
      const set = sets.get(key) ?? [];
      sets.set(key, set);
      set.push(entry);
    }
    return sets;
  };
  const [outer, inner] = [at(0), at(1)];
  const isSplit =
    outer.size === 1 && Array.from(inner.keys()).some((name) => TRAINING.test(name.replace(/\.\w+$/, "")));
  return Array.from(isSplit ? inner : outer);
}

const WHICH = "Which is the reference, the data known to be good?";

function whichOfTwo({ target: first }: Slots, second: Entry[], drop: Drop): Question {
  const asTarget = (slots: Slots): Slots => put(slots, "target", second, drop);
  return {
    text: `${WHICH} The other is checked against it.`,
    answers: [
      { label: title(first?.files.entries ?? []), apply: (slots) => asTarget(slots.with({ reference: first })) },
      { label: title(second), apply: (slots) => put(slots, "reference", second, drop) },
      { label: "Neither: replace the target", apply: asTarget },
    ],
  };
}

function whichIsTheReference(sets: [string, Entry[]][], drop: Drop): Question {
  const allBut = (left?: Entry[]): Entry[] => sets.flatMap(([, files]) => (files === left ? [] : files));
  const choices = sets.map(([label, files]) => ({
    label,
    apply: (slots: Slots) => put(put(slots, "reference", files, drop), "target", allBut(files), drop),
  }));
  return {
    text: `${WHICH} The rest is checked against it.`,
    answers: [
      ...choices,
      { label: "None: check them together", apply: (slots) => put(slots, "target", allBut(), drop) },
    ],
  };
}
