// After the alarm: every sample's score, and a repaired model, through the API and in the page.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { check, rank, repair, samplesToCsv } from "../../dist/node.js";
import { after, button, open, sample, suite } from "./support/browser.js";
import { native } from "./support/native.js";

const [model, target, reference] = ["fashion.onnx", "dusty-lens.zip", "reference.zip"].map(sample);

test("a target beyond its subset gets the native program's scores, whatever the workers", async () => {
  const report = await check({ model, target, reference, subset: 40, top: 5, samples: true, workers: 2 });
  const theirs = native("check", model, target, "-r", reference, "--subset", "40", "--top", "5", "--json");
  const scores = ({ samples }) => samples.map(({ name, score }) => [name, score.toFixed(1)]);
  assert.deepEqual(scores(report), scores(theirs));
  assert.ok(Math.abs(report.accuracy.estimate - theirs.accuracy.estimate) < 0.005);
  assert.equal((await samplesToCsv(report)).trim().split("\n").length, 101);
});

test("a repaired model fits the target, and clean data is declined", async () => {
  const repaired = await repair({ model, target, reference });
  assert.ok(repaired.offered && repaired.model.length === readFileSync(model).length, repaired.summary);
  const { models, rule } = await rank({
    models: [model, { name: "new.onnx", data: repaired.model }],
    target,
    for: "fine-tuning",
  });
  assert.deepEqual([rule, models[0].name], ["index", "new.onnx"]);
  const declined = await repair({ model, target: sample("clean.zip"), reference });
  assert.deepEqual([declined.offered, declined.model], [false, null]);
});

describe("in the page", () => {
  const app = suite();
  const saved = async (page, name) => {
    const [file] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
    return [file.suggestedFilename(), readFileSync(await file.path())];
  };

  test("all samples can be browsed and exported, and a harmed model repaired", async () => {
    const page = await open(app.browser, app.url);
    const { scored } = await after(page, "report", () => button(page, /^Drift/).click());
    await button(page, "Show all 100").click();
    await button(page, "Next").click();
    await page.getByText("25 to 48 of 100").waitFor();
    await page.locator(`.gallery .name[title="${scored[24].name}"]`).first().waitFor();
    const [, table] = await saved(page, "Export every sample");
    assert.deepEqual(
      `${table}`
        .trim()
        .split("\n")
        .slice(1)
        .map((line) => line.split(",")[0]),
      scored.map(({ name }) => name),
    );

    const { summary } = await after(page, "repair", () => button(page, "Repair the model").click());
    await page.getByText(summary).waitFor();
    const [name, file] = await saved(page, "Save the repaired model");
    assert.deepEqual([name, file.length], ["fashion-repaired.onnx", readFileSync(model).length]);
    await after(page, "report", () =>
      button(page, "Start over")
        .click()
        .then(() => button(page, /^No drift/).click()),
    );
    assert.deepEqual(
      [await page.locator(".repair").count(), await button(page, "Repair the model").count(), page.faults],
      [0, 0, []],
    );
  });
});
