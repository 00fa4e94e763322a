// The files that the user has given, by the part that each plays.
import { fileSet } from "../api/run.ts";
import type { Entry } from "../api/sources.ts";
import type { Inventory } from "../engine/driftloupe.js";
import type { FileSet, Inputs } from "../worker/protocol.ts";

export type SlotName = "model" | "target" | "reference" | "encoder";

export interface Model {
  /** The model's file among `files`. */
  name: string;
  /** The same, numbered where two models have one name. */
  label: string;
  files: FileSet;
}

export interface Data {
  files: FileSet;
  saved: boolean;
}

/** The entries that are one of these files, or are a zip with one inside. */
export function holding(entries: Entry[], names: string[]): Entry[] {
  const wanted = new Set(names);
  const holds = ({ name }: Entry): boolean => /\.zip$/i.test(name) && names.some((it) => it.startsWith(`${name}/`));
  return entries.filter((entry) => wanted.has(entry.name) || holds(entry));
}

function isReference({ name }: Entry): boolean {
  return /(^|\/)reference(\/|\.\w+$)/i.test(name);
}

export class Slots {
  models: Model[] = [];
  /** The model that every view but the ranking uses. */
  model?: Model;
  /** Companions that came before their model. */
  early: Entry[] = [];
  target?: Data;
  reference?: Data;
  encoder?: FileSet;

  get empty(): boolean {
    return !this.model && !this.target && !this.reference && this.early.length === 0;
  }

  /** What a job with `model` takes, once there is enough for one. */
  inputs(model = this.model): Inputs | undefined {
    if (!model || !this.target) return undefined;
    const { target, reference, encoder } = this;
    return { model: model.files, name: model.name, target: target.files, reference: reference?.files, encoder };
  }

  choose(model: Model): void {
    this.model = model;
  }

  clear(slot: SlotName): void {
    if (slot === "model") [this.models, this.early] = [[], []];
    this[slot] = undefined;
  }

  /** Files go to the `slot` that they were dropped on, or else to the one that suits them. */
  take(entries: Entry[], found: Inventory, slot: SlotName | undefined, addModels: boolean): void {
    const ofModel = holding(entries, [...found.models, ...found.companions]);
    if (slot === "encoder") {
      this.encoder = fileSet(entries);
    } else if (found.models.length > 0) {
      this.#takeModels(found.models, ofModel, addModels);
    } else if (slot === "model" && ofModel.length === 0) {
      // It is no model. Taking it for one lets the engine say what it is.
      this.#takeModels([entries[0]?.name ?? ""], entries.slice(0, 1), false);
    } else if (ofModel.length > 0 && (slot ?? "model") === "model") {
      this.#takeCompanions(ofModel);
    }

    const [data, profiles] = [holding(entries, found.data), holding(entries, found.profiles)];
    if (slot === "target" || slot === "reference") {
      // Where there is no data, the engine gets all the files, to say what they are instead.
      const own = holding(entries, [...found.data, ...found.profiles]);
      this[slot] = { files: fileSet(own.length > 0 ? own : entries), saved: data.length === 0 && profiles.length > 0 };
    } else if (slot === undefined) {
      const [reference, target] = [data.filter(isReference), data.filter((entry) => !isReference(entry))];
      if (profiles.length > 0) this.reference = { files: fileSet(profiles), saved: true };
      if (reference.length > 0) this.reference = { files: fileSet(reference), saved: false };
      if (target.length > 0) this.target = { files: fileSet(target), saved: false };
    }
  }

  #takeModels(names: string[], entries: Entry[], add: boolean): void {
    const files = fileSet([...entries, ...this.early.splice(0)]);
    if (!add) this.clear("model");
    for (const name of names) {
      const before = this.models.filter((model) => model.name === name).length;
      this.models.push({ name, label: before > 0 ? `${name} (${before + 1})` : name, files });
    }
    this.model ??= this.models[0];
  }

  #takeCompanions(entries: Entry[]): void {
    const { model } = this;
    if (!model) {
      this.early.push(...entries);
      return;
    }
    const folder = model.name.slice(0, model.name.lastIndexOf("/") + 1);
    const beside = entries.map((entry) => ({ ...entry, name: folder + entry.name }));
    const kept = model.files.entries.filter(({ name }) => !beside.some((entry) => entry.name === name));
    const [before, files] = [model.files, fileSet([...kept, ...beside])];
    for (const other of this.models) if (other.files === before) other.files = files;
  }
}
