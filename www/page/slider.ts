// The stress test's slider: the images follow it at once, and the figures as soon as they are known.
import { json, type Run, turnOf } from "../api/run.ts";
import type { Line, Perturbation, Shift, Stress, StressJob } from "../engine/driftloupe.js";
import type { Inputs, Turn } from "../worker/protocol.ts";
import type { Slid } from "./page.ts";

const IMAGES = 6;

export class Slider {
  readonly #stress: Stress;
  readonly #test: StressJob;
  readonly #inputs: Inputs;
  readonly #turn: Turn;
  #state?: Slid;

  constructor(stress: Stress, test: StressJob, inputs: Inputs) {
    [this.#stress, this.#test, this.#inputs] = [stress, test, inputs];
    this.#turn = turnOf({ stress: test }, inputs);
  }

  get state(): Slid | undefined {
    return this.#state;
  }

  /** Sets it, with the curve's own point where that has one. Returns whether the test has such a curve. */
  move(shift: Shift, wanted?: number): boolean {
    const { clean, curves, shown } = this.#stress;
    const own = curves.find((curve) => curve.shift === shift)?.points ?? [];
    const start = (own[1] ?? own[0])?.perturbation;
    if (!start) return false;
    const strength = wanted ?? start.strength;
    const isHere = (other: Perturbation | null): boolean =>
      other ? other.shift === shift && Math.abs(other.strength - strength) < 1e-9 : strength === 0;
    const points = [clean, ...curves.flatMap((curve) => curve.points)];
    const known = shown.tables.points?.rows[points.findIndex(({ perturbation }) => isHere(perturbation))];
    const { looks = [], point } = this.#state ?? {};
    this.#state = { perturbation: { ...start, strength }, looks, point: known ?? point, busy: !known };
    return true;
  }

  /** Fetches the images and the figures for where it stands. */
  async follow(run: Run, changed: () => void): Promise<void> {
    const state = this.#state;
    if (!state) return;
    const { perturbation } = state;
    const worker = await run.worker(this.#turn);
    const count = await worker.call("count");
    // Spread over the set, which is often sorted by class.
    const positions = new Set(Array.from({ length: IMAGES }, (_, i) => Math.floor((i * count) / IMAGES)));
    const work = json({ side: "target", perturbation });
    const looks = await Promise.allSettled(
      Array.from(positions, async (position) => worker.call("look", work, position)),
    );
    state.looks = looks.flatMap((look) => (look.status === "fulfilled" ? [look.value] : []));
    changed();
    if (!state.busy) return;
    state.point = await run.perform<Line>({ point: { test: this.#test, clean: this.#stress.clean, perturbation } }, [
      this.#inputs,
    ]);
    state.busy = false;
    changed();
  }
}
