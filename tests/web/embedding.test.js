// The element on other people's pages.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { check, stress } from "../../dist/node.js";
import { after, button, dist, open, root, sample, serve, suite, text, until, wanting } from "./support/browser.js";

const docs = readFileSync(join(root, "docs/embedding.md"), "utf8");
const [SELF_HOSTED, OTHER_ORIGIN] = docs.match(/(?<=^Content-Security-Policy: ).*/gm);

function element(base, more = "") {
  const files = { model: "fashion.onnx", target: "dusty-lens.zip", reference: "reference.zip" };
  const attributes = Object.entries(files).map(([name, file]) => `${name}="${base}/samples/${file}"`);
  return `<drift-loupe ${attributes.join(" ")} ${more}></drift-loupe>`;
}

/** A site with one page, and a copy of the package under /lib. */
async function host(t, body, { base = "/lib", policy, routes } = {}) {
  const page = text(
    "text/html",
    `<!doctype html><link rel="icon" href="data:,"><script type="module" src="${base}/drift-loupe.js"></script>${body}`,
  );
  const server = await serve({ "/lib/": dist, ...routes, "/": page }, policy && { "Content-Security-Policy": policy });
  t.after(server.close);
  return server;
}

for (const name of ["chromium", "firefox"]) {
  describe(name, { skip: name === "firefox" && wanting("firefox") }, () => {
    const cdn = suite(name, { "Access-Control-Allow-Origin": "*" });

    for (const hosted of ["here", "on another origin"]) {
      test(`the element runs from a script ${hosted}, under the documented policy`, async (t) => {
        const [base, policy] =
          hosted === "here"
            ? ["/lib", SELF_HOSTED]
            : [cdn.url, OTHER_ORIGIN.replaceAll("https://static.example.org", cdn.url)];
        const page = await open(cdn.browser, (await host(t, element(base), { base, policy })).url);
        await page.locator(".nearest img").first().waitFor();
        const { verdict, recipe } = await page.locator("drift-loupe").evaluate((it) => it.report);
        assert.deepEqual([verdict.drift, recipe.origin], [true, "config.json"]);
        assert.equal(await page.evaluate(() => crossOriginIsolated), false);
        assert.deepEqual(page.faults, []);
      });
    }
  });
}

