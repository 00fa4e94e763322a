// Nothing but the app's own files crosses the network, and after one visit not even those.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { after, button, choose, dist, open, sample, serve, suite } from "./support/browser.js";
import { MODEL } from "./support/files.js";

const app = suite();

test("a check makes no request but for the app's own files, from the page or from a worker", async () => {
  const page = await open(app.browser, "about:blank", { serviceWorkers: "allow" });
  const requests = [];
  page.context().on("request", (request) => requests.push([request.method(), request.url(), request.postData()]));
  page.on("websocket", (socket) => requests.push(["SOCKET", socket.url()]));
  await page.goto(app.url);
  await after(page, "report", () => choose(page, "Choose files", [...MODEL, sample("dusty-lens.zip")]));
  await after(page, "report", () => choose(page, "Files for the reference", [sample("reference.zip")]));
  await page.locator(".nearest img").nth(5).waitFor();

  const foreign = () =>
    requests.filter(([method, url, body]) => {
      const own = url.startsWith(app.url) && existsSync(join(dist, url.slice(app.url.length)));
      return !url.startsWith("data:") && !(own && method === "GET" && !body);
    });
  assert.ok(requests.some(([, url]) => url.endsWith("/driftloupe.wasm")));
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
