// Every job in WebAssembly against the native program, with options that are not the defaults.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { attribute, check, merge, profile, rank, stress, timeline } from "../../dist/node.js";
import { sample, serve } from "./support/browser.js";
import { scratch, written } from "./support/files.js";
import { complaint, native } from "./support/native.js";

const [model, winter] = ["fashion.onnx", "winter.onnx"].map(sample);
const [reference, clean, dusty, weeks] = ["reference", "clean", "dusty-lens", "weeks"].map((name) =>
  sample(`${name}.zip`),
);

/** Options as the command line spells them. */
function flags(options) {
  const kebab = (name) => name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
  return Object.entries(options).flatMap(([name, value]) => [`--${kebab(name)}`, `${value}`]);
}

/** Equal in every field, but for rounding. That can move a few of the shuffles, and so a last digit. */
function assertAlike(ours, theirs, path = "result") {
  if (typeof theirs === "number") {
    const slack = path.includes(".permutations.counts.") ? 5 : 0.011 * Math.max(1, Math.abs(theirs));
    assert.ok(Math.abs(ours - theirs) <= slack, `${path}: ${ours} against ${theirs}`);
  } else if (typeof theirs === "string") {
    // `shown` only rounds what is compared elsewhere.
    const rounded = path.includes(".shown.") ? /[\d.]+/g : /\d+\.\d+/g;
    assert.equal(ours.replace(rounded, "#"), theirs.replace(rounded, "#"), path);
  } else if (theirs && typeof theirs === "object") {
    assert.deepEqual(Object.keys(ours).sort(), Object.keys(theirs).sort(), path);
    for (const key of Object.keys(theirs)) assertAlike(ours[key], theirs[key], `${path}.${key}`);
  } else {
    assert.equal(ours, theirs, path);
  }
}

test("check", async () => {
  const options = { alpha: 0.0005, seed: 3, subset: 60, svd: 0.9, batchSize: 16, of: "logit" };
  const recipe = { mean: [0.3], std: [0.4] };
  assertAlike(
    await check({ model, target: dusty, reference, recipe, ...options }),
    native("check", model, dusty, "-r", reference, ...flags({ ...options, ...recipe }), "--json"),
  );
});

test("profile and merge, each read by the other side", async () => {
  const folder = scratch();
  const [first, second, both] = ["first", "second", "both"].map((name) => join(folder, `${name}.profile`));
  const options = { seed: 5, subset: 120 };
  const ours = await Promise.all(
    [reference, clean].map((data) => profile({ model, data, withAttributions: true, ...options })),
  );
  native("profile", model, reference, "-o", first, "--with-attributions", ...flags(options));
  native("profile", model, clean, "-o", second, "--with-attributions", ...flags(options));
  native("merge", first, second, "-o", both);
  const theirs = { name: both, data: readFileSync(both) };
  written([{ name: "both.profile", data: await merge({ profiles: ours }) }], folder);
  assertAlike(
    await check({ model, target: dusty, reference: theirs, ...options }),
    native("check", model, dusty, "-r", both, ...flags(options), "--json"),
  );
});

test("attribute", async () => {
  const [output, options] = [join(scratch(), "rows.npy"), { of: "logit", smoothgrad: 2 }];
  const { samples } = await attribute({ model, data: clean, ...options });
  const values = Float32Array.from(samples.flatMap((row) => [...row.values]));
  native("attribute", model, clean, "-o", output, ...flags(options));
  const theirs = new Float32Array(Uint8Array.from(readFileSync(output).subarray(-values.byteLength)).buffer);
  const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
  assert.equal(values.length, 100 * 28 * 28);
  assert.ok(dot(values, theirs) > 0.9999 * Math.max(dot(values, values), dot(theirs, theirs)));
});

test("stress", async () => {
  const options = { alpha: 0.0005, steps: 2, share: 0.5, samples: 30, seed: 2 };
  assertAlike(
    await stress({ model, data: clean, reference, shifts: ["noise", "cutout"], ...options }),
    native(
      "stress",
      model,
      clean,
      "-r",
      reference,
      "--shift",
      "noise",
      "--shift",
      "cutout",
      ...flags(options),
      "--json",
    ),
  );
});

test("rank", async () => {
  const [options, recipe] = [{ subset: 40, seed: 4 }, { scaling: "signed" }];
  assertAlike(
    await rank({ models: [model, winter], target: dusty, recipe, ...options }),
    native("rank", dusty, model, winter, ...flags({ ...options, ...recipe }), "--json"),
  );
});

test("timeline", async () => {
  const options = { alpha: 0.0005, by: "name", window: 60, seed: 1 };
  assertAlike(
    await timeline({ model, data: weeks, candidates: [winter], ...options }),
    native("timeline", model, weeks, "--candidate", winter, ...flags(options), "--json"),
  );
});

test("both refuse the same options in the same words", async () => {
  for (const options of [{ alpha: 2 }, { alpha: 0.0005, permutations: 99 }, { subset: 1 }]) {
    const { cause } = await check({ model, target: dusty, reference, ...options }).then(assert.fail, (error) => error);
    const refusal = complaint("check", model, dusty, "-r", reference, ...flags(options));
    assert.ok(refusal.replace(/\s+/g, " ").includes(cause), `${cause} is not in ${refusal}`);
  }
});

test("a model by URL finds its labels.txt", async (t) => {
  const labels = Array.from({ length: 10 }, (_, i) => `kind ${i}`).join("\n");
  const folder = written([
    { name: "model.onnx", data: readFileSync(model) },
    { name: "labels.txt", data: labels },
  ]);
  const server = await serve({ "/": folder });
  t.after(server.close);
  const { samples } = await check({ model: `${server.url}/model.onnx`, target: dusty, reference, subset: 20 });
  assert.match(samples[0].prediction, /^kind \d$/);
});
