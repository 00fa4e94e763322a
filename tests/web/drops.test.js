// No slip with files may change what is checked without a word.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { after, button, choose, drop, open, root, sample, suite } from "./support/browser.js";
import { MODEL, unzipped, written, zip } from "./support/files.js";

const app = suite();
const under = (folder, archive, count) =>
  unzipped(archive)
    .slice(0, count)
    .map(({ name, data }) => ({ name: `${folder}/${name}`, data }));
const copy = (name, from) => ({ name, data: readFileSync(sample(from)) });
const at = (files, ...names) => {
  const folder = written(files);
  return names.map((name) => join(folder, name));
};
const slots = (page) => page.locator(".slot > .name").allTextContents();

/** A page that has checked dusty-lens.zip against reference.zip. */
async function checked() {
  const page = await open(app.browser, app.url);
  const report = await after(page, "report", () =>
    drop(page, ".drop", [...MODEL, sample("dusty-lens.zip"), sample("reference.zip")]),
  );
  return [page, report];
}
const LOADED = ["fashion.onnx", "dusty-lens.zip", "reference.zip"];

test("files that do not fit where they are given are refused by name, and nothing is lost", async () => {
  const [page, report] = await checked();
  const files = [
    { name: "paper.pdf", data: "%PDF-1.4" },
    { name: "saved.json", data: JSON.stringify(report) },
    { name: "rows.csv", data: "a\n1" },
  ];
  const [pdf, json, csv] = at(files, "paper.pdf", "saved.json", "rows.csv");
  assert.match(await after(page, "error", () => drop(page, ".verdict", [pdf])), /^paper\.pdf: is not a model or data/);
  assert.match(
    await after(page, "error", () => choose(page, "Files for the reference", [json])),
    /^saved\.json: is a saved result/,
  );
  assert.equal(await page.locator(".summary").textContent(), report.verdict.summary);
  await page.getByRole("tab", { name: "Ranking" }).click();
  assert.match(await after(page, "error", () => choose(page, "Add models", [csv])), /^rows\.csv: is not a model/);
  assert.deepEqual(await slots(page), LOADED);
});

test("a check goes on through a refused drop, and quick drops all count", async () => {
  const page = await open(app.browser, app.url);
  const [pdf] = at([{ name: "paper.pdf", data: "%PDF" }], "paper.pdf");
  for (const files of [MODEL, [sample("reference.zip")], [sample("weeks.zip")], [pdf]])
    await drop(page, "header", files);
  await page
    .getByText(/has drifted/)
    .first()
    .waitFor();
  assert.match(await page.getByRole("alert").textContent(), /paper\.pdf/);
  assert.deepEqual(await slots(page), ["fashion.onnx", "weeks.zip", "reference.zip"]);
});

test("what lies in a model's folder or in a target's replaces no data", async () => {
  const [page] = await checked();
  const extras = [
    { name: "m/README.txt", data: "notes" },
    { name: "m/eval_results.json", data: "{}" },
  ];
  const [folder] = at([copy("m/model.onnx", "fashion.onnx"), copy("m/config.json", "config.json"), ...extras], "m");
  assert.equal((await after(page, "report", () => drop(page, "header", [folder]))).target.name, "dusty-lens.zip");
  await page.getByText("lies in the model's folder").waitFor();
  const zipped = {
    name: "m.zip",
    mimeType: "application/zip",
    buffer: zip([copy("m/model.onnx", "fashion.onnx"), ...extras]),
  };
  const fresh = await open(app.browser, app.url);
  await choose(fresh, "Choose files", [zipped]);
  await fresh.getByText("m.zip was left out").waitFor();
  await fresh.close();

  const images = under("today", "dusty-lens.zip", 30);
  const hidden = under("today/.thumbnails", "clean.zip", 5);
  const [today] = at([...images, ...hidden, { name: "today/reference.png", data: images[0].data }], "today");
  for (const give of [() => drop(page, "header", [today]), () => choose(page, "Folder for the target", today)]) {
    const { target, reference, verdict } = await after(page, "report", give);
    assert.deepEqual([target.name, target.used, reference.used, verdict.drift], ["today/", 31, 200, true]);
  }
});

