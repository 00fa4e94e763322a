// The jobs that lead from scores to a decision: the stress test, the ranking and the timeline.
import type {
  Options,
  Perturbation,
  Ranking,
  Stress,
  StressOptions,
  StressPlan,
  StressPoint,
  Timeline,
  TimelineOptions,
  TimelinePlan,
} from "../engine/driftloupe.js";
import type { JobSpec } from "../worker/protocol.ts";
import { DriftloupeError, type Fault } from "./error.ts";
import type { Loaded } from "./pool.ts";
import { type Inputs, json, type Order, type Run, specOf } from "./run.ts";

/** One of several models, under the name that the result gives it. */
export interface Contender extends Inputs {
  label: string;
}

/** All that is needed to add points to a stress test. */
export interface Rig {
  spec: JobSpec;
  plan: StressPlan;
  options: Options;
}

/** The tallies of the reference and of the clean samples. Only the first call observes them. */
async function baselines(run: Run, job: Loaded, { reference, target }: StressPlan): Promise<[number, number]> {
  const [before = 0, clean = 0] = await run.observe(job, [
    job.spec.reference
      ? { side: "reference" }
      : { side: "target", positions: reference, stage: "reference", part: true },
    { side: "target", positions: target },
  ]);
  return [before, clean];
}

export async function stressPoints(run: Run, rig: Rig, perturbations: Perturbation[]): Promise<StressPoint[]> {
  const job = await run.load(rig.spec);
  const tallies = await baselines(run, job, rig.plan);
  const points: StressPoint[] = [];
  const orders = perturbations.map(
    (perturbation, i): Order => ({
      side: "target",
      positions: rig.plan.target,
      perturbation,
      part: true,
      stage: perturbation.shift,
      async consume(tally) {
        points[i] = await run.analyst.call("stressPoint", json(rig.options), ...tallies, tally, json(perturbation));
      },
    }),
  );
  await run.observe(job, orders);
  return points;
}

export async function stress(run: Run, inputs: Inputs, options: Options, own: StressOptions): Promise<[Stress, Rig]> {
  const spec = specOf("stress", inputs, options, !own.shifts?.length || own.shifts.includes("fgsm"));
  const job = await run.load(spec);
  const rig = { spec, options, plan: await (await run.worker(spec)).call("stressPlan", json(options), json(own)) };
  const points = await stressPoints(run, rig, rig.plan.perturbations);
  const tallies = await baselines(run, job, rig.plan);
  return [await run.analyst.call("stress", json(options), ...tallies, json(points)), rig];
}

/** Takes the models one after another, so that only one is in memory. One that cannot be run is named. */
export async function rank(run: Run, contenders: Contender[], options: Options): Promise<Ranking> {
  const candidates: string[] = [];
  const failed: Fault[] = [];
  for (const { label, model, name, target } of contenders) {
    try {
      const job = await run.load(specOf("rank", { model, name, target }, options));
      const positions = Array.from(await (await run.worker(job.spec)).call("rankPositions", json(options)));
      const consume = async (tally: number): Promise<void> => {
        candidates.push(await run.analyst.call("candidate", json(options), label, tally));
      };
      await run.observe(job, [{ side: "target", positions, stage: label, consume }]);
    } catch (error) {
      if (!(error instanceof DriftloupeError)) throw error;
      const cause = error.subject === name ? error.cause : `${error.subject}: ${error.cause}`;
      failed.push({ subject: label, cause, remedy: error.remedy });
    }
  }
  return run.analyst.call("rank", `[${candidates}]`, json(failed));
}

/** Hands each window's profile to `consume` in order, and keeps none. */
function windowOrders(
  plan: TimelinePlan,
  noise: boolean,
  consume: (name: string, tally: number) => Promise<void>,
): Order[] {
  let turn = Promise.resolve();
  return plan.windows.map(({ name, positions }, i) => {
    const before = turn;
    let next: () => void;
    turn = new Promise((resolve) => {
      next = resolve;
    });
    const inTurn = async (tally: number): Promise<void> => {
      await before;
      await consume(name, tally);
      next();
    };
    return { side: "target", positions, stage: name, part: true, noise: noise || i === 0, consume: inTurn };
  });
}

/** The first model's observations decide the alarms. With more, each window also names its best. */
export async function timeline(
  run: Run,
  [first, ...others]: [Contender, ...Contender[]],
  options: Options,
  own: TimelineOptions,
): Promise<Timeline> {
  const spec = specOf("timeline", first, options);
  const leading = await run.load(spec);
  const plan = await (await run.worker(spec)).call("timelinePlan", json(own));
  const [reference] = await run.observe(leading, first.reference ? [{ side: "reference" }] : []);
  await run.analyst.call("watch", json(options), json(plan), reference);

  const models: string[] = [];
  for (const contender of [first, ...others]) {
    const { label, model, name, target } = contender;
    const job = contender === first ? leading : await run.load(specOf("rank", { model, name, target }, options));
    if (job.extent.target !== leading.extent.target) {
      const cause = "takes another kind of sample than the first model";
      throw new DriftloupeError({ subject: label, cause, remedy: "Give models of one kind" });
    }
    const candidates: string[] = [];
    const consume = async (window: string, tally: number): Promise<void> => {
      if (contender === first) await run.analyst.call("watchWindow", window, tally);
      if (others.length === 0) return;
      // A window with no usable sample has no best model.
      candidates.push(await run.analyst.call("candidate", json(options), label, tally).catch(() => "null"));
    };
    await run.observe(job, windowOrders(plan, others.length > 0, consume));
    models.push(`[${json(label)}, [${candidates}]]`);
  }
  return run.analyst.call("timeline", `[${models}]`);
}
