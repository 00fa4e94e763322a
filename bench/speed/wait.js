// How long a person waits in the page: for the early verdict, and for the report.
// Usage, after `npm run bench -- resnet18`: node bench/speed/wait.js [FOLDER]
import { join, resolve } from "node:path";

// Imported by a computed name, which keeps the tests' untyped helpers from the type checker.
const { after, drop, launch, open, serve } = await import(`${"../../tests/web/support/browser.js"}`);

const folder = resolve(process.argv[2] ?? "target/speed");
const model = ["model.onnx", "config.json"].map((file) => join(folder, "resnet18", file));
const [server, rounds] = [await serve(), Number(process.env.ROUNDS ?? 3)];

/**
 * Seconds from the target's drop, in a new browser that has the model and the reference.
 * @param {string} target
 * @param {boolean} attributions
 */
async function wait(target, attributions) {
  const browser = await launch();
  const page = await open(browser, server.url);
  await page.evaluate(`document.querySelector("drift-loupe").options = { attributions: ${attributions} }`);
  await drop(page, ".drop", model);
  await drop(page, "[data-slot=reference]", [join(folder, "others")]);
  await page.locator("[data-slot=reference]").getByText("others").waitFor();
  const started = performance.now();
  const since = () => `${((performance.now() - started) / 1000).toFixed(1)} s`;
  const early = page.getByText("Early verdict").waitFor().then(since, String);
  await after(page, "report", () => drop(page, "[data-slot=target]", [join(folder, target)]));
  const times = `early verdict ${await Promise.race([early, "none"])}, report ${since()}`;
  await browser.close();
  return times;
}

for (let round = 0; round < rounds; round++) {
  console.log("Dark photos:", await wait("dark", true));
  console.log("Clean photos:", await wait("photos", true));
  console.log("Clean photos, without attributions:", await wait("photos", false));
}
server.close();