test("a dragged thumbnail is no data", async () => {
  const [page, report] = await checked();
  for (const image of [page.locator(".nearest img").first(), page.locator("header img")]) {
    await image.hover();
    const { x, y } = await image.boundingBox();
    await page.mouse.down();
    await page.mouse.move(x + 60, y + 45, { steps: 8 });
    await page.mouse.up();
  }
  await page.waitForTimeout(500);
  assert.deepEqual([await slots(page), await page.locator(".summary").textContent()], [LOADED, report.verdict.summary]);
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("own files clear a sample, with its reference and its tab", async () => {
  const page = await open(app.browser, app.url);
  await after(page, "timeline", () => button(page, /^Timeline/).click());
  const { reference } = await after(page, "report", () => drop(page, "header", [...MODEL, sample("clean.zip")]));
  assert.equal(reference, null);
});

test("two sets are asked about, also if the model comes later", async () => {
  const page = await open(app.browser, app.url);
  await drop(
    page,
    ".drop",
    at([...under("train", "reference.zip", 200), ...under("prod", "dusty-lens.zip", 40)], "train", "prod"),
  );
  await page.getByText("Which is the reference").waitFor();
  await drop(page, "header", MODEL);
  await button(page, "Remove config.json").waitFor();
  const { target, reference } = await after(page, "report", () => button(page, "train").click());
  assert.deepEqual([target.used, reference.used], [40, 200]);
});

test("whatever is replaced or removed can be brought back with its result", async () => {
  const [page, report] = await checked();
  const saved = join(root, "tests/fixtures/reports/version-1.json");
  for (const change of [
    () => after(page, "report", () => drop(page, "header", [sample("clean.zip")])),
    () => after(page, "report", () => drop(page, "header", [saved])),
    () => button(page, "Remove the model").click(),
    () => button(page, "Start over").click(),
  ]) {
    await change();
    await button(page, "Undo").click();
    assert.deepEqual(
      [await slots(page), await page.locator(".summary").textContent()],
      [LOADED, report.verdict.summary],
    );
    assert.notEqual(await page.evaluate(() => document.activeElement.localName), "body");
  }
});

test("single companions and models come and go, and an unsuitable candidate is left out", async () => {
  const [page] = await checked();
  assert.notEqual(
    (await after(page, "report", () => button(page, "Remove config.json").click())).recipe.origin,
    "config.json",
  );
  const [folder] = at([copy("elsewhere/config.json", "config.json")], "elsewhere");
  assert.equal((await after(page, "report", () => drop(page, "header", [folder]))).recipe.origin, "config.json");
  await page.getByRole("tab", { name: "Ranking" }).click();
  await after(page, "rank", () => choose(page, "Add models", [sample("shoes.onnx")]));
  const { models } = await after(page, "rank", () => choose(page, "Add models", [sample("config.json")]));
  assert.ok(models.every(({ recipe }) => recipe.includes("config.json")));
  await after(page, "rank", () => choose(page, "Add models", [join(root, "tests/fixtures/profiles/rows.onnx")]));
  const timeline = await after(page, "timeline", () => page.getByRole("tab", { name: "Timeline" }).click());
  assert.deepEqual([timeline.models, timeline.skipped[0].name], [["fashion.onnx", "shoes.onnx"], "rows.onnx"]);
  assert.equal(
    (await after(page, "timeline", () => button(page, "Remove fashion.onnx").click())).models[0],
    "shoes.onnx",
  );
});

test("leaving is warned of only while the user's own check runs", async () => {
  const page = await open(app.browser, app.url);
  const warns = () => page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
  await after(page, "report", () => button(page, /^Drift/).click());
  assert.equal(await warns(), false);
  await drop(page, "header", [...MODEL, sample("weeks.zip"), sample("reference.zip")]);
  await page.getByText(/Loading the model|Observing/).waitFor();
  assert.equal(await warns(), true);
});
