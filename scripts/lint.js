// Runs every formatter's check, linter and type checker. With `rust` or `others`, only that half.
import { execFileSync } from "node:child_process";
import { buildEngine } from "./engine.js";
import { setUpPython } from "./python.js";
import { fail, root, run, setUp, WASM } from "./setup.js";

/** @param {[string, ...string[]][]} checks */
function runAll(checks) {
  for (const [command, ...args] of checks) {
    const line = [command, ...args].join(" ");
    console.log(line);
    run(command, args, `Failed or not installed: ${line}`);
  }
}

const [only] = process.argv.slice(2);
if (![undefined, "rust", "others"].includes(only)) fail("Give rust, others or nothing.");
setUp();

if (only !== "rust") {
  setUpPython();
  // The engine's bindings hold the types that the TypeScript is checked against.
  buildEngine();
  const python = execFileSync("git", ["ls-files", "*.py", "*.pyi", ":!tests"], { cwd: root, encoding: "utf8" });
  runAll([
    ["npm", "exec", "--", "biome", "ci", "--error-on-warnings"],
    ["npm", "exec", "--", "tsc"],
    ["ruff", "format", "--check"],
    ["ruff", "check"],
    ["mypy", ...python.trim().split("\n")],
  ]);
}

if (only !== "others") {
  const generator = "--manifest-path=scripts/bindgen/Cargo.toml";
  runAll([
    ["cargo", "fmt", "--check", "--all"],
    ["cargo", "fmt", "--check", generator],
    ["cargo", "clippy", "--locked", "--workspace", "--all-targets", "--", "-Dwarnings"],
    ["cargo", "clippy", "--locked", "--lib", "--target", WASM, "--", "-Dwarnings"],
    ["cargo", "clippy", "--locked", "--release", generator, "--target-dir=target/bindgen", "--", "-Dwarnings"],
  ]);
}
