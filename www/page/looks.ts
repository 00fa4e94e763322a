// Thumbnails, heatmaps and tokens. No report holds them, so they are made as the page asks for them.
import { json, turnOf } from "../api/run.ts";
import type { Session } from "../api/session.ts";
import type { Look, Options, Side } from "../engine/driftloupe.js";
import type { Inputs, Turn } from "../worker/protocol.ts";

export class Looks {
  readonly #session: Session;
  #made = new Map<string, Promise<Look | null>>();
  #pending = new AbortController();
  #turn?: Turn;

  constructor(session: Session) {
    this.#session = session;
  }

  /** `inputs` and `options` must stay the same until the looks are forgotten. */
  get(inputs: Inputs, options: Options, side: Side, position: number): Promise<Look | null> {
    this.#turn ??= turnOf({ check: { options, looks: true } }, inputs);
    const [turn, key] = [this.#turn, `${side} ${position}`];
    const made =
      this.#made.get(key) ??
      this.#session
        .run({ signal: this.#pending.signal }, async (run) =>
          (await run.worker(turn)).call("look", json({ side }), position),
        )
        .catch(() => null);
    this.#made.set(key, made);
    return made;
  }

  /** Drops all looks. The signal is for work that is to end as theirs does, at the next change. */
  forget(): AbortSignal {
    this.#pending.abort();
    [this.#pending, this.#made, this.#turn] = [new AbortController(), new Map(), undefined];
    return this.#pending.signal;
  }
}
