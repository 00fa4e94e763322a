// A video as frames, by the browser's own decoders. Each is named by its time, as in `clip.mp4/01:05.2.jpg`.
import { DriftloupeError } from "./error.ts";
import type { Entry } from "./sources.ts";

const VIDEO = /\.(mp4|m4v|mov|webm|mkv)$/i;
/** A video among photos is a Live Photo's, or a stray. */
const PHOTO = /\.(jpe?g|png|hei[cf]|avif|webp|tiff?)$/i;
/** Frames lie this many tenths of a second apart, or as far as keeps them to so many. */
const [LEAST_TENTHS, MOST_FRAMES] = [2, 600];
const QUALITY = 0.95;

/** Does `act`, and waits for the event that it causes. */
function after(video: HTMLVideoElement, type: string, act: () => void, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  const listening = new AbortController();
  const event = new Promise<void>((resolve, reject) => {
    const options = { signal: listening.signal };
    video.addEventListener(type, () => resolve(), options);
    video.addEventListener("error", () => reject(new Error(video.error?.message || "no decoder takes it")), options);
    signal?.addEventListener("abort", () => reject(signal.reason), options);
    act();
  });
  return event.finally(() => listening.abort());
}

function stamp(tenths: number): string {
  const [minutes, seconds] = [Math.floor(tenths / 600), (tenths % 600) / 10];
  return `${`${minutes}`.padStart(2, "0")}:${seconds.toFixed(1).padStart(4, "0")}`;
}

async function frames({ name, content }: Entry, signal?: AbortSignal): Promise<Entry[]> {
  const video = Object.assign(document.createElement("video"), { muted: true, preload: "auto", playsInline: true });
  const [src, canvas] = [URL.createObjectURL(content as Blob), document.createElement("canvas")];
  const seek = (currentTime: number): Promise<void> =>
    after(video, "seeked", () => Object.assign(video, { currentTime }), signal);
  try {
    await after(video, "loadeddata", () => Object.assign(video, { src }), signal);
    // A recording from a browser does not state its length, which shows at its end.
    if (!Number.isFinite(video.duration)) await seek(Number.MAX_SAFE_INTEGER);
    if (video.videoWidth === 0 || !Number.isFinite(video.duration)) throw new Error("it shows no picture");
    const length = 10 * video.duration;
    const step = Math.max(LEAST_TENTHS, Math.ceil(length / MOST_FRAMES));
    const found: Entry[] = [];
    for (let tenths = 0; tenths < length; tenths += step) {
      // A little past the time, which rounding could otherwise put in the frame before.
      await seek(tenths / 10 + 0.001);
      Object.assign(canvas, { width: video.videoWidth, height: video.videoHeight });
      canvas.getContext("2d")?.drawImage(video, 0, 0);
      const blob = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve, "image/jpeg", QUALITY));
      if (!blob) throw new Error("a frame is too large");
      found.push({ name: `${name}/${stamp(tenths)}.jpg`, size: blob.size, content: blob });
    }
    return found;
  } catch (error) {
    signal?.throwIfAborted();
    throw new DriftloupeError({
      subject: name,
      cause: `cannot be played by this browser (${(error as Error).message})`,
      remedy:
        "Save it as H.264 or VP9, or give its frames. A page's Content Security Policy must allow `media-src blob:`",
    });
  } finally {
    video.removeAttribute("src");
    video.load();
    URL.revokeObjectURL(src);
  }
}

/** The videos one after another, since each takes a decoder. A worker has none, and the engine then names the remedy. */
export async function unroll(entries: Entry[], signal?: AbortSignal): Promise<Entry[]> {
  const has = (kind: RegExp): boolean => entries.some(({ name }) => kind.test(name));
  if (!has(VIDEO) || has(PHOTO) || typeof document === "undefined") return entries;
  const all: Entry[] = [];
  for (const entry of entries) all.push(...(VIDEO.test(entry.name) ? await frames(entry, signal) : [entry]));
  return all;
}
