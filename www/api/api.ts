// The package's functions, for either platform. Each call has workers of its own, which end with it.
import type {
  Attributions,
  Contender,
  EarlyVerdict,
  Keep,
  Options,
  Purpose,
  Ranking,
  Report,
  Saved,
  Stress,
  StressOptions,
  Timeline,
  TimelineOptions,
} from "../engine/driftloupe.js";
import type { Inputs } from "../worker/protocol.ts";
import { DriftloupeError } from "./error.ts";
import * as jobs from "./jobs.ts";
import { type Monitor, startMonitor } from "./monitor.ts";
import type { Platform } from "./platform.ts";
import { type Controls, json, type Run } from "./run.ts";
import { Session } from "./session.ts";
import { listed, type Sources } from "./sources.ts";

/** The scores of the target so far, against the statistics stored in the model. */
export type EarlyScores = Pick<Report, "scores" | "layers" | "target">;

export interface JobOptions extends Options, Controls {
  /** An `.onnx` file with its companions. Those of a single URL or path are found beside it. */
  model: Sources;
}

/** For a job that can do without a model. It then finds drift and its causes, and cannot judge harm. */
export interface DataOptions extends Options, Controls, Partial<Pick<JobOptions, "model">> {}

export interface CheckOptions extends DataOptions {
  target: Sources;
  /** Data that is known to be good, or its profile. A check without a model needs one. */
  reference?: Sources;
  /** A second model, for the tests `mmd:encoder` and `ks:encoder`. */
  encoder?: Sources;
  /** Lists every sample of the target with its score, as the report's `scored`. */
  samples?: boolean;
  /** Called about once a second while the target is observed. */
  onScores?: (scores: EarlyScores) => void;
  /** Called at most once, if drift is certain before all samples are observed. It needs a reference. */
  onVerdict?: (verdict: EarlyVerdict) => void;
}

export interface ProfileOptions extends DataOptions, Keep {
  data: Sources;
  encoder?: Sources;
}

export interface AttributeOptions extends JobOptions {
  data: Sources;
}

export interface RepairOptions extends JobOptions {
  /** Samples of every class, as the model now meets them. */
  target: Sources;
  /** With labels, it gives the likely accuracy. */
  reference?: Sources;
}

export interface MergeOptions extends Controls {
  profiles: Sources;
}

export interface StressTestOptions extends JobOptions, StressOptions {
  data: Sources;
  /** Without one, a part of the data serves. */
  reference?: Sources;
}

export interface RankOptions extends Options, Controls {
  /** Each is a model with its companions, or a folder of models. */
  models: Iterable<Sources>;
  target: Sources;
  for?: Purpose;
}

export interface TimelineJobOptions extends DataOptions, TimelineOptions {
  data: Sources;
  /** Without one, the first windows serve. */
  reference?: Sources;
  /** More models. Each window then names the one that suits it best. */
  candidates?: Iterable<Sources>;
}

export interface MonitorOptions extends DataOptions {
  /** Without one, the first samples serve. */
  reference?: Sources;
  /** The samples in a window. */
  window?: number;
}

export interface Api {
  /** Whether the target has drifted, how much, where and why. */
  check(options: CheckOptions): Promise<Report>;
  /** Observes a reference once. The bytes stand for it in any later check with the same model and recipe. */
  profile(options: ProfileOptions): Promise<Uint8Array>;
  /** Joins the profiles of different data into one. */
  merge(options: MergeOptions): Promise<Uint8Array>;
  /** Gradient × input for each sample. */
  attribute(options: AttributeOptions): Promise<Attributions>;
  /** The model with the target's BatchNorm statistics, where that would help. */
  repair(options: RepairOptions): Promise<jobs.RepairedModel>;
  /** The index, the p-value and the accuracy as images are perturbed at rising strength. */
  stress(options: StressTestOptions): Promise<Stress>;
  /** Models in order of how well they suit a target. */
  rank(options: RankOptions): Promise<Ranking>;
  /** Drift window by window, with alarms whose false-alarm rate holds over the whole stream. */
  timeline(options: TimelineJobOptions): Promise<Timeline>;
  /** A timeline for samples that arrive one at a time. */
  monitor(options: MonitorOptions): Promise<Monitor>;
  /** A report as one self-contained page. */
  toHtml(report: Report): Promise<string>;
  /** The result of a check, a stress test, a ranking or a timeline as one long table. */
  toCsv(result: Saved): Promise<string>;
  /** A row for each of a report's `scored` samples, or else for its most drifted ones. */
  samplesToCsv(report: Report): Promise<string>;
}

type Given = { model?: Sources; target: Sources; reference?: Sources; encoder?: Sources };

async function inputsOf(run: Run, given: Given, targetName = "target"): Promise<Inputs> {
  const [model, target, reference, encoder] = await Promise.all([
    given.model == null ? undefined : run.files("model", given.model),
    run.files(targetName, given.target),
    given.reference == null ? undefined : run.files("reference", given.reference),
    given.encoder == null ? undefined : run.files("encoder", given.encoder),
  ]);
  return { model, target, reference, encoder };
}

