import type { Part } from "../api/engine.ts";
import type { Fault } from "../api/error.ts";
import type { Entry } from "../api/sources.ts";
import type { methods } from "./methods.ts";

export type Methods = ReturnType<typeof methods>;

export interface Request {
  method: keyof Methods;
  args: unknown[];
}

/** A worker answers every request, in order. After a `crash`, or if it `lacks` a part, its engine is in no known state. */
export type Reply = { value: unknown } | { fault: Fault } | { crash: string } | { lacks: Part };

/** Files under a number, by which a worker knows that it has opened them before. */
export interface FileSet {
  id: number;
  entries: Entry[];
}

/** The files of one model's turn in a job. */
export interface Inputs {
  model?: FileSet;
  /** Which model, where the files hold several. */
  name?: string;
  target: FileSet;
  reference?: FileSet;
  encoder?: FileSet;
}

/** All that a new worker needs to take part in that turn. */
export interface Turn extends Inputs {
  /** The engine's `JobRequest`, as JSON. */
  request: string;
  /** The model's place among the job's. */
  number: number;
}

/** An image file's bytes, RGBA pixels as in `ImageData`, a text, or one input of the model. */
export type StreamSample =
  Blob | Uint8Array | { width: number; height: number; data: Uint8ClampedArray | Uint8Array } | string | Float32Array;
