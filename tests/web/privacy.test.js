// Nothing but the app's own files crosses the network, and after one visit not even those.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  after,
  button,
  choose,
  dist,
  fixture,
  foreignRequests,
  open,
  sample,
  serve,
  suite,
} from "./support/browser.js";
import { MODEL } from "./support/files.js";

const app = suite();

test("a check makes no request but for the app's own files, from the page or from a worker", async () => {
  const page = await open(app.browser, "about:blank", { serviceWorkers: "allow" });
  const foreign = foreignRequests(page, app.url);
  await page.goto(app.url);
  await after(page, "report", () => choose(page, "Choose files", [...MODEL, sample("dusty-lens.zip")]));
  await after(page, "report", () => choose(page, "Files for the reference", [sample("reference.zip")]));
  await page.locator(".nearest img").nth(5).waitFor();

  // Nor does a video, or a format that needs a part of the engine.
  await after(page, "report", () => choose(page, "Files for the target", [fixture("formats/short.mp4")]));
  await after(page, "report", () => choose(page, "Files for the target", [fixture("formats/plain.heic")]));
  assert.ok(app.requests.includes("GET /driftloupe-formats.wasm"));
  assert.deepEqual(foreign(), []);
  assert.deepEqual(await page.context().cookies(), []);
  assert.deepEqual(await page.evaluate(() => [localStorage.length, sessionStorage.length]), [0, 0]);
  assert.deepEqual(page.faults, []);

  // The record would have shown a request from a worker.
  await page.workers()[0].evaluate(() => fetch("control").then(() => {}));
  assert.deepEqual(foreign(), [["GET", `${app.url}/control`, null]]);
});

test("the page's policy blocks scripts and images from elsewhere", async (t) => {
  const elsewhere = await serve();
  t.after(elsewhere.close);
  const page = await open(app.browser, app.url);
  const load = ([tag, src]) =>
    new Promise((resolve) => {
      const handlers = { onload: () => resolve("loaded"), onerror: () => resolve("blocked") };
      document.body.append(Object.assign(document.createElement(tag), { src }, handlers));
    });
  assert.equal(await page.evaluate(load, ["script", `${elsewhere.url}/app.js`]), "blocked");
  assert.equal(await page.evaluate(load, ["img", `${elsewhere.url}/icon.svg`]), "blocked");
  assert.deepEqual(elsewhere.requests, []);
});

test("after one visit under a sub-path, the app and its samples work with the server gone", async (t) => {
  const server = await serve({ "/tools/drift/": dist });
  t.after(server.close);
  const page = await open(app.browser, `${server.url}/tools/drift/`, { serviceWorkers: "allow" });
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  server.close();
  await (await page.context().newCDPSession(page)).send("Network.clearBrowserCache");
  await page.goto(`${server.url}/tools/drift/?theme=dark`);
  assert.equal((await after(page, "report", () => button(page, /^Drift/).click())).verdict.drift, true);
});

test("a part of the engine is fetched when it is first needed, and is kept", async (t) => {
  const server = await serve();
  t.after(server.close);
  const parts = () => server.requests.filter((request) => /driftloupe-\w+\.wasm/.test(request));
  const page = await open(app.browser, server.url, { serviceWorkers: "allow" });
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  for (const name of [/^Drift/, /^Object detection/]) {
    await after(page, "report", () => button(page, name).click());
    await page.locator(".nearest img").first().waitFor();
    await button(page, "Start over").click();
  }
  assert.deepEqual(parts(), []);
  const compare = async () => {
    await choose(page, "Files for the reference", [fixture("formats/rows.parquet")]);
    return after(page, "report", () => choose(page, "Files for the target", [fixture("formats/rows.polars.parquet")]));
  };
  assert.equal((await compare()).target.used, 30);
  assert.deepEqual(parts(), ["GET /driftloupe-formats.wasm"]);
  server.close();
  await (await page.context().newCDPSession(page)).send("Network.clearBrowserCache");
  await page.reload();
  assert.equal((await compare()).target.used, 30);
});
