// Whole models in WebAssembly against PyTorch's answers. DRIFTLOUPE_CASES names another folder of cases.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { attribute, check } from "../../dist/node.js";
import { root } from "./support/browser.js";

const cases = process.env.DRIFTLOUPE_CASES ?? join(root, "tests/fixtures/models");

function floats(path) {
  const bytes = new Uint8Array(readFileSync(path)).buffer;
  return new Float32Array(bytes, 10 + new DataView(bytes).getUint16(8, true));
}

const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);

for (const name of readdirSync(cases).filter((name) => existsSync(join(cases, name, "expected.json")))) {
  test(name, async (context) => {
    const path = (file) => join(cases, name, file);
    const expected = JSON.parse(readFileSync(path("expected.json"), "utf8"));
    const texts = existsSync(path("texts.json")) && JSON.parse(readFileSync(path("texts.json"), "utf8"));
    const lines = texts && new TextEncoder().encode(texts.map(({ text }) => JSON.stringify({ text })).join("\n"));
    const [model, data] = [path("model.onnx"), texts ? { name: "texts.jsonl", data: lines } : path("input.npy")];
    if (expected.error) {
      const named = ({ message }) => expected.error.message_contains_one_of.some((word) => message.includes(word));
      return assert.rejects(check({ model, target: { name: "x.png", data: new Uint8Array(1) } }), named);
    }
    // A quantised model is held to the float model's answers only loosely.
    const rough = "DequantizeLinear" in (expected.operators ?? {});
    let worst = 0;
    for (const view of Object.keys(expected.scores)) {
      const svd = view === "plain" ? undefined : Number(view.replace("keep_", ""));
      const { layers } = await check({ model, target: data, svd, task: "classes", workers: 1 });
      for (const { name, scores } of expected.layers.filter(({ scores }) => scores[view])) {
        const found = layers.find((layer) => layer.name === name);
        for (const kind of ["cosine", "wasserstein"]) {
          worst = Math.max(worst, Math.abs(found[kind] / scores[view][kind] - 1));
        }
      }
    }
    assert.ok(worst < (rough ? 0.4 : 1e-3), `scores are off by ${worst}`);

    const { samples, skipped } = await attribute({ model, data, of: "logit", task: "classes", workers: 1 });
    assert.deepEqual(skipped, []);
    const products = floats(path("gradient_x_input.npy"));
    const similarities = samples.map(({ values }, at) => {
      const product = products.subarray((at * products.length) / samples.length).subarray(0, values.length);
      return dot(values, product) / Math.sqrt(dot(values, values) * dot(product, product));
    });
    context.diagnostic(`scores within ${worst.toExponential(1)}, similarity ${Math.min(...similarities).toFixed(5)}`);
    assert.ok(rough || Math.min(...similarities) > 0.999, `attributions have similarities ${similarities}`);
  });
}
