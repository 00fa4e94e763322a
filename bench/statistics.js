// Times a check's statistics in Chromium, on one worker, beside the inference that they follow.
// Usage, after `npm run build`: node bench/statistics.js MODEL.onnx FOLDER, with 400 images under the folder.
import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

// Imported by a computed name, which keeps the tests' untyped helpers from the type checker.
const { dist, launch, open, serve } = await import(`${"../tests/web/support/browser.js"}`);

const [model = "", folder = ""] = process.argv.slice(2).map((path) => resolve(path));
const images = readdirSync(folder, { recursive: true, encoding: "utf8" })
  .filter((name) => statSync(join(folder, name)).isFile())
  .map((name) => `/data/${name}`);

/**
 * Runs in the page. Gives the seconds that a check spends observing, and on its statistics.
 * A side is a list of URLs, or a number of random 28×28 images.
 * @param {{ model: string, sides: (string[] | number)[], options: object }} job
 */
async function timed({ model, sides, options }) {
  const { check } = await import(`${"/index.js"}`);
  const [reference, target] = sides.map((side) => {
    if (typeof side !== "number") return side;
    const header = `{'descr': '<f4', 'fortran_order': False, 'shape': (${side}, 1, 28, 28)}`.padEnd(117);
    const values = Float32Array.from({ length: side * 784 }, Math.random);
    return new File([Uint8Array.of(0x93), `NUMPY\x01\x00\x76\x00${header}\n`, values], "random.npy");
  });
  /** @type {Record<string, number>} */
  const began = {};
  const onProgress = (/** @type {{ stage: string }} */ { stage }) => (began[stage] ??= performance.now());
  await check({ model, reference, target, workers: 1, onProgress, ...options });
  const { target: observing = Number.NaN, analysis = Number.NaN } = began;
  return [(analysis - observing) / 1000, (performance.now() - analysis) / 1000];
}

const server = await serve({ "/model/": dirname(model), "/data/": folder, "/": dist });
const browser = await launch();
const page = await open(browser, server.url);

const halves = [0, 1].map((half) => images.filter((_, place) => place % 2 === half).slice(0, 200));
for (const attributions of [true, false]) {
  const job = { model: `/model/${basename(model)}`, sides: halves, options: { attributions } };
  const [observing, statistics] = await page.evaluate(timed, job);
  console.log(
    `attributions ${attributions}: ${observing.toFixed(1)} s observing, ${statistics.toFixed(2)} s statistics`,
  );
}

// No call runs one test alone, so its time is what it adds to a check, at the best of three.
const best = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
for (let round = 0; round < 6; round++) {
  const options = { attributions: false, permutations: 1000, tests: round % 2 ? ["mmd:pixels"] : [] };
  const [, statistics] = await page.evaluate(timed, { model: "/samples/shoes.onnx", sides: [1000, 1000], options });
  best[round % 2] = Math.min(best[round % 2] ?? statistics, statistics);
}
const [without = 0, withTest = 0] = best;
console.log(
  `1,000 + 1,000: ${without.toFixed(2)} s statistics; MMD on 784 pixels adds ${(withTest - without).toFixed(2)} s`,
);

await browser.close();
server.close();
