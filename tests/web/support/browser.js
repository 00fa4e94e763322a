// A browser, a server for dist/, and the steps that most tests of the page share.
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { after as afterAll, afterEach, before } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium, firefox } from "playwright-core";
import sirv from "sirv";

export const root = fileURLToPath(new URL("../../..", import.meta.url));
export const dist = join(root, "dist");
export const fixture = (name) => join(root, "tests/fixtures", name);
export const sample = (name) => join(root, "www/public/samples", name);

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 90_000);
/** Most pages close too soon to gain from optimised code, so Chromium optimises only the hottest functions. */
const BRIEF = { args: ["--js-flags=--wasm-tiering-budget=200000000"] };
const BROWSERS = {
  chromium: {
    commands: ["chromium", "chromium-browser", "google-chrome"],
    elsewhere: ["/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"],
    launch: (executablePath, more) =>
      chromium.launch({ executablePath, ...more, args: ["--disable-gpu", "--disable-quic", ...(more.args ?? [])] }),
  },
  firefox: {
    commands: ["firefox-esr", "firefox"],
    elsewhere: ["/Applications/Firefox.app/Contents/MacOS/firefox"],
    // This channel drives a stock Firefox. Playwright is pinned, as later ones send commands that its ESR lacks.
    launch: (executablePath) => firefox.launch({ executablePath, channel: "moz-firefox" }),
  },
};

function onPath(command) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, command))
    .find(existsSync);
}

function findBrowser(name) {
  const { commands, elsewhere } = BROWSERS[name];
  return process.env[name.toUpperCase()] ?? commands.map(onPath).find(Boolean) ?? elsewhere.find(existsSync);
}

/** Why a test that needs an optional program is skipped. In CI none is. */
export function wanting(program) {
  const found = program in BROWSERS ? findBrowser(program) : onPath(program);
  return !found && !process.env.CI && `${program} is not installed`;
}

export function launch(name = "chromium", more = {}) {
  const path = findBrowser(name);
  if (!path) throw new Error(`Cannot find ${name}. Install it, or set ${name.toUpperCase()} to its path.`);
  return BROWSERS[name].launch(path, more);
}

/** Serves each value of `routes` under its key: a folder, or a function that answers requests. */
export async function serve(routes = { "/": dist }, headers = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    const [prefix, route] = Object.entries(routes).find(([key]) => request.url.startsWith(key)) ?? [];
    if (!route) return response.writeHead(404).end();
    request.url = request.url.slice(prefix.lastIndexOf("/"));
    (typeof route === "string" ? sirv(route, { dev: true }) : route)(request, response);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}

/** A browser and the app's server, for the tests of the current suite. */
export function suite(name = "chromium", headers = {}) {
  const app = {};
  before(async () => Object.assign(app, { browser: await launch(name, BRIEF) }, await serve(undefined, headers)));
  afterEach(() => Promise.all(app.browser.contexts().map((context) => context.close())));
  afterAll(async () => {
    await app.browser?.close();
    app.close?.();
  });
  return app;
}

export async function until(condition) {
  for (let tries = 0; !condition(); tries++) {
    if (tries === 600) throw new Error(`Still false: ${condition}`);
    await setTimeout(50);
  }
}

export function text(type, body) {
  return (_, response) => response.writeHead(200, { "Content-Type": type }).end(body);
}

/** Opens a page in a context of its own. `page.faults` collects uncaught errors and CSP violations. */
export async function open(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, serviceWorkers: "block", ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on("console", (line) => /Content.Security.Policy/.test(line.text()) && page.faults.push(line.text()));
  await page.goto(url);
  return page;
}

/** Records every request of a page, its workers and its service worker. Returns those for none of the app's files. */
export function foreignRequests(page, origin) {
  const requests = [];
  page.context().on("request", (request) => requests.push([request.method(), request.url(), request.postData()]));
  page.on("websocket", (socket) => requests.push(["SOCKET", socket.url()]));
  const isOwn = ([method, url, body]) =>
    /^(data|blob):/.test(url) ||
    (url.startsWith(origin) && existsSync(join(dist, url.slice(origin.length))) && method === "GET" && !body);
  return () => requests.filter((request) => !isOwn(request));
}

/** Does `action`, and returns the detail of the element's next event of this type. An error event rejects. */
export async function after(page, type, action) {
  const outcome = await page.evaluateHandle((type) => {
    const element = document.querySelector("drift-loupe");
    const promise = new Promise((resolve, reject) => {
      element.addEventListener(type, ({ detail }) => resolve(type === "error" ? detail.message : detail));
      element.addEventListener("error", ({ detail }) => reject(new Error(detail.message)));
    });
    promise.catch(() => {});
    return { promise };
  }, type);
  await action();
  const late = setTimeout(PATIENCE_MS, null, { ref: false }).then(() => Promise.reject(new Error(`No ${type} event`)));
  return Promise.race([outcome.evaluate(({ promise }) => promise), late]).finally(() => outcome.dispose());
}

export function button(page, name) {
  return page.getByRole("button", { name, exact: typeof name === "string" });
}

/** Gives files or a folder to the picker that a button opens. */
export async function choose(page, name, files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, name).click()]);
  await chooser.setFiles(files);
}

/** Drops files and folders from the disk on an element, as the operating system would. Chromium only. */
export async function drop(page, selector, files) {
  const { x, y, width, height } = await page.locator(selector).boundingBox();
  const session = await page.context().newCDPSession(page);
  const event = { x: x + width / 2, y: y + height / 2, data: { items: [], files, dragOperationsMask: 1 } };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, ...event });
  }
}
