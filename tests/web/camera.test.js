// The Camera tab, on Chromium's fake capture device, which plays a file in a loop.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { after, button, choose, foreignRequests, launch, open, sample, serve } from "./support/browser.js";
import { MODEL, written } from "./support/files.js";

const [WIDTH, HEIGHT, RATE] = [160, 120, 5];

/** A tiled wall with someone walking past. `covered` says so for each second. */
function film(seconds, covered) {
  const frames = Array.from({ length: seconds * RATE }, (_, frame) => {
    const level = (x, y) =>
      y > 40 && Math.abs(x - ((frame * 9) % 300)) < 14
        ? 40
        : 70 + ((Math.floor(x / 11) * 37 + Math.floor(y / 9) * 53) % 120);
    const light = Uint8Array.from({ length: WIDTH * HEIGHT }, (_, at) =>
      covered(frame / RATE) ? 22 + (at % 3) : level(at % WIDTH, Math.floor(at / WIDTH)),
    );
    return [Buffer.from("FRAME\n"), light, Buffer.alloc((WIDTH * HEIGHT) / 2, 128)];
  });
  const data = Buffer.concat([
    Buffer.from(`YUV4MPEG2 W${WIDTH} H${HEIGHT} F${RATE}:1 Ip A1:1 C420jpeg\n`),
    ...frames.flat(),
  ]);
  return join(written([{ name: "film.y4m", data }]), "film.y4m");
}

async function watching(t, file, options = { permissions: ["camera"] }) {
  const args = ["--use-fake-device-for-media-stream", `--use-file-for-fake-video-capture=${file}`];
  const [browser, server] = await Promise.all([launch("chromium", { args }), serve()]);
  t.after(() => Promise.all([browser.close(), server.close()]));
  const page = await open(browser, "about:blank", options);
  await page.addInitScript(() => {
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    window.streams = [];
    navigator.mediaDevices.getUserMedia = (wanted) => {
      window.streams.push(ask(wanted));
      return window.streams.at(-1);
    };
  });
  await page.goto(`${server.url}/?view=camera`);
  const foreign = foreignRequests(page, server.url);
  const active = () => page.evaluate(async () => (await Promise.all(window.streams)).map((stream) => stream.active));
  return { page, foreign, active };
}

test("the camera starts on a click, learns its scene, alarms while it is covered, and keeps nothing", async (t) => {
  const { page, foreign, active } = await watching(
    t,
    film(24, (second) => second >= 10 && second < 16),
  );
  await button(page, "Start the camera").waitFor();
  assert.deepEqual(await active(), []);
  await button(page, "Start the camera").click();
  await page.locator(".verdict").getByText("No fault found").waitFor();
  assert.equal((await after(page, "alarm", () => {})).alarm, "covered");
  await page.locator(".verdict").getByText("the lens is covered").waitFor();
  assert.equal((await after(page, "alarm", () => {})).alarm, null);
  await button(page, "Stop the camera").click();
  assert.deepEqual(await active(), [false]);
  const stored = () => Promise.all([localStorage.length, sessionStorage.length, indexedDB.databases(), caches.keys()]);
  assert.deepEqual([await page.evaluate(stored), foreign(), page.faults], [[0, 0, [], []], [], []]);
});

test("with a model and a reference it judges from the first frame, and stops with its tab", async (t) => {
  const { page, active } = await watching(
    t,
    film(2, () => true),
  );
  await choose(page, "Files for the model", MODEL);
  await choose(page, "Files for the reference", [sample("reference.zip")]);
  await page.getByText("compared with your reference").waitFor();
  assert.equal((await after(page, "alarm", () => button(page, "Start the camera").click())).alarm, "covered");
  await page.getByText("The model sees:").waitFor();
  await page.getByRole("tab", { name: "Check" }).click();
  assert.deepEqual(await active(), [false]);
});

test("a camera that is not allowed says so", async (t) => {
  const { page } = await watching(
    t,
    film(1, () => false),
    { permissions: [] },
  );
  assert.match(
    await after(page, "error", () => button(page, "Start the camera").click()),
    /the camera: was not allowed/,
  );
});
