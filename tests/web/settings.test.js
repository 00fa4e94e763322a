// What is typed into Settings is read as it was meant, or marked where it was typed.
import assert from "node:assert/strict";
import { test } from "node:test";
import { after, button, drop, open, sample, suite } from "./support/browser.js";

const app = suite();
const field = (page, name) => page.getByLabel(name, { exact: true });
const type = (page, name, text) => async () => {
  await field(page, name).fill(text);
  await page.keyboard.press("Enter");
};

async function started(title = /^Drift/, event = "report") {
  const page = await open(app.browser, app.url);
  const result = await after(page, event, () => button(page, title).click());
  await button(page, "Settings").click();
  return [page, result];
}

test("a changed mean keeps the deviation, and outlives the model being given again", async () => {
  const page = await open(app.browser, app.url);
  await after(page, "report", () => drop(page, ".drop", [sample("fashion.onnx"), sample("clean.zip")]));
  await button(page, "Settings").click();
  await after(page, "report", () => page.getByLabel("Scaling").selectOption("signed"));
  const { recipe } = await after(page, "report", type(page, "Mean", "0,4"));
  assert.deepEqual([recipe.steps.mean, recipe.steps.std], [[0.4], [0.5]]);
  assert.equal(await page.getByLabel("Scaling").evaluate((menu) => menu.selectedOptions[0].text), "As typed");
  assert.deepEqual((await after(page, "report", () => drop(page, "header", [sample("fashion.onnx")]))).recipe, recipe);
});

test("a field that is being typed in is left alone", async () => {
  const [page] = await started();
  await after(page, "report", async () => {
    await page.getByLabel("Scaling").selectOption("signed");
    await field(page, "Mean").fill("0.12");
  });
  await page.waitForTimeout(100);
  assert.deepEqual(
    [await field(page, "Mean").inputValue(), await field(page, "Deviation").inputValue()],
    ["0.12", "0.5"],
  );
});

test("numbers are read as people write them", async () => {
  const [page] = await started();
  assert.equal((await after(page, "report", type(page, "False-alarm rate", "1%"))).verdict.alpha, 0.01);
  assert.equal((await after(page, "report", type(page, "Permutations", "1,999"))).verdict.p_value, 1 / 2000);
  assert.equal((await after(page, "report", type(page, "SVD keep", "off"))).scores.keep, null);
});

test("a wrong value marks its field, and the report stays", async () => {
  const [page, { verdict }] = await started();
  for (const [name, text, message] of [
    ["Seed", "−1", /whole number/],
    ["False-alarm rate", "often", /Type a number/],
    ["Samples tested", "10,000", /10000 is out of range. Give 2 to 5000/],
    ["Deviation", "0", /./],
    ["Height, width", "64", /28/],
  ]) {
    await type(page, name, text)();
    await page.locator(`label:has-text("${name}") [aria-invalid="true"]`).waitFor();
    const said = await page.getByRole("alert").textContent();
    assert.match(said, message);
    assert.doesNotMatch(said, /--|f64|u32|usize/);
    assert.equal(await page.locator('[aria-busy="false"] .summary').textContent(), verdict.summary);
  }
});

test("a setting may change at any moment after a report appears", async () => {
  const [page] = await started();
  for (const [round, wait] of [0, 10, 30, 60, 120, 250].entries()) {
    await page.waitForTimeout(wait);
    const { recipe } = await after(page, "report", type(page, "Mean", `0.0${round + 1}`));
    assert.deepEqual(recipe.steps.mean, [(round + 1) / 100]);
  }
});

test("the stress test follows the subset, offers what the model allows, and leads with its comparison", async () => {
  const [page] = await started(/^Stress test/, "stress");
  assert.equal((await after(page, "stress", type(page, "Samples tested", "30"))).clean.drift.samples, 30);
  assert.ok(!(await page.getByLabel("Perturbation").textContent()).includes("Colour"));
  await after(page, "stress", () => button(page, "Compare all perturbations").click());
  const first = page.locator("#view > .card").first();
  assert.equal(await first.locator("h2").textContent(), "All perturbations");
  const means = (await first.locator('[data-title="Mean accuracy"]').allTextContents()).map(Number.parseFloat);
  assert.deepEqual([means.length, means], [11, means.toSorted((a, b) => a - b)]);
});
