// What views can read, and what they can ask for. Each takes only its own part of this.
import type { RepairedModel } from "../api/jobs.ts";
import type { Progress } from "../api/pool.ts";
import type { Sources } from "../api/sources.ts";
import type { PageOptions } from "../drift-loupe.ts";
import type {
  EarlyVerdict,
  Keep,
  Line,
  Look,
  Options,
  Perturbation,
  Purpose,
  Ranking,
  RecipeOptions,
  Report,
  SampleId,
  Saved,
  Scores,
  Shift,
  Side,
  Sighting,
  Stress,
  StressOptions,
  Timeline,
  TimelineOptions,
} from "../engine/driftloupe.js";
import type { Question } from "./drops.ts";
import type { SlotName, Slots } from "./slots.ts";

export interface Results {
  check: Report;
  stress: Stress;
  rank: Ranking;
  timeline: Timeline;
  /** It is watched, and leaves no result. */
  camera: never;
}

export type ViewName = keyof Results;

export type SidedSample = SampleId & { side: Side };

/** What the user has chosen to see. None of it changes a result. */
export interface Picks {
  panel?: "url" | "settings" | "export";
  score: keyof Scores;
  layer?: number;
  test?: string;
  /** The curve of a saved stress test. A live one follows its slider. */
  shift?: Shift;
  point?: SidedSample;
  /** The sample that is shown large. */
  opened?: SidedSample;
  /** By default, texts and rows are coloured and pictures are not. */
  heat?: boolean;
  /** The gallery is open beyond its first row. */
  all?: boolean;
  /** Which page of all scored samples it shows, from 0. */
  leaf?: number;
  thumbnails: boolean;
  /** What an exported profile holds beyond the default. */
  keep: Keep;
}

/** Where the stress test's slider stands. */
export interface Slid {
  perturbation: Perturbation;
  looks: Look[];
  /** Of an earlier position while `busy`. */
  point?: Line;
  busy: boolean;
}

/** A camera that is on. */
export interface Watched {
  picture: HTMLVideoElement;
  /** Of the latest frame. */
  sighting?: Sighting;
  /** The last minutes, the latest last. */
  changes: { seconds: number; change: number; alarm: boolean }[];
}

/** What was typed into a field. */
export interface Typed {
  field: string;
  text: string;
}

export interface State {
  slots: Slots;
  options: Options;
  stress: StressOptions;
  timeline: TimelineOptions;
  rank: { for?: Purpose };
  picks: Picks;
  view: ViewName;
  results: Partial<Results>;
  /** The result on screen is that of earlier settings, and its successor is on the way. */
  stale: boolean;
  /** Of the check on screen, once it was asked for. */
  repaired?: RepairedModel;
  /** What shows while the job still runs. The report is on the target so far. */
  early?: { report?: Report; verdict?: EarlyVerdict };
  /** The recipe of the last check, for the settings to start from. */
  recipe?: { origin: string; kind: Report["recipe"]["steps"]["kind"]; options: RecipeOptions };
  progress?: Progress;
  problem?: Error;
  /** Why a field's text was not taken. */
  refusal?: Typed & { message: string };
  question?: Question;
  /** What the last change did away with, and how things stood before it. */
  undo?: { text: string; before: State };
}

export type Files = Partial<Record<SlotName | "any", Sources | Promise<Sources>>>;

/** A side stands for its profile, and `model` for the repaired one. */
export type Export = "json" | "csv" | "html" | "samples" | "model" | Side;

export interface Page extends Readonly<State> {
  /** There are files to run on, and not only a saved report to show. */
  readonly live: boolean;
  /** The saved report that is on screen. */
  readonly saved?: Saved;
  readonly slider?: Readonly<Slid>;
  readonly camera?: Readonly<Watched>;
  /** A saved report or profile has no samples to look at. */
  hasSamples(side: Side): boolean;
  /** Resolves to `null` for a sample that cannot be shown. */
  look(side: Side, position: number): Promise<Look | null> | undefined;
  pick(picks: Partial<Picks>): void;
  show(view: ViewName): void;
  /** If the engine refuses what was typed, the field is marked and all stays as it was. */
  configure(options: Options, typed?: Typed): void;
  refuse(typed: Typed, message: string): void;
  /** Changes options that only the current view has. */
  adjust(options: Partial<Pick<State, "stress" | "timeline" | "rank">>, typed?: Typed): void;
  /** Without a strength, a little way along the shift's curve. */
  slide(shift: Shift, strength?: number): void;
  /** Asks for the camera, or gives it back. */
  watch(on: boolean): void;
  /** Takes files for each named slot. Those under `any` are sorted by what they are. */
  take(files: Files, addModels?: boolean): void;
  /** Runs a one-click sample. */
  sample(files: Files, view: ViewName, options?: PageOptions): void;
  edit(slots: Slots): void;
  /** Without an answer, the question is dropped. */
  answer(answer?: Question["answers"][number]): void;
  /** Takes back the last change that did away with something. */
  restore(): void;
  dismiss(what: "undo" | "problem"): void;
  repair(): void;
  save(what: Export): void;
  refresh(): void;
  cancel(): void;
  reset(): void;
}
