// The JavaScript API in Node, on the engine in real WebAssembly.
import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { attribute, check, DriftloupeError, merge, profile, toCsv, toHtml } from "../../dist/node.js";
import { root, sample } from "./support/browser.js";
import { scratch, unzipped, written } from "./support/files.js";
import { native } from "./support/native.js";

const model = sample("fashion.onnx");
const [reference, clean, dusty] = ["reference.zip", "clean.zip", "dusty-lens.zip"].map(sample);

function assertClose(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}

for (const [name, drift] of [
  ["clean.zip", false],
  ["dusty-lens.zip", true],
  ["adversarial.zip", true],
]) {
  test(`${name} gets the same verdict as from the native program`, async () => {
    const ours = await check({ model, target: sample(name), reference, seed: 7 });
    const theirs = native("check", model, sample(name), "--reference", reference, "--seed", "7", "--json");
    assert.equal(ours.verdict.drift, drift);
    for (const key of ["drift", "level", "summary"]) assert.equal(ours.verdict[key], theirs.verdict[key]);
    // Rounding may carry a permutation or two across the observed statistic.
    assertClose(ours.verdict.p_value, theirs.verdict.p_value, 0.0031);
    assertClose(ours.scores.index, theirs.scores.index, 1e-4);
    assert.equal(ours.layers.length, 5);
    for (const [i, { cosine }] of theirs.layers.entries()) assertClose(ours.layers[i].cosine, cosine, 1e-3 * cosine);
  });
}

test("neither the order of the files nor the number of workers changes a report", async () => {
  const target = unzipped("dusty-lens.zip");
  const options = { model, reference, subset: 40, batchSize: 16 };
  assert.deepEqual(
    await check({ ...options, target: target.toReversed(), workers: 3 }),
    await check({ ...options, target, workers: 1 }),
  );
});

test("merged profiles stand for the reference", async () => {
  const files = unzipped("reference.zip");
  const parts = await Promise.all([files.slice(0, 80), files.slice(80)].map((data) => profile({ model, data })));
  const saved = await check({ model, target: dusty, reference: await merge({ profiles: parts }) });
  const direct = await check({ model, target: dusty, reference, attributions: false });
  assert.equal(saved.reference.used, 200);
  assert.deepEqual([saved.layers, saved.verdict.summary], [direct.layers, direct.verdict.summary]);
  assertClose(saved.scores.index, direct.scores.index, 1e-9);
  assert.ok(!Buffer.from(parts[0]).includes("003.png"));
  await assert.rejects(check({ model: sample("winter.onnx"), target: dusty, reference: parts }), /another model/);
});

test("a profile of a table keeps its rows only when asked, and names a moved column either way", async () => {
  const rows = join(root, "tests/fixtures/profiles/rows.onnx");
  const table = (shift) => {
    const lines = Array.from({ length: 200 }, (_, i) =>
      [1, 2, 3, 4].map((column) => Math.sin(column * (i + shift) ** 2) + (column === 2 ? shift / 200 : 0)).join(),
    );
    return { name: "rows.csv", data: Buffer.from(["a,b,c,d", ...lines].join("\n")) };
  };
  for (const withRows of [false, true]) {
    const saved = await profile({ model: rows, data: table(0), withRows });
    assert.equal(Buffer.from(saved).includes('"logits"'), withRows);
    const { causes } = await check({ model: rows, target: table(200), reference: saved });
    assert.deepEqual(
      causes.filter(({ property }) => property === "input").map(({ summary }) => summary.match(/“(.)”/)[1]),
      ["b"],
    );
  }
});

test("a profile of the native program serves in WebAssembly", async () => {
  const path = join(scratch(), "saved");
  native("profile", model, reference, "--with-attributions", "-o", path);
  const { verdict, tests } = await check({ model, target: clean, reference: path });
  assert.equal(verdict.drift, false);
  assert.ok(tests.some(({ name }) => name === "mmd:attribution"));
});

test("attributions equal the native program's, in name order", async () => {
  const path = join(scratch(), "a.npy");
  native("attribute", model, clean, "--of", "logit", "-o", path);
  const file = readFileSync(path);
  const { samples, skipped } = await attribute({ model, data: clean, of: "logit" });
  assert.deepEqual([samples.length, samples[0].shape, skipped], [100, [1, 28, 28], []]);
  const start = file.length - 100 * 784 * 4;
  for (const [i, { values }] of samples.entries()) {
    const theirs = Array.from(values, (_, j) => file.readFloatLE(start + 4 * (784 * i + j)));
    const distance = Math.hypot(...theirs.map((value, j) => value - values[j]));
    assert.ok(distance < 0.02 * Math.hypot(...theirs), `sample ${i}`);
  }
});

