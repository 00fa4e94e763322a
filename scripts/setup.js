// Installs what the build lacks, or says what to install. It imports no package, since it may have to install them.
import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const cargoTarget = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
export const WASM = "wasm32-unknown-unknown";

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(`\n${message}`);
  process.exit(1);
}

/**
 * Runs a command in the project's root, and ends this process with `failure` if it does not succeed.
 * @param {string} command
 * @param {string[]} args
 * @param {string} failure
 */
export function run(command, args, failure) {
  // npm is a batch file on Windows, which only a shell can start.
  const shell = command === "npm" && process.platform === "win32";
  // Output goes to standard error, since `npm pack --json` owns standard output while it builds.
  const { status } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2], shell });
  if (status !== 0) fail(failure);
}

function installPackages() {
  const installed = join(root, "node_modules/.package-lock.json");
  const lock = join(root, "package-lock.json");
  if (existsSync(installed) && statSync(installed).mtimeMs >= statSync(lock).mtimeMs) return;
  run(
    "npm",
    ["install", "--include=dev", "--ignore-scripts", "--no-save"],
    "Could not install the npm packages. Check the network and npm's registry setting, then try again.",
  );
}

function installWasmTarget() {
  const query = ["--print", "target-libdir", "--target", WASM];
  const rustc = spawnSync("rustc", query, { cwd: root, encoding: "utf8" });
  if (rustc.status !== 0) fail("Could not run rustc. Install Rust from https://rustup.rs, then try again.");
  if (existsSync(rustc.stdout.trim())) return;
  run(
    "rustup",
    ["target", "add", WASM],
    `Could not install Rust's ${WASM} target with rustup. Install it the way you installed Rust ` +
      `(conda-forge calls it rust-std-${WASM}), then try again.`,
  );
}

export function setUp() {
  if (Number.parseInt(process.versions.node, 10) < 26) {
    fail(`Node ${process.versions.node} is too old for the build. Install Node 26 or later.`);
  }
  installPackages();
  installWasmTarget();
}

if (import.meta.main) setUp();
