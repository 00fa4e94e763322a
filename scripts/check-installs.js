// `npm run test:installs`: installs the last commit as users would, outside the checkout, and runs a check with each.
// Each install compiles Rust, so this is no part of `npm test`. All share the checkout's target folder.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { cargoTarget, root } from "./setup.js";

const folder = mkdtempSync(join(tmpdir(), "driftloupe-"));
after(() => rmSync(folder, { recursive: true }));

/**
 * @param {string} command
 * @param {string[]} args
 */
function run(command, args, cwd = folder) {
  const env = { ...process.env, CARGO_TARGET_DIR: cargoTarget };
  return execFileSync(command, args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();
}

const repository = pathToFileURL(join(folder, "driftloupe.git")).href;
run("git", ["clone", "--quiet", "--bare", root, "driftloupe.git"]);
const [model = "", target = "", reference = ""] = ["fashion.onnx", "clean.zip", "reference.zip"].map((name) =>
  join(root, "www/public/samples", name),
);

/** @param {string} command */
function checkCommand(command) {
  const json = run(join(folder, command), ["check", model, target, "--reference", reference, "--json"]);
  assert.equal(JSON.parse(json).verdict.drift, false);
}

/** @param {string[]} source */
function checkCargoInstall(source) {
  run("cargo", ["install", "--locked", "--force", "--root", folder, ...source]);
  checkCommand("bin/driftloupe");
}

test("npm install from a git URL", () => {
  writeFileSync(join(folder, "package.json"), "{}");
  run("npm", ["install", `git+${repository}`]);
  const script = `import { check } from "driftloupe";
    console.log((await check(${JSON.stringify({ model, target, reference })})).verdict.drift);`;
  assert.equal(run(process.execPath, ["--input-type=module", "--eval", script]), "false");
});

test("pip install from a git URL", () => {
  run("python3", ["-m", "venv", "venv"]);
  run(join(folder, "venv/bin/pip"), ["install", `git+${repository}`]);
  const script = `import driftloupe
print(driftloupe.check(**${JSON.stringify({ model, target, reference })}).verdict.drift)`;
  assert.equal(run(join(folder, "venv/bin/python"), ["-c", script]), "False");
  checkCommand("venv/bin/driftloupe");
});

test("cargo install from a git URL", () => checkCargoInstall(["--git", repository, "driftloupe"]));

test("cargo install from the packaged crate", () => {
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  run("cargo", ["package", "--no-verify", "--allow-dirty"], root);
  run("tar", ["-xzf", join(cargoTarget, `package/driftloupe-${version}.crate`)]);
  checkCargoInstall(["--path", `driftloupe-${version}`]);
});
