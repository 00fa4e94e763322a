// The package's functions, for either platform. Each call has workers of its own, which end with it.
import type { Attributions, Options, Report } from "../engine/driftloupe.js";
import * as jobs from "./jobs.ts";
import type { Platform } from "./platform.ts";
import type { Inputs, Run } from "./run.ts";
import { type Controls, Session } from "./session.ts";
import type { Sources } from "./sources.ts";

export interface JobOptions extends Options, Controls {
  /** An `.onnx` file with its companions. Those of a single URL or path are found beside it. */
  model: Sources;
}

export interface CheckOptions extends JobOptions {
  target: Sources;
  /** Data that the model is known to suit, or its profile. */
  reference?: Sources;
  /** A second model, for the tests `mmd:encoder` and `ks:encoder`. */
  encoder?: Sources;
  /** Called about once a second while the target is observed. */
  onScores?: (scores: jobs.EarlyScores) => void;
}

export interface ProfileOptions extends JobOptions {
  data: Sources;
  encoder?: Sources;
  /** Attributions strengthen the test, and show the outlines of samples. */
  withAttributions?: boolean;
}

export interface AttributeOptions extends JobOptions {
  data: Sources;
}

export interface MergeOptions extends Controls {
  profiles: Sources;
}

export interface Api {
  /** Whether the target has drifted, how much, where and why. */
  check(options: CheckOptions): Promise<Report>;
  /** Observes a reference once. The bytes stand for it in any later check with the same model and recipe. */
  profile(options: ProfileOptions): Promise<Uint8Array>;
  /** Profiles of parts of a set, as the profile of the whole. */
  merge(options: MergeOptions): Promise<Uint8Array>;
  /** Gradient × input for each sample. */
  attribute(options: AttributeOptions): Promise<Attributions>;
  /** A report as one self-contained page. */
  toHtml(report: Report): Promise<string>;
  toCsv(report: Report): Promise<string>;
}

type Given = { model: Sources; target: Sources; reference?: Sources; encoder?: Sources };

async function inputsOf(run: Run, given: Given, targetName = "target"): Promise<Inputs> {
  const [model, target, reference, encoder] = await Promise.all([
    run.files("model", given.model),
    run.files(targetName, given.target),
    given.reference == null ? undefined : run.files("reference", given.reference),
    given.encoder == null ? undefined : run.files("encoder", given.encoder),
  ]);
  return { model, target, reference, encoder };
}

export function api(platform: Platform): Api {
  /** Takes the controls out of a call's options, and hands `work` the rest. */
  async function once<Rest, Result>(
    { signal, onProgress, workers, ...rest }: Controls & Rest,
    work: (run: Run, rest: Omit<Rest, keyof Controls>) => Promise<Result>,
  ): Promise<Result> {
    const session = new Session(platform);
    try {
      return await session.run({ signal, onProgress, workers }, (run) => work(run, rest as Omit<Rest, keyof Controls>));
    } finally {
      session.close();
    }
  }

  return {
    check: (given) =>
      once(given, async (run, { model, target, reference, encoder, onScores, ...options }) =>
        jobs.check(run, await inputsOf(run, { model, target, reference, encoder }), options, onScores),
      ),
    profile: (given) =>
      once(given, async (run, { model, data, encoder, withAttributions = false, ...options }) =>
        jobs.profile(run, await inputsOf(run, { model, target: data, encoder }, "data"), options, withAttributions),
      ),
    merge: (given) =>
      once(given, async (run, { profiles }) =>
        run.analyst.call("save", await run.saved(await run.files("profiles", profiles), true)),
      ),
    attribute: (given) =>
      once(given, async (run, { model, data, ...options }) =>
        jobs.attribute(run, await inputsOf(run, { model, target: data }, "data"), options),
      ),
    toHtml: (report) => once({}, (run) => run.analyst.call("html", JSON.stringify(report), [])),
    toCsv: (report) => once({}, (run) => run.analyst.call("csv", JSON.stringify(report))),
  };
}
