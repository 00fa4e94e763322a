// Workers that crash or never answer, and what many jobs leave behind.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { after, button, dist, open, serve, suite, text, until } from "./support/browser.js";

const app = suite();

/** The app, with a worker that runs `code` on each request before it handles it. */
async function faulty(t, code) {
  const script = `addEventListener("message", ({ data: { method, args } }) => { ${code} });\n`;
  const worker = text("text/javascript", script + readFileSync(join(dist, "worker.js")));
  const server = await serve({ "/worker.js": worker, "/": dist });
  t.after(server.close);
  return open(app.browser, server.url);
}

test("a sample that crashes workers is skipped by name, and no other is lost", async (t) => {
  const code = `if (method === "observe" && args[0].includes("target") && args[1].includes(41) && !args[3]) throw new Error("boom")`;
  const page = await faulty(t, code);
  const { target, reference } = await after(page, "report", () => button(page, /^Drift/).click());
  assert.deepEqual([target.used, reference.used, target.skipped[0].name], [99, 200, "dusty-lens.zip/041.png"]);
  assert.match(target.skipped[0].reason, /crash.*boom/);
});

test("a crash that no sample explains is reported, and the page stays usable", async (t) => {
  const page = await faulty(t, `if (method === "observe" && args[0].includes("reference")) throw new Error("boom")`);
  assert.match(await after(page, "error", () => button(page, /^Drift/).click()), /a worker crashed.*boom/);
  const { target } = await after(page, "report", () => button(page, "Remove the reference").click());
  assert.equal(target.used, 100);
});

test("a model that crashes its worker is named", async (t) => {
  const page = await faulty(t, `if (method === "build") throw new Error("boom")`);
  assert.match(await after(page, "error", () => button(page, /^Drift/).click()), /fashion\.onnx: could not be .*boom/);
});

test("a run that never ends can be cancelled", async (t) => {
  const page = await faulty(t, `if (method === "observe" && args[0].includes("reference")) for (;;);`);
  await button(page, /^Drift/).click();
  await page.getByText("16 of 300").waitFor();
  await button(page, "Cancel").click();
  await page.getByText("Not run, so there is no result").waitFor();
  const { target } = await after(page, "report", () => button(page, "Remove the reference").click());
  assert.equal(target.used, 100);
});

test("an engine that does not load is reported, and is tried again", async (t) => {
  let down = true;
  const engine = text("application/octet-stream", readFileSync(join(dist, "driftloupe.wasm")));
  const flaky = (request, response) => (down ? response.writeHead(503).end() : engine(request, response));
  const server = await serve({ "/driftloupe.wasm": flaky, "/": dist });
  t.after(server.close);
  const page = await open(app.browser, server.url);
  assert.match(
    await after(page, "error", () => button(page, /^Drift/).click()),
    /the engine: did not load \(status 503/,
  );
  down = false;
  assert.equal((await after(page, "report", () => button(page, /^Drift/).click())).verdict.drift, true);
});

test("twenty checks and cancellations leak neither workers nor memory", async (t) => {
  const spy = `if (method === "start" && !self.memories) {
    self.memories = [];
    const { instantiate } = WebAssembly;
    WebAssembly.instantiate = async (...given) => {
      const instance = await instantiate(...given);
      memories.push(instance.exports.memory);
      return instance;
    };
  }`;
  const page = await faulty(t, spy);
  const devtools = await page.context().newCDPSession(page);
  const memory = async () => {
    await devtools.send("HeapProfiler.collectGarbage");
    const sizes = page.workers().map((worker) => worker.evaluate(() => self.memories[0].buffer.byteLength));
    const engines = (await Promise.all(sizes)).reduce((a, b) => a + b);
    return { engines, page: (await devtools.send("Runtime.getHeapUsage")).usedSize };
  };
  await after(page, "report", () => button(page, /^Drift/).click());
  const sizes = [];
  for (let round = 1; round <= 20; round++) {
    // Each seed makes the page observe both sets again.
    await page.locator("drift-loupe").evaluate((element, seed) => {
      const cancel = ({ detail }) => {
        if (detail.done === 0) return;
        element.removeEventListener("progress", cancel);
        element.shadowRoot.querySelector(".cancel").click();
      };
      element.addEventListener("progress", cancel);
      element.options = { seed, subset: 50, permutations: 99 };
    }, round);
    await after(page, "report", () => button(page, "Run").click());
    await page.locator("ol.gallery > li").nth(5).locator("img").first().waitFor();
    if (round === 5 || round === 20) sizes.push(await memory());
  }
  t.diagnostic(`bytes after 5 and 20 rounds: ${JSON.stringify(sizes)}`);
  assert.ok(page.workers().length <= (await page.evaluate(() => navigator.hardwareConcurrency)) + 1);
  assert.ok(sizes[1].engines < 1.15 * sizes[0].engines && sizes[1].page < sizes[0].page + 1.5e6);
  await page.locator("drift-loupe").evaluate((element) => element.remove());
  await until(() => page.workers().length === 0);
});
