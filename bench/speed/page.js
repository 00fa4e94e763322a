// Runs in the browser: one timing of driftloupe or of the rival. Files are fetched before the clock starts.
const LIBRARY = "/dist/index.js";

/**
 * @typedef {object} Trial
 * @property {string[]} model The model's files, or the rival's graph.
 * @property {string[]} data JPEG files, or one file of tensors or texts.
 * @property {boolean} [whole] The job is timed from start to end, and not for each sample.
 * @property {number} workers
 * @property {number} [threads] Given for the rival alone.
 * @property {object} [options]
 * @property {boolean} [referenced] With a reference, attributions are computed too.
 */

/** How long samples are timed for, once the first have warmed the code up. */
const WARM_MS = 500;
const TIMED_MS = 1200;

/** @param {string} url */
async function file(url) {
  return new File([await (await fetch(url)).blob()], url.replace(/.*\//, ""));
}

/** Gives the milliseconds a sample once it has been told of enough progress. */
function stopwatch() {
  /** @type {{ at: number, done: number }[]} */
  const marks = [];
  return (/** @type {number} */ done) => {
    const at = performance.now();
    if (done > 0 && done !== marks.at(-1)?.done) marks.push({ at, done });
    const first = marks.find((mark) => mark.at >= (marks[0]?.at ?? 0) + WARM_MS);
    const last = marks.at(-1);
    if (!first || !last || last.at - first.at < TIMED_MS || last.done - first.done < 8) return undefined;
    return (last.at - first.at) / (last.done - first.done);
  };
}

/**
 * @param {File[]} model
 * @param {File[]} data
 * @param {Trial} trial
 */
async function ours(model, data, { workers, options, referenced, whole }) {
  const { check } = await import(LIBRARY);
  if (whole) return void (await check({ model, target: data, workers, ...options }));
  // Copies of the file stand for a long job, which is cancelled once it has been timed.
  const target = Array.from({ length: 400 }, (_, copy) => {
    const source = data.slice(copy % data.length).slice(0, 1);
    return new File(source, `${copy}-${source[0]?.name}`);
  });
  const [timed, controller] = [stopwatch(), new AbortController()];
  const onProgress = (/** @type {{ done: number }} */ { done }) => {
    const each = timed(done);
    if (each) controller.abort(each);
  };
  const { signal } = controller;
  return check({
    model,
    target,
    reference: referenced ? data : undefined,
    workers,
    signal,
    onProgress,
    ...options,
  }).then(
    () => Promise.reject(new Error("The job ended before it was timed")),
    (/** @type {unknown} */ error) => (signal.aborted ? signal.reason : Promise.reject(error)),
  );
}

/** @param {File} npy */
async function rows(npy) {
  const bytes = await npy.arrayBuffer();
  const start = 10 + new DataView(bytes).getUint16(8, true);
  const header = new TextDecoder().decode(bytes.slice(10, start));
  const [count = 0, ...shape] = (header.match(/\((.*)\)/)?.[1] ?? "").split(",").map(Number);
  const all = header.includes("<i8") ? new BigInt64Array(bytes, start) : new Float32Array(bytes, start);
  const size = all.length / count;
  return Array.from({ length: count }, (_, row) => ({
    values: all.slice(row * size, (row + 1) * size),
    shape: [1, ...shape],
  }));
}

/**
 * @param {File[]} model
 * @param {File[]} data
 * @param {Trial} trial
 */
async function rival([graph], data, { workers, threads }) {
  const samples = data.length === 1 && data[0] ? await rows(data[0]) : data;
  const timed = stopwatch();
  let [next, done] = [0, 0];
  /** @type {number | undefined} */
  let each;
  const work = async () => {
    const worker = new Worker("/bench/rival.js", { type: "module" });
    const ask = (/** @type {object} */ message) =>
      new Promise((resolve, reject) => {
        worker.onmessage = ({ data: error }) => (error ? reject(new Error(error)) : resolve(undefined));
        worker.postMessage(message);
      });
    await ask({ graph, threads });
    while (samples === data ? next < samples.length : !each) {
      await ask({ sample: samples[next++ % samples.length] });
      if (samples !== data) each ??= timed(++done);
    }
    worker.terminate();
  };
  await Promise.all(Array.from({ length: workers }, work));
  return each;
}

/**
 * Milliseconds a sample or, for the whole job, in all.
 * @param {Trial} trial
 * @returns {Promise<number>}
 */
export async function time(trial) {
  const [model, data] = [await Promise.all(trial.model.map(file)), await Promise.all(trial.data.map(file))];
  const start = performance.now();
  return (await (trial.threads ? rival : ours)(model, data, trial)) ?? performance.now() - start;
}
