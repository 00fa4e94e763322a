// The stress test's slider: the images follow it at once, and the figures as soon as they are known.
import { type Rig, stressPoints } from "../api/decisions.ts";
import { look } from "../api/jobs.ts";
import type { Look, Perturbation, StressPoint } from "../engine/driftloupe.js";
import type { Workspace } from "./workspace.ts";

const IMAGES = 6;

export class Slider {
  perturbation: Perturbation;
  looks: Look[] = [];
  /** Of an earlier position while `busy`. */
  point?: StressPoint;
  busy = false;
  readonly #space: Workspace;
  readonly #rig: Rig;

  constructor(space: Workspace, rig: Rig, perturbation: Perturbation) {
    [this.#space, this.#rig, this.perturbation] = [space, rig, perturbation];
  }

  /** `known` is the point at that position, if a curve has it. */
  async move(perturbation: Perturbation, known?: StressPoint): Promise<void> {
    const [space, rig] = [this.#space, this.#rig];
    const signal = space.looks.forget();
    [this.perturbation, this.point, this.busy] = [perturbation, known ?? this.point, !known];
    space.changed();
    const { target } = rig.plan;
    // Spread over the set, which is often sorted by class.
    const shown = target.filter((_, i) => i % Math.ceil(target.length / IMAGES) === 0);
    try {
      await space.session.run({ signal }, async (run) => {
        const samples = { side: "target", perturbation } as const;
        const looks = await Promise.allSettled(shown.map((position) => look(run, rig.spec, samples, position)));
        signal.throwIfAborted();
        this.looks = looks.flatMap((it) => (it.status === "fulfilled" ? [it.value] : []));
        space.changed();
        const [point] = known ? [known] : await stressPoints(run, rig, [perturbation]);
        signal.throwIfAborted();
        [this.point, this.busy] = [point, false];
      });
      space.changed();
    } catch (error) {
      if (!signal.aborted) space.fail(error as Error);
    }
  }
}
