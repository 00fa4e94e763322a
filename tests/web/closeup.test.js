// The report shows the drift.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { after, button, drop, open, root, suite } from "./support/browser.js";
import { MODEL, unzipped, written } from "./support/files.js";

const app = suite();

test("the level is drawn with its sign, typical samples follow, and a click or the keyboard opens one", async () => {
  const page = await open(app.browser, app.url);
  const { verdict, contrast, map } = await after(page, "report", () => button(page, /^Adversarial/).click());
  assert.equal(await page.locator(`.gauge > .reached.${verdict.level}`).count(), 1);
  await page.getByText(`set by ${verdict.sign}`).waitFor();
  await page.locator(".contrast img").nth(11).waitFor();
  assert.equal(await page.getByRole("img", { name: "Heatmap" }).count(), 0);

  const { name } = contrast.kinds[0].samples[0];
  await button(page, `Open ${name}`).first().click();
  const dialog = page.getByRole("dialog", { name });
  await dialog.getByRole("img", { name: "Heatmap" }).waitFor();
  assert.equal(await dialog.locator(".looks li").count(), 3);
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });

  await page.locator(".plane").press("End");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog", { name: map.target.find(({ x }) => x === 1).sample.name }).waitFor();
  await button(page, "Close").click();
  await page.locator(".point.target").last().click({ force: true });
  await page.getByRole("dialog").waitFor();
  assert.match(
    await page.locator(".remarks").textContent(),
    /Target: adversarial\.zip.*Reference: reference\.zip.*Recipe: /s,
  );
  assert.deepEqual(page.faults, []);
});

test("a drifted row shows its values", async () => {
  const table = (shift) =>
    [
      "a,b,c,d",
      ...Array.from({ length: 60 }, (_, i) => [Math.sin(i + shift), shift, i % 7, Math.cos(i * i)].join()),
    ].join("\n");
  const folder = written([
    { name: "reference.csv", data: table(0) },
    { name: "today.csv", data: table(41.5) },
  ]);
  const page = await open(app.browser, app.url);
  await drop(page, ".drop", [
    join(root, "tests/fixtures/profiles/rows.onnx"),
    join(folder, "reference.csv"),
    join(folder, "today.csv"),
  ]);
  await page.locator(".gallery").getByText("b: 41.5").first().waitFor();
});

test("long names fit a phone, windows keep their folder, and the theme is remembered", async () => {
  const long = "a_very_long_name_".repeat(6);
  const images = unzipped("weeks.zip").map(({ name, data }) => ({
    name: `${long}/${name.replace("/", `/${long}`)}`,
    data,
  }));
  const models = ["a", "b"].map((name) => ({ name: `${long}${name}.onnx`, data: readFileSync(MODEL[0]) }));
  const folder = written([...images, ...models]);
  const page = await open(app.browser, app.url, { viewport: { width: 360, height: 800 } });
  const overflow = () =>
    page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
  await after(page, "report", () =>
    drop(page, ".drop", [MODEL[1], ...[long, ...models.map(({ name }) => name)].map((name) => join(folder, name))]),
  );
  assert.ok((await overflow()) <= 0);
  for (const [name, event] of [
    ["Ranking", "rank"],
    ["Timeline", "timeline"],
  ]) {
    await after(page, event, () => page.getByRole("tab", { name }).click());
    assert.ok((await overflow()) <= 0, name);
  }
  assert.match(await page.locator(".windows tbody th").first().textContent(), /^week-01\//);
  await button(page, "Switch between light and dark").click();
  await page.reload();
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
});
