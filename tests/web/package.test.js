// The tarball of `npm pack`, installed outside the checkout.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { build, createServer } from "vite";
import { after, button, open, root, serve, suite } from "./support/browser.js";
import { scratch, written } from "./support/files.js";

const app = suite();
const project = scratch();
const SAMPLES = "node_modules/driftloupe/dist/samples";
const run = (command, ...args) => execFileSync(command, args, { cwd: project, encoding: "utf8", stdio: "pipe" });

before(() => {
  const [{ filename }] = JSON.parse(run("npm", "pack", root, "--json", "--ignore-scripts"));
  written([{ name: "package.json", data: `{ "type": "module", "private": true }` }], project);
  run("npm", "install", "--offline", "--no-audit", `./${filename}`);
});

test("the manual's examples run in Node", () => {
  const blocks = readFileSync(join(root, "docs/javascript.md"), "utf8").matchAll(/```js\n(.*?)```/gs);
  const script = Array.from(blocks, ([, code]) => code).join("\n");
  written([{ name: "examples.js", data: script }], project);
  assert.match(run(process.execPath, "examples.js"), /The target has drifted/);
});

test("the types check a caller", () => {
  const code = `import { check, type Report } from "driftloupe";
    import "driftloupe/element";
    const report: Report = await check({ model: "m.onnx", target: new File([], "a.png"), tests: ["ks:pca"] });
    export const level: "low" | "moderate" | "high" | null = report.verdict.level;
    document.createElement("drift-loupe").view = "stress";
    // @ts-expect-error
    await check({ model: "m.onnx", target: "data", svd: "half" });`;
  written([{ name: "caller.ts", data: code }], project);
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "caller.ts"];
  assert.equal(run(join(root, "node_modules/.bin/tsc"), ...flags), "");
});

test("a Vite app runs the API and the element, built and in development", async (t) => {
  const main = `import { check } from "driftloupe";
    import "driftloupe/element";
    const { verdict } = await check({ model: "fashion.onnx", target: "clean.zip", reference: "reference.zip" });
    document.querySelector("output").value = "drift: " + verdict.drift;`;
  const index = `<output></output><drift-loupe model="fashion.onnx" target="dusty-lens.zip" reference="reference.zip"></drift-loupe>
    <script type="module" src="./main.js"></script>`;
  written(
    [
      { name: "main.js", data: main },
      { name: "index.html", data: index },
    ],
    project,
  );
  const config = { root: project, configFile: false, publicDir: SAMPLES, base: "./", logLevel: "error" };
  await build(config);
  const built = await serve({ "/app/": join(project, "dist") });
  t.after(built.close);
  const development = await (await createServer({ ...config, server: { host: "127.0.0.1", port: 0 } })).listen();
  t.after(() => development.close());
  for (const url of [`${built.url}/app/`, development.resolvedUrls.local[0]]) {
    const page = await open(app.browser, url);
    await page.getByText("drift: false").waitFor();
    await page.getByText(/^Drift:/).waitFor();
    await page.close();
  }
});

test("the package's command serves the app, and gives its workers no network", async (t) => {
  const server = spawn(join(project, "node_modules/.bin/driftloupe-serve"), ["--port", "0"]);
  t.after(() => server.kill());
  const [url] = `${await once(server.stdout, "data")}`.match(/http:\S+/);
  const page = await open(app.browser, url);
  assert.equal((await after(page, "report", () => button(page, /^Drift/).click())).verdict.drift, true);
  await assert.rejects(
    page.workers()[0].evaluate(() => fetch("icon.svg")),
    /Failed to fetch/,
  );
});
