// A worker that does driftloupe's job with onnxruntime-web. It answers each message in turn.
const LIBRARY = "/ort/ort.wasm.min.mjs";
const MEAN = [0.485, 0.456, 0.406];
const DEVIATION = [0.229, 0.224, 0.225];

/** @type {any} */
let ort;
/** @type {any} */
let session;
/** @type {Float64Array[]} */
const sums = [];

/** @param {Blob} file */
async function decode(file) {
  const [bitmap, size] = [await createImageBitmap(file), 224];
  const side = Math.min(bitmap.width, bitmap.height) * 0.95;
  const context = new OffscreenCanvas(size, size).getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("No canvas");
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, (bitmap.width - side) / 2, (bitmap.height - side) / 2, side, side, 0, 0, size, size);
  bitmap.close();
  const pixels = context.getImageData(0, 0, size, size).data;
  const values = new Float32Array(3 * size * size);
  for (let channel = 0; channel < 3; channel++) {
    const [mean = 0, deviation = 1] = [MEAN[channel], DEVIATION[channel]];
    for (let at = 0; at < size * size; at++) {
      values[channel * size * size + at] = ((pixels[4 * at + channel] ?? 0) / 255 - mean) / deviation;
    }
  }
  return { values, shape: [1, 3, size, size] };
}

/** @param {Blob | { values: Float32Array | BigInt64Array, shape: number[] }} sample */
async function observe(sample) {
  const { values, shape } = sample instanceof Blob ? await decode(sample) : sample;
  /** @type {Record<string, unknown>} */
  const feeds = {};
  for (const name of session.inputNames) {
    const filler = name === "attention_mask" ? 1n : 0n;
    const isSample = name === session.inputNames[0];
    feeds[name] = new ort.Tensor(isSample ? values : new BigInt64Array(values.length).fill(filler), shape);
  }
  const outputs = Object.values(await session.run(feeds));
  // Those after the first are moments, which the job pools.
  for (const [index, { data }] of outputs.slice(1).entries()) {
    sums[index] ??= new Float64Array(data.length);
    const sum = sums[index];
    for (let at = 0; at < data.length; at++) sum[at] += data[at];
  }
}

self.onmessage = async ({ data: { graph, threads, sample } }) => {
  try {
    if (graph) {
      ort = await import(LIBRARY);
      ort.env.wasm.numThreads = threads;
      session = await ort.InferenceSession.create(await graph.arrayBuffer(), { graphOptimizationLevel: "all" });
    } else {
      await observe(sample);
    }
    self.postMessage(null);
  } catch (error) {
    self.postMessage(String(error));
  }
};
