// Data without a model, video, and the formats whose readers are a part of the engine.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { check, profile, timeline } from "../../dist/node.js";
import { after, button, choose, dist, fixture, open, sample, serve, suite, text, wanting } from "./support/browser.js";
import { native } from "./support/native.js";

const [DAY, DUSK] = [sample("shelves-by-day.zip"), sample("shelves-at-dusk.zip")];
const named = (pattern) =>
  readdirSync(fixture("formats"))
    .filter((name) => pattern.test(name))
    .map((name) => fixture(`formats/${name}`));

test("the first download is under 4.2 MB", { skip: process.env.ENGINE_PROFILE !== undefined }, () => {
  const files = readdirSync(dist).filter((name) =>
    /^(index\.html|app\..*|drift-loupe\.js|worker\.js|offline\.js|driftloupe\.wasm)$/.test(name),
  );
  const bytes = files.reduce((sum, name) => sum + gzipSync(readFileSync(join(dist, name))).length, 0);
  assert.ok(files.length === 7 && bytes < 4.2e6, `${files} have ${bytes} bytes`);
});

test("without a model, JavaScript says what the command line does", async () => {
  const report = await check({ target: DUSK, reference: await profile({ data: DAY }) });
  assert.equal(report.verdict.summary, native("check", DUSK, "-r", DAY, "--json").verdict.summary);
  assert.deepEqual([report.model.task, report.verdict.drift, report.verdict.harm], ["none", true, null]);
  await assert.rejects(check({ target: DUSK }), /Give a reference, a model, or both/);
  const { windows } = await timeline({ data: fixture("formats/rows.parquet"), period: "week" });
  assert.equal(windows[1].name, "week with 2026-03-02");
  await assert.rejects(check({ target: fixture("formats/short.mp4"), reference: DAY }), /ffmpeg -i/);
});

test("every format gives in WebAssembly what it gives natively", async () => {
  for (const pattern of [/\.(heic|avif)$/, /^(counts\.(tif|pgm)|signed\.tif)$/, /^bands.*tif$/, /^rows.*parquet$/]) {
    const files = named(pattern);
    const [ours, theirs] = [
      await check({ target: files, reference: files[0] }),
      native("check", ...files, "-r", files[0], "--json"),
    ];
    assert.deepEqual([ours.target.skipped, ours.target.used], [[], theirs.target.used]);
    for (const [at, layer] of ours.layers.entries())
      assert.ok(Math.abs(layer.cosine - theirs.layers[at].cosine) < 1e-4, `${pattern}`);
  }
});

for (const name of ["chromium", "firefox"]) {
  describe(`data in ${name}`, { skip: wanting(name) }, () => {
    const app = suite(name);

    test("two sets start a check, and a model can be added later", async () => {
      const page = await open(app.browser, app.url);
      await choose(page, "Choose files", [DAY]);
      await page.getByText("Now drop a reference or an ONNX model").waitFor();
      await choose(page, "Choose files", [DUSK]);
      const bare = await after(page, "report", () => button(page, "shelves-by-day.zip").click());
      assert.deepEqual([bare.reference.name, bare.verdict.drift], ["shelves-by-day.zip", true]);
      await page.locator(".verdict").getByText("cannot be judged whether this does harm").waitFor();
      const modelled = await after(page, "report", () => choose(page, "Files for the model", [sample("shelves.onnx")]));
      assert.equal(modelled.model.task, "boxes");
      await page.locator(".gallery img.marks").first().waitFor();
      assert.deepEqual(page.faults, []);
    });

    test("a video is frames in order of time, and its timeline names the minute and second", async () => {
      const page = await open(app.browser, app.url);
      await choose(page, "Choose files", [fixture("formats/long.webm")]);
      const { summary, windows } = await after(page, "timeline", () => button(page, "Follow it over time").click());
      assert.match(summary, /^Drift begins at 1:04 and shows in 4 of .* darker/);
      assert.equal(windows.length, 20);
      assert.deepEqual(page.faults, []);
    });
  });
}

describe("parts and videos", () => {
  const app = suite();

  test("MP4 and MOV are read, and the frames of one scene are one unit", async () => {
    const page = await open(app.browser, app.url);
    await choose(page, "Files for the reference", [fixture("formats/short.mov")]);
    const { target, reference } = await after(page, "report", () =>
      choose(page, "Files for the target", [fixture("formats/short.mp4")]),
    );
    assert.deepEqual([target.used, reference.used, target.units], [20, 20, 10]);
    const damaged = { name: "cut.mp4", mimeType: "video/mp4", buffer: Buffer.from("no video") };
    assert.match(
      await after(page, "error", () => choose(page, "Files for the target", damaged)),
      /cut\.mp4: cannot be played/,
    );
  });

  test("a part that is missing is named", async (t) => {
    const server = await serve({ "/driftloupe-formats.wasm": undefined, "/": dist });
    t.after(server.close);
    const page = await open(app.browser, server.url);
    await choose(page, "Files for the reference", [DAY]);
    const message = await after(page, "error", () => choose(page, "Files for the target", named(/\.heic$/)));
    assert.match(message, /driftloupe-formats\.wasm lies beside the script/);
  });

  test("a monitor keeps its window when a file needs a part", async (t) => {
    const server = await serve({ "/blank": text("text/html", ""), "/formats/": fixture("formats"), "/": dist });
    t.after(server.close);
    const page = await open(app.browser, `${server.url}/blank`);
    const findings = await page.evaluate(async () => {
      const stream = await (await import("/index.js")).monitor({ window: 3 });
      const files = ["counts.png", "plain.heic", "plain.avif"].map(async (name) =>
        (await fetch(`/formats/${name}`)).blob(),
      );
      return Promise.all((await Promise.all(files)).map((file) => stream.push(file)));
    });
    assert.deepEqual(
      findings.map((finding) => finding?.state),
      [undefined, undefined, "reference"],
    );
  });
});
