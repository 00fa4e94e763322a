import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { cargoTarget } from "../../../scripts/setup.js";

function run(args) {
  const { error, ...printed } = spawnSync(join(cargoTarget, "release/driftloupe"), args, { encoding: "utf8" });
  assert.ifError(error);
  return printed;
}

/** Runs the command line, which `npm test` builds. */
export function native(...args) {
  const { stdout, stderr, status } = run(args);
  assert.ok(status < 2 || stdout, stderr);
  return args.includes("--json") ? JSON.parse(stdout) : stdout;
}

/** What it says in refusing these arguments. */
export function complaint(...args) {
  const { stderr, status } = run(args);
  assert.equal(status, 2);
  return stderr;
}
