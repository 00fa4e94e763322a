// The camera: one frame at a time goes to a worker of its own, and none is kept.
import { browser } from "../api/browser.ts";
import { DriftloupeError, messageOf } from "../api/error.ts";
import { json, type Run } from "../api/run.ts";
import { Thread } from "../api/thread.ts";
import type { Options } from "../engine/driftloupe.js";
import type { Watched } from "./page.ts";
import type { Slots } from "./slots.ts";

/** The least time between two frames. A slow model gets fewer. */
const PAUSE_MS = 200;
/** How far back the chart goes, in seconds. */
export const REMEMBERED = 120;

function refusal(error: unknown): DriftloupeError {
  const reasons: Record<string, [cause: string, remedy: string]> = {
    NotAllowedError: ["was not allowed", 'Allow it for this site. A frame needs allow="camera"'],
    NotFoundError: ["was not found", "Connect one"],
    NotReadableError: ["cannot be started", "Close any other program that uses it"],
    TypeError: ["is not offered to this page", "Serve the page over HTTPS, or from localhost"],
  };
  const [cause, remedy] = reasons[(error as Error).name] ?? [`cannot be used (${messageOf(error)})`, "Try again"];
  return new DriftloupeError({ subject: "the camera", cause, remedy });
}

export class Camera {
  readonly state: Watched = {
    picture: Object.assign(document.createElement("video"), {
      muted: true,
      playsInline: true,
      ariaLabel: "The camera's picture",
    }),
    changes: [],
  };
  readonly #thread = new Thread(browser);
  #stream?: MediaStream;

  /** Loads the model and the reference, if there are any. */
  async prepare(run: Run, { model, reference }: Slots, options: Options): Promise<void> {
    const inputs = reference && { model: model?.files, name: model?.name, target: reference.files };
    const observed = inputs && (await run.perform<Uint8Array>({ baseline: { options } }, [inputs]));
    await this.#thread.call("watch", json(options), model?.files, model?.name, observed);
  }

  /** Goes on until it is stopped or fails. `seen` is told whether the alarm has changed. */
  async watch(seen: (turned: boolean) => void): Promise<void> {
    const { state } = this;
    const { picture } = state;
    try {
      this.#stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
    } catch (error) {
      throw refusal(error);
    }
    // It may have been stopped while the browser asked.
    if (this.#thread.ended) return this.stop();
    picture.srcObject = this.#stream;
    await picture.play();
    const canvas = new OffscreenCanvas(1, 1);
    const context = canvas.getContext("2d", { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
    while (!this.#thread.ended) {
      if (!this.#stream.active)
        throw new DriftloupeError({
          subject: "the camera",
          cause: "has stopped",
          remedy: "Connect it, and start again",
        });
      const [pause, seconds] = [new Promise((resolve) => setTimeout(resolve, PAUSE_MS)), performance.now() / 1000];
      const { width, height } = Object.assign(canvas, { width: picture.videoWidth, height: picture.videoHeight });
      context.drawImage(picture, 0, 0);
      const { data } = context.getImageData(0, 0, width, height);
      const sighting = await this.#thread.call("frame", { width, height, data }, seconds);
      const turned = sighting.alarm !== (state.sighting?.alarm ?? null);
      state.sighting = sighting;
      state.changes = state.changes.filter((past) => past.seconds > seconds - REMEMBERED);
      if (sighting.change !== null)
        state.changes.push({ seconds, change: sighting.change, alarm: sighting.alarm !== null });
      seen(turned);
      await pause;
    }
  }

  stop(): void {
    this.#thread.terminate();
    for (const track of this.#stream?.getTracks() ?? []) track.stop();
    this.state.picture.srcObject = null;
  }
}
