// The stress test, the ranking, the timeline and the monitor, through the API and in the page.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { monitor, rank, stress, timeline } from "../../dist/node.js";
import { after, button, choose, open, sample, suite, wanting } from "./support/browser.js";
import { unzipped } from "./support/files.js";
import { native } from "./support/native.js";

const model = sample("fashion.onnx");
const [reference, clean, weeks, stock] = ["reference", "clean", "weeks", "winter-stock"].map((name) =>
  sample(`${name}.zip`),
);
const specialists = ["summer", "winter", "office", "shoes"].map((name) => sample(`${name}.onnx`));

test("a stress test gives the native program's curves", async () => {
  const ours = await stress({ model, data: clean, shifts: ["noise", "fgsm"], steps: 2 });
  const theirs = native("stress", model, clean, "--shift", "noise", "--shift", "fgsm", "--steps", "2", "--json");
  const outline = ({ curves }) => curves.map(({ shift, found_at, harmful_at }) => [shift, found_at, harmful_at]);
  assert.deepEqual(outline(ours), outline(theirs));
  assert.ok(ours.curves.every(({ points }) => points[1].quality.accuracy < ours.clean.quality.accuracy - 0.2));
});

test("the model trained on the target's classes ranks first, and a broken one is named", async () => {
  const broken = { name: "broken.onnx", data: Buffer.from("no model") };
  const { models, skipped } = await rank({ models: [...specialists, broken], target: stock });
  const order = (ranked) => ranked.map(({ name, agreement }) => [name, agreement.toFixed(4)]);
  assert.deepEqual(order(models), order(native("rank", stock, ...specialists, "--json").models));
  assert.deepEqual([models[0].name, skipped[0].name], [sample("winter.onnx"), "broken.onnx"]);
});

test("a timeline alarms after the drift begins, as the native program's does", async () => {
  const candidate = sample("winter.onnx");
  const ours = await timeline({ model, data: weeks, reference, by: "folder", candidates: [candidate] });
  const theirs = native(
    "timeline",
    model,
    weeks,
    "-r",
    reference,
    "--by",
    "folder",
    "--candidate",
    candidate,
    "--json",
  );
  const outline = ({ windows }) => windows.map(({ name, state, best }) => [name, state, best]);
  assert.deepEqual(outline(ours), outline(theirs));
  assert.ok(ours.first_alarm >= 7 && ours.first_alarm <= 9);
});

test("a monitor stays quiet on clean samples, survives a bad one, and alarms on drift", async (t) => {
  const watch = await monitor({ model, reference, window: 20 });
  t.after(watch.close);
  const states = [];
  const images = unzipped("weeks.zip");
  await assert.rejects(watch.push(Buffer.from("no image"), "bad.png"), /bad\.png/);
  await assert.rejects(watch.push(new Float32Array(5)), /has 5 numbers/);
  await assert.rejects(watch.push(7), /not a sample/);
  for (const { name, data } of [...images.slice(0, 60), ...images.slice(-20)]) {
    const finding = await watch.push(states.length % 2 ? data : new Blob([data]), name);
    if (finding) states.push(finding.state);
  }
  assert.deepEqual(states, ["quiet", "quiet", "quiet", "alarm"]);
});

test("a monitor reads a sample when it is pushed, so its buffer can be used again", async (t) => {
  const watch = await monitor({ model, reference, window: 20 });
  t.after(watch.close);
  const buffer = Buffer.alloc(10_000);
  const pushed = unzipped("weeks.zip")
    .slice(0, 20)
    .map(({ data }) => watch.push(buffer.subarray(0, data.copy(buffer))));
  assert.equal((await Promise.all(pushed)).at(-1).state, "quiet");
});

for (const name of ["chromium", "firefox"]) {
  describe(name, { skip: name === "firefox" && wanting("firefox") }, () => {
    const app = suite(name);

    test("the slider changes the images, and the result follows", async () => {
      const page = await open(app.browser, app.url);
      await after(page, "stress", () => button(page, /^Stress test/).click());
      const playground = page.locator(".playground");
      const image = playground.locator("img").first();
      const before = await image.getAttribute("src");
      await page.getByRole("slider").press("End");
      await playground.getByText("Drift: high").waitFor();
      await playground.locator(`li:first-child img:not([src="${before}"])`).waitFor();
      await page.getByRole("slider").press("Home");
      await playground.getByText("No drift found").waitFor();
      // No curve has a point here, so this one is measured on the spot.
      for (let step = 0; step < 23; step++) await page.getByRole("slider").press("ArrowRight");
      await playground.getByText(/^Drift:/).waitFor();
      assert.equal(await page.locator(".curves .plot").count(), 6);
      assert.deepEqual(page.faults, []);
    });

    test("the ranking and the timeline use what is loaded", async () => {
      const page = await open(app.browser, app.url);
      const { first_alarm } = await after(page, "timeline", () => button(page, /^Timeline/).click());
      assert.equal(await page.locator(".window.alarm").count(), 12 - first_alarm);
      await page.getByRole("tab", { name: "Ranking" }).click();
      await page.getByText("Add more models").waitFor();
      const files = [sample("shoes.onnx"), sample("config.json")];
      const { models } = await after(page, "rank", () => choose(page, "Add models", files));
      assert.deepEqual(
        models.map(({ name }) => name),
        ["fashion.onnx", "shoes.onnx"],
      );
      const { windows } = await after(page, "timeline", () =>
        page.getByRole("tab", { name: "Ranking" }).press("ArrowRight"),
      );
      assert.equal(windows[0].best, "fashion.onnx");
      assert.deepEqual(page.faults, []);
    });
  });
}
