// A Python environment for the tests and the linters, in the target folder. `npm start` needs none.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { cargoTarget, root, run } from "./setup.js";

const environment = join(cargoTarget, "python");
const windows = process.platform === "win32";
const pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"];

/** Installs .ci/requirements.txt unless that is done, and puts the environment first on PATH. */
export function setUpPython() {
  const [requirements, installed] = [join(root, ".ci/requirements.txt"), join(environment, "requirements.txt")];
  const wanted = readFileSync(requirements, "utf8");
  const current = existsSync(installed) && readFileSync(installed, "utf8") === wanted;
  if (!current) run(windows ? "python" : "python3", ["-m", "venv", environment], "Install Python 3.11 or later.");
  process.env.PATH = join(environment, windows ? "Scripts" : "bin") + delimiter + process.env.PATH;
  if (current) return;
  run("python", [...pip, "--requirement", requirements], "Could not install the Python tools.");
  writeFileSync(installed, wanted);
}

/** Builds the wheel and installs it there, so that the tests get what a user would. */
export function installPackage() {
  setUpPython();
  const wheels = join(cargoTarget, "wheels");
  rmSync(wheels, { recursive: true, force: true });
  run("maturin", ["build", "--release", "--out", wheels], "Could not build the wheel.");
  const built = readdirSync(wheels).map((name) => join(wheels, name));
  run("python", [...pip, "--force-reinstall", "--no-index", ...built], "Could not install the wheel.");
}

if (import.meta.main) setUpPython();
