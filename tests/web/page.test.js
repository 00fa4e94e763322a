// The app's main flows, as a user goes through them, in Chromium and Firefox.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { after, button, choose, drop, open, root, sample, suite, wanting } from "./support/browser.js";
import { MODEL, unzipped, written } from "./support/files.js";

async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return {
    name: file.suggestedFilename(),
    mimeType: "application/octet-stream",
    buffer: readFileSync(await file.path()),
  };
}

for (const name of ["chromium", "firefox"]) {
  describe(name, { skip: name === "firefox" && wanting("firefox") }, () => {
    const app = suite(name);

    test("clear drift shows before the report, marked as early", async () => {
      const page = await open(app.browser, app.url);
      await page.evaluate(() => {
        const { shadowRoot } = document.querySelector("drift-loupe");
        const note = () => globalThis.badges.add(shadowRoot.querySelector(".badge")?.textContent);
        globalThis.badges = new Set();
        new MutationObserver(note).observe(shadowRoot, { childList: true, subtree: true });
      });
      await after(page, "report", () => button(page, /^Drift/).click());
      assert.ok((await page.evaluate(() => [...globalThis.badges])).includes("Early verdict: drift"));
      assert.match(await page.locator(".badge").textContent(), /^Drift:/);
    });

    test("the samples give their answers, with the evidence", async () => {
      const page = await open(app.browser, app.url);
      const drift = await after(page, "report", () => button(page, /^Drift/).click());
      assert.equal(await page.locator(".summary").textContent(), drift.verdict.summary);
      assert.match(await page.locator(".badge").textContent(), /^Drift:/);
      assert.equal(await page.locator(".plot.wide .bar").count(), drift.layers.length);
      assert.equal(await page.locator(".point").count(), 300);
      await page.getByLabel("Heatmaps").check();
      const heatmap = page.getByRole("img", { name: "Heatmap" }).nth(5);
      const opacities = await heatmap.evaluate(async (image) => {
        await image.decode();
        const context = new OffscreenCanvas(28, 28).getContext("2d");
        context.drawImage(image, 0, 0);
        return [...context.getImageData(0, 0, 28, 28).data].filter((_, i) => i % 4 === 3);
      });
      assert.ok(opacities.includes(0) && opacities.some((opacity) => opacity > 99));

      for (const [title, badge] of [
        [/^No drift/, /^No drift found/],
        [/^Adversarial/, /^Drift: (moderate|high)/],
      ]) {
        await button(page, "Start over").click();
        await after(page, "report", () => button(page, title).click());
        assert.match(await page.locator(".badge").textContent(), badge);
      }
      assert.deepEqual(page.faults, []);
    });

    test("picked files are sorted, and no verdict is made up without a reference", async () => {
      const page = await open(app.browser, app.url);
      await choose(page, "Choose files", [sample("config.json")]);
      await page.getByText("No .onnx file yet").waitFor();
      const files = [sample("fashion.onnx"), sample("clean.zip")];
      const alone = await after(page, "report", () => choose(page, "Choose files", files));
      assert.equal(alone.recipe.origin, "config.json");
      assert.match(await page.locator(".badge").textContent(), /training data/);
      const { verdict } = await after(page, "report", () =>
        choose(page, "Files for the reference", [sample("reference.zip")]),
      );
      assert.equal(verdict.drift, false);
    });

    test("a setting recomputes only what depends on it", async () => {
      const page = await open(app.browser, app.url);
      await after(page, "report", () => button(page, /^Drift/).click());
      await page.locator("drift-loupe").evaluate((element) => {
        element.addEventListener("progress", ({ detail }) => detail.done > 0 && window.observed.add(detail.stage));
      });
      const change = async (action) => {
        await page.evaluate(() => Object.assign(window, { observed: new Set() }) && null);
        const report = await after(page, "report", action);
        return [report, await page.evaluate(() => [...window.observed])];
      };
      await button(page, "Settings").click();
      const [tested, forTest] = await change(() => page.getByLabel("ks:properties").check());
      assert.deepEqual([tested.tests.at(-1).name, forTest], ["ks:properties", []]);
      const [other, forTarget] = await change(() => choose(page, "Files for the target", [sample("clean.zip")]));
      assert.deepEqual([other.verdict.drift, forTarget[0], forTarget.includes("reference")], [false, "target", false]);
      const [refined] = await change(() => page.getByLabel("SVD refinement").selectOption("0.5"));
      assert.equal(refined.scores.keep, 0.5);
      await page.getByLabel("Mean", { exact: true }).selectText();
      await page.keyboard.type("0.5");
      const [edited] = await change(() => page.keyboard.press("Enter"));
      assert.deepEqual(edited.recipe.steps.mean, [0.5]);

      await page.getByLabel("Permutations").pressSequentially("3");
      assert.match(await after(page, "error", () => page.keyboard.press("Enter")), /permutations: 3 is out of range/);
      await page.getByText("Not changed: 3 is out of range").waitFor();
    });
  });
}

