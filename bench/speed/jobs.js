// Seconds for every job through every interface, from the start of the process or the drop to the result.
// Usage, after `npm test` and `npm run bench -- mobilenetv3`: node bench/speed/jobs.js [MODEL_FOLDER] [NAME ...]
// The large inputs are the photos beside that folder, and a made-up table.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempDisposableSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { cargoTarget, root } from "../../scripts/setup.js";

// Imported by a computed name, which keeps the tests' untyped helpers from the type checker.
const { after, button, drop, launch, open, sample, serve } = await import(`${"../../tests/web/support/browser.js"}`);

/**
 * @typedef {object} Task
 * @property {"check" | "profile" | "attribute" | "repair" | "stress" | "rank" | "timeline"} job
 * @property {string[]} models
 * @property {string} data
 * @property {string} [reference]
 */

const [folder = join(cargoTarget, "speed/mobilenetv3"), ...names] = process.argv.slice(2);
using scratch = mkdtempDisposableSync(join(tmpdir(), "driftloupe-"));

/** @param {string} name @param {number} rows */
function table(name, rows) {
  const row = () => Array.from({ length: 12 }, () => Math.random().toFixed(4)).join();
  writeFileSync(
    join(scratch.path, name),
    [[..."abcdefghijkl"].join(), ...Array.from({ length: rows }, row)].join("\n"),
  );
  return join(scratch.path, name);
}

/**
 * @param {string} size
 * @param {{ model: string, other: string, target: string, reference: string, few: string, rows: number }} inputs
 * @returns {[string, Task][]}
 */
function tasks(size, { model, other, target: data, reference, few, rows }) {
  const models = [model];
  /** @type {Record<string, Task>} */
  const all = {
    check: { job: "check", models, data, reference },
    "no-model": { job: "check", models: [], data, reference },
    table: { job: "check", models: [], data: table(`${size}-a.csv`, rows), reference: table(`${size}-b.csv`, rows) },
    profile: { job: "profile", models, data: reference },
    attribute: { job: "attribute", models, data },
    repair: { job: "repair", models, data, reference },
    stress: { job: "stress", models, data: few },
    rank: { job: "rank", models: [model, other], data },
    timeline: { job: "timeline", models, data, reference },
  };
  return Object.entries(all).map(([name, task]) => [`${name}-${size}`, task]);
}

const [photos, few, other] = [resolve(folder, ".."), join(scratch.path, "few"), join(scratch.path, "other")];
for (const file of readdirSync(join(photos, "photos")).slice(0, 20)) {
  cpSync(join(photos, "photos", file), join(few, file));
}
cpSync(join(folder, "model.onnx"), join(other, "other.onnx"));
cpSync(join(folder, "config.json"), join(other, "config.json"));
const TASKS = [
  ...tasks("small", {
    model: sample("fashion.onnx"),
    other: sample("winter.onnx"),
    target: sample("dusty-lens.zip"),
    reference: sample("reference.zip"),
    few: sample("clean.zip"),
    rows: 500,
  }),
  ...tasks("large", {
    model: resolve(folder, "model.onnx"),
    other: join(other, "other.onnx"),
    target: join(photos, "dark"),
    reference: join(photos, "others"),
    few,
    rows: 100_000,
  }),
];

/** @param {string} command @param {string[]} args */
function timed(command, args) {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(command, args, { cwd: root, encoding: "utf8" });
  // Drift and a declined repair have an exit code, and print their result.
  if (status !== 0 && !stdout) throw new Error(`${command} failed: ${stderr}`);
  return performance.now() - started;
}

/** The arguments of the JavaScript and Python functions, as JSON. @param {Task} task */
function request({ job, models, data, reference }) {
  const side = ["check", "repair", "rank"].includes(job) ? "target" : "data";
  return JSON.stringify({ ...(job === "rank" ? { models } : { model: models[0] }), [side]: data, reference });
}

const server = await serve();
/** @type {Record<string, string>} */
const TABS = { stress: "Stress test", rank: "Ranking", timeline: "Timeline" };

/** @type {Record<string, (task: Task) => number | Promise<number | undefined>>} */
const INTERFACES = {
  "Command line": ({ job, models, data, reference }) =>
    timed(join(cargoTarget, "release/driftloupe"), [
      job,
      ...(job === "rank" ? [data, ...models] : [...models, data]),
      ...(reference ? ["-r", reference] : []),
      ...(["profile", "attribute", "repair"].includes(job) ? ["-o", join(scratch.path, `${job}.npy`)] : []),
    ]),
  Python: (task) =>
    timed(join(cargoTarget, "python/bin/python"), [
      "-c",
      `import driftloupe; driftloupe.${task.job}(**${request(task)})`,
    ]),
  Node: (task) =>
    timed(process.execPath, ["-e", `import("./dist/node.js").then((it) => it.${task.job}(${request(task)}))`]),
  async Page({ job, models, data, reference }) {
    if (job === "profile" || job === "attribute") return undefined;
    await using browser = await launch();
    const page = await open(browser, server.url);
    // The job starts with the last of these drops.
    await drop(page, ".drop", models[0] ? [...models, resolve(models[0], "../config.json")] : [data]);
    if (models[0] && reference) await drop(page, "[data-slot=reference]", [reference]);
    await page.waitForTimeout(1000);
    const [started, tab] = [performance.now(), TABS[job]];
    await after(page, tab ? job : "report", async () => {
      await drop(page, `[data-slot=${models[0] ? "target" : "reference"}]`, [models[0] ? data : reference]);
      if (tab) await page.getByRole("tab", { name: tab }).click();
    });
    if (job === "repair") {
      // The page offers it only where the drift does harm.
      const repair = button(page, "Repair the model");
      if ((await repair.count()) === 0) return undefined;
      await after(page, job, () => repair.click());
    }
    return performance.now() - started;
  },
};

console.log(`| Job | ${Object.keys(INTERFACES).join(" | ")} |`);
for (const [name, task] of TASKS.filter(([name]) => names.length === 0 || names.includes(name))) {
  const cells = [name];
  for (const time of Object.values(INTERFACES)) {
    const taken = await time(task);
    cells.push(taken === undefined ? "" : (taken / 1000).toFixed(1));
  }
  console.log(`| ${cells.join(" | ")} |`);
}
server.close();
