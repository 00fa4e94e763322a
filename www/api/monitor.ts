import type { Options, TimelineWindow } from "../engine/driftloupe.js";
import type { FileSet, StreamSample } from "../worker/protocol.ts";
import { DriftloupeError } from "./error.ts";
import type { Platform } from "./platform.ts";
import { json } from "./run.ts";
import { Thread } from "./thread.ts";

/** Watches an endless stream in one worker, which holds the reference and one window. */
export interface Monitor {
  /** Resolves to the finding if this sample fills a window. If it rejects, only this sample is lost. */
  push(sample: StreamSample, name?: string): Promise<TimelineWindow | null>;
  /** Ends the worker. */
  close(): void;
}

function isSample(sample: StreamSample): boolean {
  const direct = [Blob, Uint8Array, Float32Array].some((kind) => sample instanceof kind);
  return direct || typeof sample === "string" || ArrayBuffer.isView((sample as ImageData | undefined)?.data);
}

/** The sample is sent later, and the caller may reuse its buffer at once. */
function copyOf(sample: StreamSample): StreamSample {
  if (typeof sample === "string" || sample instanceof Blob) return sample;
  if (sample instanceof Float32Array) return new Float32Array(sample);
  if (sample instanceof Uint8Array) return new Uint8Array(sample);
  return { width: sample.width, height: sample.height, data: new Uint8Array(sample.data) };
}

/** Whether it is a file that begins as a TIFF, a HEIC or an AVIF does. */
async function needsFormats(sample: StreamSample): Promise<boolean> {
  const isFile = sample instanceof Blob || sample instanceof Uint8Array;
  return isFile && /^(II|MM|....ftyp)/s.test(await new Blob([sample.slice(0, 8) as BlobPart]).text());
}

export async function startMonitor(
  platform: Platform,
  { options, model, reference, window }: { options: Options; model?: FileSet; reference?: Uint8Array; window?: number },
  signal?: AbortSignal,
): Promise<Monitor> {
  signal?.throwIfAborted();
  const thread = new Thread(platform);
  const abort = (): void => thread.terminate(signal?.reason);
  const close = (): void => {
    thread.terminate();
    signal?.removeEventListener("abort", abort);
  };
  signal?.addEventListener("abort", abort);
  await thread.call("stream", json(options), model, reference, json(window ?? null)).catch((error) => {
    close();
    throw error;
  });
  let pushed = 0;
  let turn: Promise<unknown> = Promise.resolve();
  return {
    async push(sample, name = `sample ${pushed + 1}`) {
      if (!isSample(sample)) {
        const remedy = "Give an image file's bytes, ImageData, a text or a Float32Array";
        throw new DriftloupeError({ subject: name, cause: "this is not a sample", remedy });
      }
      pushed++;
      const copy = copyOf(sample);
      // A stream's state cannot be built again, so the decoders must be there before a file needs them.
      const sent = turn.then(async () => {
        if (await needsFormats(copy)) await thread.supply("driftloupe-formats.wasm");
        return { finding: thread.call("push", name, copy) };
      });
      turn = sent.catch(() => undefined);
      return (await sent).finding;
    },
    close,
  };
}
