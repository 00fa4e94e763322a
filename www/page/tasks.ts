// The four views: what each runs and draws.
import { type Contender, rank, stress, timeline } from "../api/decisions.ts";
import { check } from "../api/jobs.ts";
import { type Inputs, json, type Run } from "../api/run.ts";
import type { Ranking, Report, Stress, Timeline } from "../engine/driftloupe.js";
import { Slider } from "./slider.ts";
import { checkView } from "./views/check.ts";
import { modelAdders, rankingView } from "./views/ranking.ts";
import { slideOnto, stressControls, stressView } from "./views/stress.ts";
import { timelineControls, timelineView } from "./views/timeline.ts";
import type { Workspace } from "./workspace.ts";

export interface Results {
  check: Report;
  stress: Stress;
  rank: Ranking;
  timeline: Timeline;
}

export type ViewName = keyof Results;

interface Task<Result> {
  title: string;
  /** What the user must still give, beyond a model and a target. */
  lacks?(space: Workspace): string | undefined;
  controls?(space: Workspace): unknown;
  run(run: Run, space: Workspace, inputs: Inputs, signal: AbortSignal): Promise<Result>;
  draw(result: Result, space: Workspace): unknown;
}

/** Every model with the same data, the chosen one first. */
function contenders({ slots }: Workspace, inputs: Inputs): [Contender, ...Contender[]] {
  const others = slots.models.filter((model) => model !== slots.model);
  return [
    { ...inputs, label: slots.model?.label ?? "" },
    ...others.map(({ files, name, label }) => ({ ...inputs, model: files, name, label })),
  ];
}

export const TASKS: { [View in ViewName]: Task<Results[View]> } = {
  check: {
    title: "Check",
    async run(run, space, inputs, signal) {
      const report = await check(run, inputs, space.options, (early) => {
        if (!signal.aborted) space.early = early;
      });
      const options = await run.analyst.call("recipeOptions", json(report.recipe));
      space.recipe = { origin: report.recipe.origin, kind: report.recipe.steps.kind, options };
      return report;
    },
    draw: checkView,
  },
  stress: {
    title: "Stress test",
    controls: stressControls,
    async run(run, space, inputs, signal) {
      const [result, rig] = await stress(run, inputs, space.options, space.stress);
      signal.throwIfAborted();
      const [curve] = result.curves;
      const start = curve?.points[0]?.perturbation;
      space.slider = start ? new Slider(space, rig, start) : undefined;
      if (curve && space.slider) slideOnto(result, space.slider, curve);
      return result;
    },
    draw: stressView,
  },
  rank: {
    title: "Ranking",
    lacks: ({ slots }) =>
      slots.models.length < 2 ? "Add more models to learn which suits the target best." : undefined,
    controls: modelAdders,
    // Each model has its own recipe, so edits to the chosen one's do not apply.
    run: (run, space, inputs) => rank(run, contenders(space, inputs), { ...space.options, recipe: undefined }),
    draw: rankingView,
  },
  timeline: {
    title: "Timeline",
    controls: timelineControls,
    run: (run, space, inputs) => timeline(run, contenders(space, inputs), space.options, space.timeline),
    draw: timelineView,
  },
};

export function draw<View extends ViewName>(view: View, result: Results[View], space: Workspace): unknown {
  return TASKS[view].draw(result, space);
}
