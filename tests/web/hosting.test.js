// Servers and browsers as they are: odd addresses, other origins, failures, updates and the Back button.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import sirv from "sirv";
import { check } from "../../dist/node.js";
import { bundleSite } from "../../scripts/bundle.js";
import { after, button, dist, launch, open, sample, serve, suite, text } from "./support/browser.js";
import { scratch } from "./support/files.js";

const app = suite();
const file = (name) => text("application/octet-stream", readFileSync(sample(name)));
const reportOf = async (page) => {
  await page.locator(".map").waitFor();
  return page.locator("drift-loupe").evaluate((element) => element.report);
};
async function served(t, ...args) {
  const server = await serve(...args);
  t.after(server.close);
  return server;
}

test("an address may hold a space, or lack an extension", async (t) => {
  const { url } = await served(t, {
    "/my%20model.onnx": file("fashion.onnx"),
    "/api/7": file("clean.zip"),
    "/api/model": file("fashion.onnx"),
    "/": dist,
  });
  for (const model of ["my%20model.onnx", "api/model"]) {
    assert.equal((await reportOf(await open(app.browser, `${url}/?model=${model}&target=api/7`))).target.used, 100);
  }
});

test("files come from another origin, whose 404s have no CORS header", async (t) => {
  const shared = (name) => (request, response) =>
    file(name)(request, response.setHeader("Access-Control-Allow-Origin", "*"));
  const other = await served(t, {
    "/m.onnx.data": undefined,
    "/m.onnx_data": undefined,
    "/m.onnx": shared("fashion.onnx"),
    "/config.json": shared("config.json"),
    "/t.zip": shared("clean.zip"),
  });
  const body = `<script type="module" src="/lib/drift-loupe.js"></script><drift-loupe model="${other.url}/m.onnx" target="${other.url}/t.zip"></drift-loupe>`;
  const { url } = await served(t, { "/lib/": dist, "/": text("text/html", body) });
  assert.equal((await reportOf(await open(app.browser, url))).recipe.origin, "config.json");
});

test("a connection that drops on config.json is an error, not a guess", async (t) => {
  const { url } = await served(t, { "/samples/config.json": (request) => request.socket.destroy(), "/": dist });
  const lost = /config\.json: cannot be downloaded/;
  await assert.rejects(check({ model: `${url}/samples/fashion.onnx`, target: sample("clean.zip") }), lost);
  await (await open(app.browser, `${url}/?model=samples/fashion.onnx`)).getByText(lost).waitFor();
});

test("the package has no file that a documentation site would take for a page", () => {
  assert.deepEqual(
    readdirSync(dist, { recursive: true }).filter((name) => /\.(md|rst)$/.test(name)),
    [],
  );
});

/** The app with its offline copy in place, on a server whose answers can be swapped. */
async function installed(t) {
  const site = { answer: sirv(dist, { dev: true }) };
  const { url } = await served(
    t,
    { "/": (request, response) => site.answer(request, response) },
    { "Cache-Control": "no-cache" },
  );
  const page = await open(app.browser, url, { serviceWorkers: "allow" });
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  return [page, site];
}

for (const [how, answer] of [
  ["hangs", () => {}],
  ["answers 503", (_, response) => response.writeHead(503).end()],
]) {
  test(`the offline copy serves when the server ${how}`, async (t) => {
    const [page, site] = await installed(t);
    site.answer = answer;
    await page.reload();
    assert.equal((await after(page, "report", () => button(page, /^Drift/).click())).verdict.drift, true);
  });
}

test("a tab that stays open across an update is told to reload, and then works", async (t) => {
  const [[page, site], next] = await Promise.all([installed(t), bundleSite(scratch(), "next")]);
  site.answer = sirv(next.folder, { dev: true });
  assert.match(await after(page, "error", () => button(page, /^Drift/).click()), /was updated.*Reload the page/);
  await page.reload();
  assert.equal((await after(page, "report", () => button(page, /^Drift/).click())).verdict.drift, true);
});

test("a page that comes back from the back-forward cache has its report, and goes on working", async (t) => {
  const browser = await launch("chromium", { ignoreDefaultArgs: ["--disable-back-forward-cache"] });
  t.after(() => browser.close());
  const { url } = await served(
    t,
    { "/away": text("text/html", "<script>setTimeout(() => history.back(), 500)</script>"), "/": dist },
    { "Cache-Control": "max-age=60" },
  );
  const page = await open(browser, url);
  await after(page, "report", () => button(page, /^Drift/).click());
  // Playwright loses track of a restored page, so the page does the rest itself.
  const session = await page.context().newCDPSession(page);
  await page.evaluate(() => {
    const element = document.querySelector("drift-loupe");
    addEventListener("pageshow", () => {
      const kept = element.report.target.name;
      element.addEventListener("report", ({ detail }) =>
        Object.assign(window, { outcome: [kept, detail.verdict.alpha] }),
      );
      element.options = { alpha: 0.01, seed: 1 };
    });
    setTimeout(() => location.assign("/away"));
  });
  let outcome;
  for (let tries = 0; !outcome && tries < 150; tries++) {
    await new Promise((resolve) => setTimeout(resolve, 200));
    outcome = await session.send("Runtime.evaluate", { expression: "window.outcome", returnByValue: true }).then(
      ({ result }) => result.value,
      () => undefined,
    );
  }
  assert.deepEqual(outcome, ["dusty-lens.zip", 0.01]);
});