/** Each model among these sources, with its files. A model that came by one path or URL is named by it. */
async function contendersOf(
  run: Run,
  models: Iterable<Sources>,
  data: Omit<Inputs, "model">,
): Promise<[Contender[], Inputs[]]> {
  const [contenders, inputs]: [Contender[], Inputs[]] = [[], []];
  for (const sources of listed(models as Sources)) {
    const model = await run.files("model", sources);
    const { models: found } = await run.ask("inventory", model.entries);
    const names = found.length > 0 ? found : [model.entries[0]?.name ?? "model"];
    for (const name of names) {
      const label = names.length === 1 && (typeof sources === "string" || sources instanceof URL) ? `${sources}` : name;
      const taken = contenders.some((other) => other.name === label);
      contenders.push({ name: taken ? `${label} (${contenders.length + 1})` : label });
      inputs.push({ model, name, ...data });
    }
  }
  return [contenders, inputs];
}

function expect(subject: string, value: unknown, type: "object" | "function"): void {
  if (typeof value === type && value !== null) return;
  const remedy = type === "object" ? "Give one object, such as { model, target }" : "Give one, or leave the option out";
  throw new DriftloupeError({ subject, cause: `this is no ${type}`, remedy });
}

export function api(platform: Platform): Api {
  /** Takes the controls out of a call's options, and hands `work` the rest. */
  async function once<Rest, Result>(
    given: Controls & Rest,
    work: (run: Run, rest: Omit<Rest, keyof Controls>) => Promise<Result>,
  ): Promise<Result> {
    expect("the options", given, "object");
    const { signal, onProgress, workers, ...rest } = given;
    if (onProgress != null) expect("onProgress", onProgress, "function");
    if (signal != null) expect("signal.addEventListener", signal.addEventListener, "function");
    const session = new Session(platform);
    try {
      return await session.run({ signal, onProgress, workers }, (run) => work(run, rest as Omit<Rest, keyof Controls>));
    } finally {
      session.close();
    }
  }

  return {
    check: (given) =>
      once(given, async (run, { model, target, reference, encoder, onScores, onVerdict, samples, ...options }) => {
        if (onScores != null) expect("onScores", onScores, "function");
        if (onVerdict != null) expect("onVerdict", onVerdict, "function");
        const inputs = await inputsOf(run, { model, target, reference, encoder });
        return jobs.check(
          run,
          inputs,
          { options, scored: samples ? jobs.EVERY_SAMPLE : 0 },
          { onEarly: onScores && (({ scores, layers, target }) => onScores({ scores, layers, target })), onVerdict },
        );
      }),
    profile: (given) =>
      once(given, async (run, { model, data, encoder, withAttributions, withRows, withGroupNames, ...options }) => {
        const inputs = await inputsOf(run, { model, target: data, encoder }, "data");
        return run.perform({ profile: { options, keep: { withAttributions, withRows, withGroupNames } } }, [inputs]);
      }),
    merge: (given) =>
      once(given, async (run, { profiles, ...rest }) => {
        const [subject] = Object.keys(rest);
        if (subject)
          throw new DriftloupeError({ subject, cause: "is no option of merge", remedy: "Correct the option" });
        return run.ask("merge", await run.files("profiles", profiles));
      }),
    attribute: (given) =>
      once(given, async (run, { model, data, ...options }) =>
        jobs.attribute(run, await inputsOf(run, { model, target: data }, "data"), options),
      ),
    repair: (given) =>
      once(given, async (run, { model, target, reference, ...options }) =>
        jobs.repair(run, await inputsOf(run, { model, target, reference }), options),
      ),
    stress: (given) =>
      once(given, async (run, { model, data, reference, shifts, steps, strengths, share, samples, ...options }) => {
        const inputs = await inputsOf(run, { model, target: data, reference }, "data");
        return run.perform({ stress: { options, stress: { shifts, steps, strengths, share, samples } } }, [inputs]);
      }),
    rank: (given) =>
      once(given, async (run, { models, target, for: purpose, ...options }) => {
        const [contenders, inputs] = await contendersOf(run, models, { target: await run.files("target", target) });
        return run.perform({ rank: { options, models: contenders, for: purpose } }, inputs);
      }),
    timeline: (given) =>
      once(given, async (run, { model, data, reference, candidates = [], by, window, period, ...options }) => {
        const target = await run.files("data", data);
        const before = reference == null ? undefined : await run.files("reference", reference);
        const [all, sides] = [
          [...(model == null ? [] : [model]), ...listed(candidates as Sources)],
          { target, reference: before },
        ];
        const [models, inputs] = await contendersOf(run, all, sides);
        return run.perform(
          { timeline: { options, windows: { by, window, period }, models } },
          all.length > 0 ? inputs : [sides],
        );
      }),
    async monitor(given) {
      const settings = await once(given, async (run, { model, reference, window, ...options }) => {
        const files = model == null ? undefined : await run.files("model", model);
        const before = reference == null ? undefined : await run.files("reference", reference);
        const observed =
          before && run.perform<Uint8Array>({ baseline: { options } }, [{ model: files, target: before }]);
        return { options, model: files, reference: await observed, window };
      });
      return startMonitor(platform, settings, given.signal);
    },
    toHtml: (report) => once({}, (run) => run.ask("html", json(report), "[]")),
    samplesToCsv: (report) => once({}, (run) => run.ask("samplesCsv", json(report.scored ?? report.samples))),
    toCsv: (result) => once({}, (run) => run.ask("csv", json(result))),
  };
}
