// The files in use, by the part that each plays. A change gives new slots, so the old ones can come back.
import { fileSet } from "../api/run.ts";
import type { Entry } from "../api/sources.ts";
import type { FileSet, Inputs } from "../worker/protocol.ts";
import { baseName, folderOf } from "./format.ts";
import type { ViewName } from "./page.ts";

export type SlotName = "model" | "target" | "reference" | "encoder";

/** Who gave a file: a one-click sample, the page that holds the element, or the user. */
export type Origin = "sample" | "page" | "user";

export interface Model {
  /** The model's file among `files`. */
  readonly name: string;
  /** The same, numbered where two models have one name. */
  readonly label: string;
  readonly files: FileSet;
  readonly origin: Origin;
}

export interface Data {
  readonly files: FileSet;
  /** It is a profile. */
  readonly saved: boolean;
  readonly origin: Origin;
}

export class Slots {
  readonly models: readonly Model[] = [];
  /** The place of the model that every view but the ranking uses. */
  readonly chosen: number = 0;
  /** Companions that came before their model. */
  readonly early: readonly Entry[] = [];
  readonly target?: Data;
  readonly reference?: Data;
  readonly encoder?: Data;

  with(change: Partial<Pick<Slots, "models" | "chosen" | "early" | "target" | "reference" | "encoder">>): Slots {
    return Object.assign(new Slots(), this, change);
  }

  get model(): Model | undefined {
    return this.models[this.chosen];
  }

  get empty(): boolean {
    return !this.model && !this.target && !this.reference && this.early.length === 0;
  }

  has(origin: Origin): boolean {
    return [...this.models, this.target, this.reference].some((part) => part?.origin === origin);
  }

  /** What a job takes, once there is enough for one. A timeline needs only a target. */
  inputs(view: ViewName): Inputs | undefined {
    const { model, target, reference, encoder } = this;
    if (!target || !(model || reference || view === "timeline")) return undefined;
    return {
      model: model?.files,
      name: model?.name,
      target: target.files,
      reference: reference?.files,
      encoder: encoder?.files,
    };
  }

  without(slot: SlotName): Slots {
    return this.with(slot === "model" ? { models: [], chosen: 0, early: [] } : { [slot]: undefined });
  }

  withoutSample(): Slots {
    if (!this.has("sample")) return this;
    const own = (data?: Data): Data | undefined => (data?.origin === "sample" ? undefined : data);
    const models = this.models.filter(({ origin }) => origin !== "sample");
    return this.with({ models, chosen: 0, target: own(this.target), reference: own(this.reference) });
  }

  withoutChosenModel(): Slots {
    return this.with({ models: this.models.toSpliced(this.chosen, 1), chosen: 0 });
  }

  withModels(names: string[], entries: Entry[], origin: Origin): Slots {
    const early = this.early.filter((entry) => !entries.some(({ name }) => baseName(name) === baseName(entry.name)));
    const [files, models] = [fileSet([...entries, ...beside(names[0] ?? "", early)]), [...this.models]];
    for (const name of names) {
      const before = models.filter((model) => model.name === name).length;
      models.push({ name, label: before > 0 ? `${name} (${before + 1})` : name, files, origin });
    }
    return this.with({ models, early: [] });
  }

  /** They replace any of the same name. */
  withCompanions(entries: Entry[], model: Model | undefined): Slots {
    const others = (all: readonly Entry[], added: Entry[]): Entry[] =>
      all.filter(({ name }) => !added.some((entry) => entry.name === name));
    if (!model) return this.with({ early: [...others(this.early, entries), ...entries] });
    const added = beside(model.name, entries);
    return this.#refiled(model, [...others(model.files.entries, added), ...added]);
  }

  withoutCompanion(companion: Entry): Slots {
    const { model } = this;
    return model
      ? this.#refiled(
          model,
          model.files.entries.filter((entry) => entry !== companion),
        )
      : this;
  }

  /** Models that came together share their files. */
  #refiled({ files: before }: Model, entries: Entry[]): Slots {
    const files = fileSet(entries);
    return this.with({ models: this.models.map((model) => (model.files === before ? { ...model, files } : model)) });
  }

  /** The slots that have lost something since `before`. */
  lost(before: Slots): SlotName[] {
    const isKept = (old: Model): boolean =>
      this.models.some(
        ({ files }) => files === old.files || old.files.entries.every((entry) => files.entries.includes(entry)),
      );
    const data = (["target", "reference", "encoder"] as const).filter(
      (slot) => before[slot] && before[slot] !== this[slot],
    );
    return before.models.length <= this.models.length && before.models.every(isKept) ? data : ["model", ...data];
  }
}

function beside(model: string, entries: readonly Entry[]): Entry[] {
  const folder = folderOf(model);
  return entries.map((entry) => ({ ...entry, name: folder + baseName(entry.name) }));
}
