// Thumbnails, heatmaps and tokens. No report holds them, so they are made as the page asks for them.
import { look } from "../api/jobs.ts";
import { json, specOf } from "../api/run.ts";
import type { Look, Samples, SideName } from "../engine/driftloupe.js";
import type { JobSpec } from "../worker/protocol.ts";
import type { Workspace } from "./workspace.ts";

export class Looks {
  readonly #space: Workspace;
  #made = new Map<string, Promise<Look | null>>();
  #pending = new AbortController();
  #spec?: JobSpec;

  constructor(space: Workspace) {
    this.#space = space;
  }

  /** A saved report or profile has no samples to look at. */
  has(side: SideName): boolean {
    return this.#space.live && this.#space.slots[side]?.saved === false;
  }

  /** `null` for a sample that cannot be shown. */
  get(samples: Samples, position: number): Promise<Look | null> | undefined {
    const { slots, options, session } = this.#space;
    const inputs = slots.inputs();
    if (!inputs || !this.has(samples.side)) return undefined;
    this.#spec ??= specOf("check", inputs, options, true);
    const [spec, key] = [this.#spec, json([samples, position])];
    const made =
      this.#made.get(key) ??
      session.run({ signal: this.#pending.signal }, (run) => look(run, spec, samples, position)).catch(() => null);
    this.#made.set(key, made);
    return made;
  }

  /** Drops all looks. The signal is for work that is to end as theirs does, at the next change. */
  forget(): AbortSignal {
    this.#pending.abort();
    [this.#pending, this.#made, this.#spec] = [new AbortController(), new Map(), undefined];
    return this.#pending.signal;
  }
}
