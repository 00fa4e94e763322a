// Compiles the Rust core to WebAssembly and writes its bindings to www/engine.
import { spawn } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { constants, setPriority } from "node:os";
import { join } from "node:path";
import { cargoTarget, root, run, WASM } from "./setup.js";

export const engineFolder = join(root, "www/engine");
export const engineFile = join(engineFolder, "driftloupe_bg.wasm");

/** `release` rebuilds in seconds in place of minutes, and gives a larger file. */
export const profile = process.env.ENGINE_PROFILE ?? "engine";

const generatorTarget = join(cargoTarget, "bindgen");
const generator = [
  "--release",
  "--locked",
  "--manifest-path=scripts/bindgen/Cargo.toml",
  "--target-dir",
  generatorTarget,
];

/** The engine's last step leaves a core idle for minutes. If this fails, the generator's run says why. */
function buildGeneratorMeanwhile() {
  const child = spawn("cargo", ["build", ...generator], { cwd: root, stdio: "ignore" });
  child.on("error", () => undefined).unref();
  if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_LOW);
}

export function buildEngine() {
  if (!existsSync(generatorTarget)) buildGeneratorMeanwhile();
  run(
    "cargo",
    ["build", "--profile", profile, "--locked", "--lib", "--target", WASM],
    "Could not compile the engine. Cargo's message above says why.",
  );
  const compiled = join(cargoTarget, WASM, profile, "driftloupe.wasm");
  if (existsSync(engineFile) && statSync(engineFile).mtimeMs > statSync(compiled).mtimeMs) return;
  run(
    "cargo",
    ["run", ...generator, "--", compiled, engineFolder],
    "Could not build or run the bindings generator in scripts/bindgen. Cargo's message above says why.",
  );
}
