// Drops folders of photos on the page in Chromium, and prints the time and the memory for each.
// Usage, after `npm run build`, on Linux: node bench/page-scale.js MODEL.onnx FOLDER...
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

// Imported by a computed name, which keeps the tests' untyped helpers from the type checker.
const { after, drop, launch, open, serve } = await import(`${"../tests/web/support/browser.js"}`);

const [model = "", ...folders] = process.argv.slice(2).map((path) => resolve(path));
const modelFiles = [model, join(dirname(model), "config.json")].filter(existsSync);

/**
 * The peak resident memory of the process that holds the page and its workers, in megabytes.
 * @param {import("playwright-core").Browser} browser
 */
async function peak(browser) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const statuses = processInfo.filter(({ type }) => type === "renderer").map(({ id }) => `/proc/${id}/status`);
  return Math.max(...statuses.map((path) => Number(readFileSync(path, "utf8").match(/VmHWM:\s*(\d+)/)?.[1]) / 1000));
}

const server = await serve();
for (const folder of folders) {
  const browser = await launch();
  const page = await open(browser, server.url);
  const started = performance.now();
  const { target } = await after(page, "report", () => drop(page, ".drop", [...modelFiles, folder]));
  const seconds = (performance.now() - started) / 1000;
  console.log(`${target.used} samples: ${seconds.toFixed(1)} s, ${Math.round(await peak(browser))} MB at the peak`);
  await browser.close();
}
server.close();
