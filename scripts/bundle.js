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

/**
 * Builds one file that imports no other, so that it can be copied, or loaded from another origin, alone.
 * @param {string} name
 * @param {string} entry
 * @param {{ node?: boolean, banner?: string, define?: Record<string, string>, format?: "es" | "iife" }} [options]
 */
function bundle(name, entry, { node = false, banner, define, format = "es" } = {}) {
  return build({
    configFile: false,
    root: join(root, "www"),
    publicDir: false,
    logLevel: "warn",
    define,
    ssr: { noExternal: true },
    build: {
      outDir: dist,
      emptyOutDir: false,
      ssr: node,
      target: node ? "node20" : BROWSERS,
      lib: { entry, formats: [format], name: "driftloupe" },
      license: { fileName: `licenses/${name}.md` },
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

/** The page shows what each sample weighs before it is fetched. */
function weighSamples() {
  const list = join(dist, "samples/samples.json");
  /** @type {{ files: Record<string, string[]> }[]} */
  const samples = JSON.parse(readFileSync(list, "utf8"));
  const weighed = samples.map((sample) => {
    const files = Object.values(sample.files).flat();
    return { ...sample, bytes: files.reduce((sum, file) => sum + statSync(join(dist, "samples", file)).size, 0) };
  });
  writeFileSync(list, JSON.stringify(weighed));
}

export async function bundleAll() {
  rmSync(dist, { recursive: true, force: true });
  cpSync(join(root, "www/public"), dist, { recursive: true });
  cpSync(engineFile, join(dist, "driftloupe.wasm"));
  weighSamples();
  await bundle("drift-loupe", "drift-loupe.ts");
  await bundle("worker", "worker/browser.ts");
  await bundle("app", "app/app.ts");

  const app = readdirSync(dist, { recursive: true, encoding: "utf8" })
    .filter((file) => statSync(join(dist, file)).isFile() && !file.startsWith("licenses"))
    .sort();
  const hash = app.reduce((sum, file) => sum.update(readFileSync(join(dist, file))), createHash("sha256"));
  const urls = app.map((file) => `./${file.replaceAll(sep, "/").replace("index.html", "")}`);
  const define = { FILES: JSON.stringify(urls), BUILD: JSON.stringify(hash.digest("hex").slice(0, 16)) };
  await bundle("offline", "app/offline.ts", { define, format: "iife" });

  await bundle("index", "index.ts");
  await bundle("node", "node.ts", { node: true });
  await bundle("node-worker", "worker/node.ts", { node: true });
  await bundle("serve", "node/serve.ts", { node: true, banner: "#!/usr/bin/env node" });
  chmodSync(join(dist, "serve.js"), 0o755);

  run("npm", ["exec", "--", "tsc", "--project", "www/tsconfig.types.json"], "Could not write the package's types.");
  const types = readFileSync(join(engineFolder, "driftloupe.d.ts"), "utf8");
  mkdirSync(join(dist, "types/engine"));
  writeFileSync(join(dist, "types/engine/driftloupe.d.ts"), `/// <reference lib="esnext.disposable" />\n${types}`);
}