describe("files", () => {
  const app = suite();

  test("groups get a table, worst first, and follow the setting", async () => {
    const named = (name, zip, from, to) =>
      unzipped(zip)
        .slice(from, to)
        .map(({ data }, i) => ({ name: `${name}-${i}.png`, data }));
    const reference = written([...named("east", "reference.zip", 0, 100), ...named("west", "reference.zip", 100, 200)]);
    const target = written([...named("east", "clean.zip", 0, 50), ...named("west", "dusty-lens.zip", 50, 100)]);
    const inside = (folder) => readdirSync(folder).map((name) => join(folder, name));
    const page = await open(app.browser, app.url);
    await choose(page, "Choose files", MODEL);
    await page.getByLabel(/^Remove .*config.json/).waitFor();
    await choose(page, "Files for the reference", inside(reference));
    await page.getByText("200 files").waitFor();
    const plain = await after(page, "report", () => choose(page, "Files for the target", inside(target)));
    assert.deepEqual(plain.groups, []);
    await button(page, "Settings").click();
    await page.getByLabel("Group by").fill("^([a-z]+)-");
    const { verdict } = await after(page, "report", () => page.keyboard.press("Enter"));
    assert.match(verdict.summary, /1 of its 2 groups: “west”/);
    const rows = await page.locator(".groups tbody tr").allTextContents();
    assert.match(rows[0], /west.*Drift/s);
    assert.match(rows[1], /east.*No drift found/s);
    assert.equal(await page.locator(".groups .bar").count(), 2);
    assert.deepEqual(page.faults, []);
  });

  test("a dropped folder gives all its files, and its reference is recognised", async () => {
    const under = (folder, files) =>
      files.map(({ name, data }) => ({ name: `${folder}/${name.replace("/", "-")}`, data }));
    const folder = written([
      ...under("new/deep", unzipped("weeks.zip")),
      ...under("new", unzipped("clean.zip").slice(0, 10)),
      ...under("reference", unzipped("reference.zip")),
    ]);
    const page = await open(app.browser, app.url);
    const { target, reference } = await after(page, "report", () => drop(page, ".drop", [...MODEL, folder]));
    assert.deepEqual([target.used, reference.used], [250, 200]);
  });

  test("files come by URL and by paste", async () => {
    const page = await open(app.browser, app.url);
    await button(page, "From a URL").click();
    await page.getByLabel("Address", { exact: true }).fill(`${app.url}/missing.onnx`);
    assert.match(await after(page, "error", () => button(page, "Load").click()), /missing\.onnx: cannot be downloaded/);
    await page.getByLabel("Address", { exact: true }).fill(`${app.url}/samples/fashion.onnx`);
    await button(page, "Load").click();
    await page.getByLabel(/^Remove .*config.json/).waitFor();
    const paste = async () => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([await (await fetch("samples/clean.zip")).blob()], "pasted.zip"));
      document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    };
    assert.equal((await after(page, "report", () => page.evaluate(paste))).target.used, 100);
  });

  test("texts show as coloured tokens", async () => {
    const words = ["[UNK]", ..."good bad film plot slow fine the a".split(" ")];
    const vocab = Object.fromEntries(words.map((word, i) => [word, i]));
    const tokenizer = {
      version: "1.0",
      added_tokens: [],
      pre_tokenizer: { type: "Whitespace" },
      model: { type: "WordLevel", vocab, unk_token: "[UNK]" },
    };
    const lines = (length) =>
      Array.from({ length: 24 }, (_, i) =>
        Array.from({ length }, (_, j) => words[1 + (((i >> j) + j * i) % 8)]).join(" "),
      ).join("\n");
    const files = [
      { name: "tokenizer.json", data: JSON.stringify(tokenizer) },
      { name: "reference.txt", data: lines(4) },
      { name: "new.txt", data: lines(9) },
    ];
    const folder = written(files);
    const model = join(root, "tests/fixtures/models/text/model.onnx");
    const page = await open(app.browser, app.url);
    const { causes } = await after(page, "report", () =>
      drop(page, ".drop", [model, ...files.map(({ name }) => join(folder, name))]),
    );
    assert.equal(causes[0].property, "length");
    const tokens = page.locator(".gallery .tokens").first().locator("span");
    await tokens.nth(8).waitFor();
    const colours = await tokens.evaluateAll((all) => all.map((it) => getComputedStyle(it).backgroundColor));
    assert.ok(new Set(colours).size > 2);
    assert.deepEqual(page.faults, []);
  });

  test("an unusable model gets its cause at once, and the page stays usable", async () => {
    const page = await open(app.browser, app.url);
    const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n";
    const file = { name: "model.onnx", mimeType: "text/plain", buffer: Buffer.from(pointer) };
    await after(page, "error", () => choose(page, "Choose files", [file]));
    assert.match(await page.getByRole("alert").textContent(), /model\.onnx.*LFS/s);
    await after(page, "report", () => choose(page, "Choose files", [...MODEL, sample("clean.zip")]));
    assert.equal(await page.getByRole("alert").count(), 0);
  });

  test("exports open again, and file names stay text", async () => {
    const names = ["<img src=x onerror=alert(1)>.png", "=SUM(A1).png"];
    const images = unzipped("dusty-lens.zip").slice(0, 20);
    const folder = written([...images, ...names.map((name) => ({ name, data: "no image" }))]);
    const page = await open(app.browser, app.url);
    await after(page, "report", () => drop(page, ".drop", [...MODEL, folder]));
    const report = await after(page, "report", () => drop(page, ".slot.reference", [sample("reference.zip")]));
    await page.getByText(names[0]).waitFor();
    assert.equal(await page.locator('img[src="x"]').count(), 0);

    await button(page, "Export").click();
    const html = `${(await download(page, "HTML")).buffer}`;
    assert.ok(html.includes("&lt;img src=x") && !html.includes("<img src=x") && !html.includes("data:image"));
    await page.getByLabel("Put thumbnails").check();
    assert.match(`${(await download(page, "HTML")).buffer}`, /data:image/);
    assert.match(`${(await download(page, "CSV")).buffer}`, /stage1\.bn1/);
    const [json, profile] = [await download(page, "JSON"), await download(page, "Profile of the reference")];

    const against = await after(page, "report", () => choose(page, "Files for the reference", [profile]));
    assert.deepEqual(against.scores, report.scores);
    const { scored, ...saved } = report;
    await button(page, "Start over").click();
    assert.deepEqual(await after(page, "report", () => choose(page, "Choose files", [json])), saved);
    assert.equal(scored.length, 20);
    assert.equal(await page.locator(".summary").textContent(), report.verdict.summary);
    assert.deepEqual(page.faults, []);
  });

  for (const [view, title, row] of [
    ["stress", "Stress test", /^curves,\w+\/0,points\.drift\.index,/m],
    ["rank", "Ranking", /^models,winter\.onnx,agreement,/m],
    ["timeline", "Timeline", /^windows,.*,state,alarm$/m],
  ]) {
    test(`a ${title.toLowerCase()} exports as CSV, and opens again from JSON`, async () => {
      const page = await open(app.browser, app.url);
      const result = await after(page, view, () => button(page, new RegExp(`^${title}`)).click());
      await button(page, "Export").click();
      assert.match(`${(await download(page, "CSV")).buffer}`, row);
      const json = await download(page, "JSON");
      await button(page, "Start over").click();
      assert.deepEqual(await after(page, view, () => choose(page, "Choose files", [json])), result);
      await page.locator("#view").getByText(result.summary).waitFor();
      assert.equal(await page.locator(".controls, .playground").count(), 0);
      assert.deepEqual(page.faults, []);
    });
  }
});
