// The element in documentation sites that are really built, set up as docs/embedding.md says.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dist, open, root, serve, suite, until, wanting } from "./support/browser.js";
import { scratch, written } from "./support/files.js";

const app = suite();
const docs = readFileSync(join(root, "docs/embedding.md"), "utf8");

function snippet(heading, language) {
  return docs.slice(docs.indexOf(`## ${heading}`)).match(new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``))[1];
}

/** Serves a site under a sub-path. `build` gets the site's folder and its address. */
async function site(t, output, build) {
  const folder = scratch();
  mkdirSync(join(folder, output));
  const server = await serve({ "/manual/": join(folder, output) });
  t.after(server.close);
  build(folder, `${server.url}/manual/`);
  return open(app.browser, `${server.url}/manual/`);
}

test("MkDocs Material with instant navigation", { skip: wanting("mkdocs") }, async (t) => {
  const page = await site(t, "site", (folder, url) => {
    const theme = "theme:\n  name: material\n  font: false\n  features: [navigation.instant]\n";
    const files = [
      { name: "mkdocs.yml", data: `site_name: Manual\nsite_url: ${url}\n${theme}${snippet("MkDocs", "yaml")}` },
      { name: "docs/index.md", data: "# Home\n\n[To the demo](demo.md)" },
      { name: "docs/demo.md", data: `# Demo\n\n[To the start](index.md)\n\n${snippet("MkDocs", "html")}` },
    ];
    cpSync(dist, join(written(files, folder), "docs/driftloupe"), { recursive: true });
    execFileSync("mkdocs", ["build", "--quiet"], { cwd: folder, stdio: "pipe" });
  });
  await page.waitForLoadState("networkidle");
  await page.evaluate(() => Object.assign(window, { neverReloaded: true }) && null);
  const ours = () => page.workers().filter((worker) => worker.url().includes("driftloupe"));
  for (const _visit of [1, 2]) {
    await page.getByRole("link", { name: "To the demo" }).click();
    await page.getByText(/^Drift:/).waitFor();
    assert.ok(ours().length > 0);
    await page.getByRole("link", { name: "To the start" }).click();
    await until(() => ours().length === 0);
  }
  assert.equal(await page.evaluate(() => window.neverReloaded), true);
  assert.deepEqual(page.faults, []);
});

test("Sphinx", { skip: wanting("sphinx-build") }, async (t) => {
  const page = await site(t, "html", (folder) => {
    const files = [
      { name: "source/conf.py", data: snippet("Sphinx", "python") },
      { name: "source/index.rst", data: `Demo\n====\n\n${snippet("Sphinx", "rst")}` },
    ];
    cpSync(dist, join(written(files, folder), "source/_static/driftloupe"), { recursive: true });
    execFileSync("sphinx-build", ["-q", "source", "html"], { cwd: folder });
  });
  await page.getByText(/^Drift:/).waitFor();
  assert.deepEqual(page.faults, []);
});
