import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { cargoTarget } from "../../../scripts/setup.js";

/** Runs the command line, which `npm test` builds. */
export function native(...args) {
  const { stdout, stderr, error } = spawnSync(join(cargoTarget, "release/driftloupe"), args, { encoding: "utf8" });
  assert.ifError(error);
  return args.includes("--json") ? JSON.parse(stdout || assert.fail(stderr)) : stdout;
}
