// The four views: what each needs, runs and draws.
import { check } from "../api/jobs.ts";
import { type Inputs, json, type Run } from "../api/run.ts";
import type { Report } from "../engine/driftloupe.js";
import { checkView } from "./views/check.ts";
import type { Workspace } from "./workspace.ts";

export interface Results {
  check: Report;
}

export type ViewName = keyof Results;

export interface Task<Result> {
  title: string;
  /** What the user must still give, beyond a model and a target. */
  lacks(space: Workspace): string | undefined;
  run(run: Run, space: Workspace, signal: AbortSignal): Promise<Result>;
  draw(result: Result, space: Workspace): unknown;
}

function inputsOf(space: Workspace): Inputs {
  return space.slots.inputs() as Inputs;
}

export const TASKS: { [View in ViewName]: Task<Results[View]> } = {
  check: {
    title: "Check",
    lacks: () => undefined,
    async run(run, space, signal) {
      const report = await check(run, inputsOf(space), space.options, (early) => {
        if (!signal.aborted) space.early = early;
      });
      const { origin, steps } = report.recipe;
      space.recipe = {
        origin,
        kind: steps.kind,
        options: await run.analyst.call("recipeOptions", json(report.recipe)),
      };
      return report;
    },
    draw: checkView,
  },
};
