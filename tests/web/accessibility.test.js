// Every screen, on a phone in the dark and on a wide screen in the light.
import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { after, button, choose, open, suite } from "./support/browser.js";

const app = suite();

async function audit(page, screen) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run());
  const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
  assert.deepEqual(found, [], screen);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${screen} is too wide`);
}

for (const [width, colorScheme] of [
  [360, "dark"],
  [1440, "light"],
]) {
  test(`no screen has a violation at ${width} pixels, ${colorScheme}`, async () => {
    const page = await open(app.browser, app.url, { viewport: { width, height: 800 }, colorScheme });
    await button(page, "From a URL").click();
    await button(page, /^Drift/).waitFor();
    await audit(page, "start");
    const broken = { name: "model.onnx", mimeType: "text/plain", buffer: Buffer.from("no model") };
    await after(page, "error", () => choose(page, "Choose files", [broken]));
    await audit(page, "error");
    await button(page, "Remove the model").click();

    await after(page, "report", () => button(page, /^Drift/).click());
    await page.locator(".nearest img").nth(5).waitFor();
    await page.getByText("All scores as a table").click();
    for (const panel of ["Settings", "Export"]) {
      await button(page, panel).click();
      await audit(page, panel);
    }
    await button(page, /^Open /)
      .first()
      .click();
    await page.getByRole("dialog").getByRole("img", { name: "Heatmap" }).waitFor();
    await audit(page, "an opened sample");
    await page.keyboard.press("Escape");

    for (const [title, view, drawn] of [
      [/^Stress test/, "stress", ".playground img"],
      [/^Ranking/, "rank", ".ranking"],
      [/^Timeline/, "timeline", ".windows"],
    ]) {
      await button(page, "Start over").click();
      await after(page, view, () => button(page, title).click());
      await page.locator(drawn).first().waitFor();
      await audit(page, view);
    }
  });
}

test("the keyboard alone runs a sample and changes a setting", async () => {
  const page = await open(app.browser, app.url);
  const tabTo = async (locator) => {
    await locator.waitFor();
    for (let presses = 0; !(await locator.evaluate((it) => it.matches(":focus"))); presses++) {
      assert.ok(presses < 40, `cannot reach ${locator}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(button(page, /^Drift/));
  await after(page, "report", () => page.keyboard.press("Enter"));
  await tabTo(page.getByLabel("SVD refinement"));
  assert.equal((await after(page, "report", () => page.keyboard.press("ArrowDown"))).scores.keep, 0.9);
  assert.ok(await page.getByLabel("SVD refinement").evaluate((it) => it.matches(":focus")));
});
