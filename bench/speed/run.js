// `npm run bench -- [JOB ...]`: driftloupe beside onnxruntime-web at its best, in turns, in one Chromium.
import "../../scripts/build.js";
import { existsSync, readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { cargoTarget, root, run } from "../../scripts/setup.js";

// The tests' support code has no type annotations, so it is kept out of the compiler's sight.
const SUPPORT = "../../tests/web/support/browser.js";
const { launch, serve, dist } = await import(SUPPORT);

const SCORES = ["scores-pool.rival", "scores-reduce.rival"];
const scores = (/** @type {string} */ model) => [model, { model, graphs: SCORES }];
/** From files, against the rival's bare forward pass. */
const deployed = (/** @type {string} */ model) => [
  `files-${model}`,
  {
    model,
    graphs: ["model.onnx"],
    data: model.startsWith("minilm") ? "texts.txt" : "photos",
    options: { attributions: false },
  },
];
const DEPLOYED = ["resnet18", "mobilenetv2", "yolov8n", "dinov2", "minilm", "minilm-int8", "resnet18-int8"];
const DEPLOYED_UNTUNED = ["yolo11n", "deit_tiny", "convnext_atto", "resnet50-int8"];
const UNTUNED = [
  "resnext50",
  "regnety_008",
  "densenet121",
  "inception_v3-299",
  "unet-256",
  "resnet18-32",
  "mobilenetv2-384",
];

/** @type {Record<string, { model: string, graphs: string[], options?: object, data?: string, referenced?: boolean, whole?: boolean }>} */
const JOBS = {
  ...Object.fromEntries([...DEPLOYED, ...DEPLOYED_UNTUNED].map(deployed)),
  ...Object.fromEntries(["resnet18", "resnet50", "mobilenetv2", "mobilenetv3", "efficientnet_b0"].map(scores)),
  attributions: {
    model: "resnet18",
    graphs: ["attributions.rival"],
    referenced: true,
    options: { tests: ["mmd:attribution"] },
  },
  svd: { model: "resnet18", graphs: [], options: { svd: 0.75 } },
  whole: { model: "resnet18", graphs: ["scores-pool.rival"], data: "photos", whole: true },
  distilbert: { model: "distilbert", graphs: ["model.onnx"], data: "texts.txt", options: { attributions: false } },
  ...Object.fromEntries(UNTUNED.map(scores)),
};

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    folder: { type: "string", default: join(cargoTarget, "speed") },
    rounds: { type: "string", default: "3" },
    cores: { type: "string", multiple: true, default: [...new Set(["1", String(availableParallelism())])] },
  },
});

const here = join(root, "bench/speed");
const library = join(here, "node_modules/onnxruntime-web/dist");
if (!existsSync(library))
  run("npm", ["install", "--prefix", here, "--no-package-lock"], "Could not install onnxruntime-web.");

// The rival's threads need these headers. driftloupe does not.
const isolated = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };
const routes = { "/dist/": dist, "/ort/": library, "/bench/": here, "/data/": flags.folder };
const [server, browser] = [await serve(routes, isolated), await launch()];
const page = await browser.newPage();
await page.goto(`${server.url}/bench/package.json`);

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

console.log(`${cpus()[0]?.model}, Chromium ${browser.version()}. Milliseconds a sample; for "whole", in all.\n`);
console.log("| Job | Cores | driftloupe | onnxruntime-web | Lead |\n| --- | --- | --- | --- | --- |");
for (const name of positionals.length > 0 ? positionals : Object.keys(JOBS)) {
  const job = JOBS[name];
  if (!job) throw new Error(`There is no job ${name}. The jobs are ${Object.keys(JOBS).join(", ")}.`);
  if (!existsSync(join(flags.folder, job.model, "model.onnx"))) {
    const python = process.env.PYTHON ?? "python3";
    run(
      python,
      [join(here, "prepare.py"), flags.folder, job.model],
      "Could not prepare the model. See bench/speed/prepare.py for what it needs.",
    );
  }
  const url = (/** @type {string} */ file) => `/data/${job.model}/${file}`;
  const photos =
    job.data === "photos" ? readdirSync(join(flags.folder, "photos")).map((file) => `/data/photos/${file}`) : undefined;
  const model = readdirSync(join(flags.folder, job.model))
    .filter((file) => /\.(onnx|json)$/.test(file))
    .map(url);
  for (const cores of flags.cores.map(Number)) {
    const ours = {
      model,
      data: photos ?? [url(job.data ?? "tensors.npy")],
      workers: cores,
      options: job.options,
      referenced: job.referenced,
      whole: job.whole,
    };
    const rivals = job.graphs.flatMap((graph) =>
      [...new Set([1, cores])].map((threads) => ({
        model: [url(graph)],
        data: (job.whole && photos) || [url("tensors.npy")],
        threads,
        workers: cores / threads,
      })),
    );
    const trials = [ours, ...rivals].map((trial) => ({ trial, times: /** @type {number[]} */ ([]) }));
    for (let round = 0; round < Number(flags.rounds); round++) {
      for (const { trial, times } of trials) {
        times.push(await page.evaluate(`import("/bench/page.js").then(({ time }) => time(${JSON.stringify(trial)}))`));
      }
    }
    const [own = 0, ...others] = trials.map(({ times }) => median(times));
    const best = Math.min(...others);
    const versus = others.length > 0 ? `${best.toFixed(1)} | ${(best / own).toFixed(2)}×` : " | ";
    console.log(`| ${name} | ${cores} | ${own.toFixed(1)} | ${versus} |`);
  }
}
await browser.close();
server.close();
