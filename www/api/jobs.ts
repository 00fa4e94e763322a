// The jobs that observe one set or two: what to observe, and which of the engine's analyses to call.
import type { Attributions, Keep, Look, Options, Report, Samples } from "../engine/driftloupe.js";
import type { JobSpec } from "../worker/protocol.ts";
import { type Inputs, json, type Order, type Run, specOf } from "./run.ts";

/** The scores of the target so far, against the statistics stored in the model. */
export type EarlyScores = Pick<Report, "scores" | "layers" | "target">;

const EARLY_SCORES_MS = 1000;

/** Analyses a growing tally now and then, spending at most a twentieth of the time on it. */
function watch(run: Run, options: Options, onScores: (scores: EarlyScores) => void): (tally: number) => void {
  let next = performance.now() + EARLY_SCORES_MS / 2;
  return (tally) => {
    const before = performance.now();
    if (before < next) return;
    next = Number.POSITIVE_INFINITY;
    const show = ({ scores, layers, target }: Report): void => {
      next = before + Math.max(EARLY_SCORES_MS, 20 * (performance.now() - before));
      onScores({ scores, layers, target });
    };
    // A fault here is one that the final analysis meets as well, and reports.
    run.analyst.call("check", json({ ...options, tests: [] }), tally).then(show, () => undefined);
  };
}

export async function check(
  run: Run,
  inputs: Inputs,
  options: Options,
  onScores?: (scores: EarlyScores) => void,
): Promise<Report> {
  const job = await run.load(specOf("check", inputs, options));
  const orders: Order[] = [{ side: "target", grown: onScores && watch(run, options, onScores) }];
  if (inputs.reference) orders.push({ side: "reference" });
  const [target = 0, reference] = await run.observe(job, orders);
  run.tell({ stage: "analysis" });
  return run.analyst.call("check", json(options), target, reference);
}

export async function profile(run: Run, inputs: Inputs, options: Options, keep: Keep): Promise<Uint8Array> {
  const job = await run.load(specOf("profile", inputs, options, false, keep));
  const [tally = 0] = await run.observe(job, [{ side: "target", stage: "samples" }]);
  return run.analyst.call("save", tally);
}

export async function attribute(run: Run, inputs: Inputs, options: Options): Promise<Attributions> {
  const job = await run.load(specOf("attribute", inputs, options));
  const parts: [first: number, part: Attributions][] = [];
  await run.spread(job, [
    {
      stage: "samples",
      positions: job.extent.target,
      async run(thread, positions, crash) {
        parts.push([positions[0] ?? 0, await thread.call("attribute", positions, crash)]);
      },
    },
  ]);
  parts.sort(([a], [b]) => a - b);
  return { samples: parts.flatMap(([, it]) => it.samples), skipped: parts.flatMap(([, it]) => it.skipped) };
}

export async function look(run: Run, spec: JobSpec, samples: Samples, position: number): Promise<Look> {
  return (await run.worker(spec)).call("look", json(samples), position);
}
