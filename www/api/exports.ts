// What the package exports on both platforms, besides its functions.
export type * from "../engine/driftloupe.js";
export type { StreamSample } from "../worker/protocol.ts";
export type * from "./api.ts";
export { DriftloupeError } from "./error.ts";
export type { RepairedModel } from "./jobs.ts";
export type { Monitor } from "./monitor.ts";
export type { Progress } from "./pool.ts";
export type { Controls } from "./run.ts";
export type { Named, Source, Sources } from "./sources.ts";
