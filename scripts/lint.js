// Runs every formatter's check, linter and type checker. ruff and mypy must be on PATH.
import { execFileSync } from "node:child_process";
import { buildEngine } from "./engine.js";
import { root, run, setUp, WASM } from "./setup.js";

setUp();
// The engine's bindings hold the types that the TypeScript is checked against.
buildEngine();

const python = execFileSync("git", ["ls-files", "*.py", ":!tests"], { cwd: root, encoding: "utf8" }).trim().split("\n");
const generator = "--manifest-path=scripts/bindgen/Cargo.toml";
/** @type {[string, ...string[]][]} */
const checks = [
  ["cargo", "fmt", "--check"],
  ["cargo", "fmt", "--check", generator],
  ["npm", "exec", "--", "biome", "ci", "--error-on-warnings"],
  ["npm", "exec", "--", "tsc"],
  ["ruff", "format", "--check"],
  ["ruff", "check"],
  ["mypy", ...python],
  ["cargo", "clippy", "--locked", "--all-targets", "--", "-Dwarnings"],
  ["cargo", "clippy", "--locked", "--lib", "--target", WASM, "--", "-Dwarnings"],
  ["cargo", "clippy", "--locked", "--release", generator, "--target-dir=target/bindgen", "--", "-Dwarnings"],
];
for (const [command, ...args] of checks) {
  const line = [command, ...args].join(" ");
  console.log(line);
  run(command, args, `Failed or not installed: ${line}`);
}
