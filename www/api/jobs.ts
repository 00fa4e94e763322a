// The jobs that take more than one request.
import type { Attributions, CheckJob, EarlyVerdict, Options, Repair, Repaired, Report } from "../engine/driftloupe.js";
import type { Inputs } from "../worker/protocol.ts";
import type { Batch } from "./queue.ts";
import { json, type Run, turnOf } from "./run.ts";

const EARLY_MS = 1000;
/** More than any target has. */
export const EVERY_SAMPLE = 2 ** 31;

export interface Watchers {
  /** Gets the report on the target so far, which takes at most a twentieth of the time. */
  onEarly?: (report: Report) => void;
  onVerdict?: (verdict: EarlyVerdict) => void;
}

export function check(run: Run, inputs: Inputs, job: CheckJob, watchers: Watchers = {}): Promise<Report> {
  const { onEarly, onVerdict } = watchers;
  let next = performance.now() + EARLY_MS / 2;
  const grown = (): void => {
    const before = performance.now();
    if (before < next) return;
    next = Number.POSITIVE_INFINITY;
    const show = (report: Report | null): void => {
      next = before + Math.max(EARLY_MS, 40 * (performance.now() - before));
      if (report) onEarly?.(report);
    };
    run.ask("early").then(show, () => undefined);
  };
  const request = { check: { ...job, watched: Boolean(onVerdict) } };
  return run.perform(request, [inputs], { grown: onEarly && grown, onVerdict });
}

export async function attribute(run: Run, inputs: Inputs, options: Options): Promise<Attributions> {
  const request = { attribute: { options } };
  const end = await run.perform<number>(request, [inputs]);
  const parts: [first: number, part: Attributions][] = [];
  const batch: Batch = {
    stage: "samples",
    positions: { start: 0, end },
    async run(thread, positions, crash) {
      parts.push([positions[0] ?? 0, await thread.call("attribute", positions, crash)]);
    },
  };
  await run.spread(await run.load(turnOf(request, inputs)), [batch]);
  parts.sort(([a], [b]) => a - b);
  return { samples: parts.flatMap(([, part]) => part.samples), skipped: parts.flatMap(([, part]) => part.skipped) };
}

export interface RepairedModel extends Repair {
  /** The new `.onnx` file, or `null` where the repair was declined. */
  model: Uint8Array | null;
}

export async function repair(run: Run, inputs: Inputs, options: Options): Promise<RepairedModel> {
  const request = { repair: { options } };
  const { repair, statistics } = await run.perform<Repaired>(request, [inputs]);
  if (!statistics) return { ...repair, model: null };
  const worker = await run.worker(turnOf(request, inputs));
  return { ...repair, model: await worker.call("repaired", json(statistics)) };
}
