import type { Fault } from "../api/error.ts";
import type { Entry } from "../api/sources.ts";
import type { methods } from "./methods.ts";

export type Methods = ReturnType<typeof methods>;

export interface Request {
  method: keyof Methods;
  args: unknown[];
}

/** A worker answers every request, in order. After a `crash`, its engine is in no known state. */
export type Reply = { value: unknown } | { fault: Fault } | { crash: string };

/** Files under a number, by which a worker knows that it has opened them before. */
export interface FileSet {
  id: number;
  entries: Entry[];
}

/** All that a new worker needs to take part in a job. */
export interface JobSpec {
  /** The engine's `Request`, as JSON. */
  request: string;
  model: FileSet;
  target: FileSet;
  reference?: FileSet;
  encoder?: FileSet;
}

/** An image file's bytes, RGBA pixels as in `ImageData`, a text, or one input of the model. */
export type StreamSample =
  Blob | Uint8Array | { width: number; height: number; data: Uint8ClampedArray | Uint8Array } | string | Float32Array;
