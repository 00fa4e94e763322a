// Writes dist/, which is both the static site and the npm package's content.
import { createHash } from "node:crypto";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { build } from "vite";
import { engineFile, engineFolder } from "./engine.js";
import { root, run } from "./setup.js";

const dist = join(root, "dist");
// The oldest browsers with the CSS and the WebAssembly features in use.
const BROWSERS = ["chrome123", "firefox128", "safari17.5"];

/** @typedef {{ folder: string, stamp: string }} Site */

/**
 * Builds one file that imports no other, so that it can be copied, or loaded from another origin, alone.
 * @param {Site} site
 * @param {string} name
 * @param {string} entry
 * @param {{ node?: boolean, banner?: string, define?: Record<string, string>, format?: "es" | "iife" }} [options]
 */
function bundle({ folder, stamp }, name, entry, { node = false, banner, define, format = "es" } = {}) {
  return build({
    configFile: false,
    root: join(root, "www"),
    publicDir: false,
    logLevel: "warn",
    define: { STAMP: JSON.stringify(stamp), ...define },
    ssr: { noExternal: true },
    build: {
      outDir: folder,
      emptyOutDir: false,
      ssr: node,
      target: node ? "node26" : BROWSERS,
      lib: { entry, formats: [format], name: "driftloupe" },
      // Not .md, which a documentation site that holds this folder would turn into pages.
      license: { fileName: `licenses/${name}.txt` },
      rolldownOptions: {
        output: {
          entryFileNames: `${name}.js`,
          codeSplitting: false,
          // The marks that keep this build from resolving the engine must not keep an app's bundler from it.
          comments: { annotation: false },
          minify: !node,
          postBanner: banner,
        },
      },
    },
  });
}

/**
 * The page shows what each sample weighs before it is fetched.
 * @param {string} folder
 */
function weighSamples(folder) {
  const list = join(folder, "samples/samples.json");
  /** @type {{ files: Record<string, string[]> }[]} */
  const samples = JSON.parse(readFileSync(list, "utf8"));
  const weighed = samples.map((sample) => {
    const files = Object.values(sample.files).flat();
    return { ...sample, bytes: files.reduce((sum, file) => sum + statSync(join(folder, "samples", file)).size, 0) };
  });
  writeFileSync(list, JSON.stringify(weighed));
}

/** @param {string} folder */
function filesIn(folder) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => statSync(join(folder, file)).isFile())
    .sort();
}

/**
 * The app and the element. Returns what other bundles must share with them.
 * @param {string} folder
 * @param {string} version
 * @returns {Promise<Site>}
 */
export async function bundleSite(folder, version) {
  const sources = filesIn(join(root, "www")).map((file) => readFileSync(join(root, "www", file)));
  const hash = sources.reduce((sum, source) => sum.update(source), createHash("sha256").update(version));
  const site = { folder, stamp: hash.digest("hex").slice(0, 16) };
  rmSync(folder, { recursive: true, force: true });
  cpSync(join(root, "www/public"), folder, { recursive: true });
  cpSync(engineFile, join(folder, "driftloupe.wasm"));
  const parts = readdirSync(engineFolder).filter((file) => /^driftloupe-\w+\.wasm$/.test(file));
  for (const part of parts) cpSync(join(engineFolder, part), join(folder, part));
  weighSamples(folder);
  await bundle(site, "drift-loupe", "drift-loupe.ts");
  await bundle(site, "worker", "worker/browser.ts");
  await bundle(site, "app", "app/app.ts");
  const app = filesIn(folder).filter((file) => !file.startsWith("licenses"));
  const urls = app.map((file) => `./${file.replaceAll(sep, "/").replace("index.html", "")}`);
  const define = { FILES: JSON.stringify(urls), PARTS: JSON.stringify(parts) };
  await bundle(site, "offline", "app/offline.ts", { define, format: "iife" });
  return site;
}

export async function bundleAll() {
  const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const site = await bundleSite(dist, version);
  await bundle(site, "index", "index.ts");
  await bundle(site, "node", "node.ts", { node: true });
  await bundle(site, "node-worker", "worker/node.ts", { node: true });
  await bundle(site, "serve", "node/serve.ts", { node: true, banner: "#!/usr/bin/env node" });
  chmodSync(join(dist, "serve.js"), 0o755);

  run("npm", ["exec", "--", "tsc", "--project", "www/tsconfig.types.json"], "Could not write the package's types.");
  const types = readFileSync(join(engineFolder, "driftloupe.d.ts"), "utf8");
  mkdirSync(join(dist, "types/engine"));
  writeFileSync(join(dist, "types/engine/driftloupe.d.ts"), `/// <reference lib="esnext.disposable" />\n${types}`);
}