describe("the element", () => {
  const app = suite();

  test("is at most 60 kB gzipped, and imports where there is no DOM", async () => {
    assert.ok(gzipSync(readFileSync(join(dist, "drift-loupe.js"))).length <= 60_000);
    const globals = Object.keys(globalThis);
    await import("../../dist/drift-loupe.js");
    await import("../../dist/index.js");
    assert.deepEqual(Object.keys(globalThis), globals);
  });

  test("shares a page and one engine with others, starts when seen, and frees its workers when removed", async (t) => {
    const server = await host(t, `${element("/lib")}<div style="height: 9000px"></div>${element("/lib")}`);
    const page = await open(app.browser, server.url);
    const [first, second] = [page.locator("drift-loupe").first(), page.locator("drift-loupe").last()];
    await first.locator(".summary").getByText("has drifted").waitFor();
    const workers = page.workers().length;
    assert.equal(workers, Math.min(75, await page.evaluate(() => navigator.hardwareConcurrency)) + 1);
    await second.scrollIntoViewIfNeeded();
    await second.locator(".summary").getByText("has drifted").waitFor();
    assert.equal(server.requests.filter((line) => line.endsWith(".wasm")).length, 1);
    await first.evaluate((it) => it.remove());
    await until(() => page.workers().length === workers);
    await second.evaluate((it) => it.remove());
    await until(() => page.workers().length === 0);
  });

  test("follows its attributes, and reports a bad one by an event", async (t) => {
    const page = await open(app.browser, (await host(t, element("/lib", `options='{"alpha": 0.01}'`))).url);
    await page.locator(".map").waitFor();
    const set = (url) => () => page.locator("drift-loupe").evaluate((it, url) => it.setAttribute("target", url), url);
    const { verdict } = await after(page, "report", set("/lib/samples/clean.zip"));
    assert.deepEqual([verdict.drift, verdict.alpha], [false, 0.01]);
    assert.match(await after(page, "error", set("/lib/gone.zip")), /gone\.zip: cannot be downloaded \(status 404\)/);
    assert.equal(await page.locator(".verdict").count(), 0);
  });

  test("shows a poster that an earlier release saved", async (t) => {
    const saved = readFileSync(join(root, "tests/fixtures/reports/version-1.json"), "utf8");
    const server = await host(t, element("/lib", `poster="/saved.json"`), {
      routes: { "/saved.json": text("application/json", saved) },
    });
    const page = await open(app.browser, server.url);
    assert.equal(await page.locator(".summary").textContent(), JSON.parse(saved).verdict.summary);
    assert.match(await page.locator(".verdict .badge").textContent(), /Drift: /);
  });

  test("shows a poster without the engine, in the host's colours", async (t) => {
    const report = await check({
      model: sample("fashion.onnx"),
      target: sample("adversarial.zip"),
      reference: sample("reference.zip"),
    });
    const routes = {
      "/saved.json": text("application/json", JSON.stringify(report)),
      "/bad.json": text("application/json", `{"version": 1}`),
    };
    const attributes = `poster="/saved.json" theme="dark" style="--drift-loupe-target: rgb(1, 2, 3)"`;
    const server = await host(t, element("/lib", attributes), { routes });
    const page = await open(app.browser, server.url);
    assert.equal(await page.locator(".summary").textContent(), report.verdict.summary);
    assert.equal(
      await page
        .locator(".bar.target")
        .first()
        .evaluate((it) => getComputedStyle(it).fill),
      "rgb(1, 2, 3)",
    );
    assert.equal(
      await page.locator(".verdict").evaluate((it) => getComputedStyle(it).backgroundColor),
      "rgb(27, 30, 35)",
    );
    assert.deepEqual(
      server.requests.filter((line) => /wasm|worker|samples/.test(line)),
      [],
    );
    const spoil = () => page.locator("drift-loupe").evaluate((it) => it.setAttribute("poster", "/bad.json"));
    assert.match(await after(page, "error", spoil), /bad\.json: cannot be read/);
    const live = await after(page, "report", () => button(page, "Run it here").click());
    assert.match(live.samples[0].name, /^dusty-lens/);
  });

  test("keeps its keys from the host's hotkeys, and leaves the host's pastes alone", async (t) => {
    const page = await open(app.browser, (await host(t, `<textarea></textarea>${element("/lib", "whole-page")}`)).url);
    await page.evaluate(() => document.addEventListener("keydown", ({ key }) => Object.assign(window, { key })));
    await button(page, "Settings").click();
    await page.getByLabel("Group by").pressSequentially("n/");
    assert.equal(await page.evaluate(() => window.key), undefined);
    const paste = (area) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", `${location.origin}/lib/samples/clean.zip`);
      return area.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    };
    assert.equal(await page.locator("textarea").evaluate(paste), true);
  });

  test("fills a parent that fits its content", async (t) => {
    const parents = [
      "display: flex",
      "display: grid; place-items: center",
      "display: flex; flex-direction: column; align-items: center",
    ];
    const body = parents
      .map((style) => `<div style="width: 700px; ${style}"><drift-loupe></drift-loupe></div>`)
      .join("");
    const page = await open(app.browser, (await host(t, body)).url);
    await page.locator(".drop").last().waitFor();
    assert.deepEqual(
      await page.locator("drift-loupe").evaluateAll((all) => all.map((one) => one.offsetWidth)),
      [700, 700, 700],
    );
  });

  test("says what is wrong with its options, and runs once they are gone", async (t) => {
    const page = await open(app.browser, (await host(t, element("/lib", `options="{alpha: 0.01}"`))).url);
    await page.getByText("the options attribute: is not valid JSON").waitFor();
    const remove = () => page.locator("drift-loupe").evaluate((one) => one.removeAttribute("options"));
    assert.equal((await after(page, "report", remove)).verdict.alpha, 0.05);
  });

  test("a poster runs its own view, and comes back after a failure, Cancel and Start over", async (t) => {
    const saved = await stress({
      model: sample("fashion.onnx"),
      data: sample("clean.zip"),
      shifts: ["blur"],
      steps: 1,
    });
    const answers = [(_, response) => response.writeHead(500).end(), () => {}];
    const zip = text("application/zip", readFileSync(sample("clean.zip")));
    const routes = {
      "/saved.json": text("application/json", JSON.stringify(saved)),
      "/t.zip": (...args) => (answers.shift() ?? zip)(...args),
    };
    const body = `<drift-loupe poster="/saved.json" model="/lib/samples/fashion.onnx" target="/t.zip"></drift-loupe>`;
    const page = await open(app.browser, (await host(t, body, { routes })).url);
    const run = () => button(page, "Run it here").click();
    await page.locator("#view").getByText(saved.summary).waitFor();
    assert.match(await after(page, "error", run), /status 500/);
    await run();
    await until(() => answers.length === 0);
    await button(page, "Cancel").click();
    assert.equal((await after(page, "stress", run)).curves[0].shift, "noise");
    await button(page, "Start over").click();
    await page.locator("#view").getByText(saved.summary).waitFor();
    await button(page, "Run it here").waitFor();
  });

  test("has an iframe form", async (t) => {
    const query = "model=samples/fashion.onnx&target=samples/dusty-lens.zip&reference=samples/reference.zip&theme=dark";
    const server = await host(t, `<iframe src="${app.url}/?${query}" width="900" height="700"></iframe>`);
    const frame = (await open(app.browser, server.url)).frameLocator("iframe");
    await frame.getByText(/^Drift:/).waitFor();
    assert.equal(await frame.locator("header").isVisible(), false);
  });
});
