// Compiles the Rust core to WebAssembly and writes its bindings to www/engine.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { cargoTarget, root, run, WASM } from "./setup.js";

export const engineFolder = join(root, "www/engine");
export const engineFile = join(engineFolder, "driftloupe_bg.wasm");

/** `release` rebuilds in seconds in place of minutes, and gives a larger file. */
export const profile = process.env.ENGINE_PROFILE ?? "engine";

export function buildEngine() {
  run(
    "cargo",
    ["build", "--profile", profile, "--locked", "--lib", "--target", WASM],
    "Could not compile the engine. Cargo's message above says why.",
  );
  const compiled = join(cargoTarget, WASM, profile, "driftloupe.wasm");
  if (existsSync(engineFile) && statSync(engineFile).mtimeMs > statSync(compiled).mtimeMs) return;
  const generator = ["--manifest-path", "scripts/bindgen/Cargo.toml", "--target-dir", join(cargoTarget, "bindgen")];
  run(
    "cargo",
    ["run", "--release", "--locked", ...generator, "--", compiled, engineFolder],
    "Could not build or run the bindings generator in scripts/bindgen. Cargo's message above says why.",
  );
}