test("unreadable files are skipped by name, and the rest go on", async () => {
  const bad = [
    { name: "cut.png", data: unzipped("clean.zip")[0].data.subarray(0, 60) },
    { name: "notes.jpg", data: Buffer.from("no image") },
  ];
  const folder = written([...unzipped("dusty-lens.zip").slice(0, 20), ...bad]);
  symlinkSync(join(folder, "gone"), join(folder, "link.png"));
  symlinkSync(folder, join(folder, "loop"));
  const { target } = await check({ model, target: folder });
  assert.equal(target.used, 20);
  assert.deepEqual(
    target.skipped.map(({ name }) => name.split("/").at(-1)),
    ["cut.png", "link.png", "notes.jpg"],
  );
});

test("bad input is refused with its subject, cause and remedy", async () => {
  const cases = [
    [{ model: "no/such.onnx" }, /no\/such\.onnx: does not exist/],
    [{ model: clean }, /clean\.zip/],
    [{ model: readFileSync(model).subarray(0, 5000) }, /model\.onnx/],
    [{ model: [model, sample("winter.onnx")] }, /another model/],
    [{ target: undefined }, /target: it is missing/],
    [{ target: [] }, /holds no files/],
    [{ svd: 2 }, /svd: 2 is out of range/],
    [{ svd: Number.NaN }, /svd/],
    [{ sdv: 0.5 }, /unknown field `sdv`/],
    [{ tests: ["ks:nothing"] }, /no test has this name/],
    [{ workers: 0 }, /workers/],
  ];
  for (const [change, message] of cases) {
    await assert.rejects(check({ model, target: clean, ...change }), (error) => {
      assert.ok(error instanceof DriftloupeError && error.subject && error.cause && error.remedy, error.stack);
      assert.match(error.message, message);
      return true;
    });
  }
});

test("a companion that links out of the model's folder is not read", async () => {
  const folder = written([{ name: "model.onnx", data: readFileSync(model) }]);
  symlinkSync(sample("config.json"), join(folder, "config.json"));
  await assert.rejects(check({ model: join(folder, "model.onnx"), target: clean }), /out of the model's folder/);
});

test("progress counts every sample, and a signal cancels", async () => {
  const seen = [];
  await check({ model, target: clean, reference, onProgress: (progress) => seen.push(progress) });
  // The second opinion on the accuracy has a count of its own.
  const steps = seen.filter(({ stage }) => stage !== "statistics");
  assert.deepEqual([...new Set(steps.map(({ stage }) => stage))], ["loading", "target", "reference", "analysis"]);
  assert.deepEqual([steps.at(-2).done, steps.at(-2).total], [300, 300]);

  const controller = new AbortController();
  const onProgress = ({ done }) => done > 0 && controller.abort(new Error("enough"));
  await assert.rejects(check({ model, target: clean, signal: controller.signal, onProgress }), /enough/);
  await assert.rejects(check({ model, target: clean, signal: AbortSignal.abort() }), { name: "AbortError" });
});

test("a report exports as HTML and CSV", async () => {
  const report = await check({ model, target: dusty, svd: 0.5 });
  assert.equal(report.scores.keep, 0.5);
  for (const text of [await toHtml(report), await toCsv(report)]) assert.ok(text.includes("stage1.bn1"));
});

test("misspelt and missing arguments are refused as options are", async () => {
  const given = { model, target: clean };
  for (const [call, message] of [
    [() => check(), /^the options: this is no object/],
    [() => check({ ...given, onprogress() {} }), /onprogress/],
    [() => check({ ...given, onProgress: true }), /^onProgress: this is no function/],
    [() => merge({ profiles: [], onprogress() {} }), /^onprogress/],
    [() => toHtml(), /^the report/],
  ]) {
    await assert.rejects(call, (error) => error instanceof DriftloupeError && message.test(error.message));
  }
});

test("clear drift is told early, clean data is not, and neither changes the report", async () => {
  const heard = [];
  const counts = [];
  const options = { model, reference, target: dusty };
  const watched = await check({
    ...options,
    onProgress: ({ done, total }) => total === 300 && counts.push(done),
    onVerdict: (verdict) => heard.push({ ...verdict, done: counts.at(-1) }),
  });
  assert.equal(heard.length, 1);
  assert.partialDeepStrictEqual(heard[0], { early: true, drift: true, samples: 16 });
  assert.ok(heard[0].done <= 64 && heard[0].summary.endsWith(heard[0].cause));
  assert.deepEqual([counts.toSorted((a, b) => a - b), counts.at(-1)], [counts, 300]);
  assert.deepEqual(watched, await check(options));
  await check({ ...options, target: clean, onVerdict: () => assert.fail("clean data has no early verdict") });
});
