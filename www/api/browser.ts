import type { Reply } from "../worker/protocol.ts";
import type { EngineFile } from "./engine.ts";
import type { Platform } from "./platform.ts";
import { download } from "./sources.ts";
import { unroll } from "./video.ts";

// Bundlers recognise this form, and copy these files into the app that imports the package.
const FILES: Record<EngineFile, URL> = {
  "driftloupe.wasm": new URL(/* @vite-ignore */ "./driftloupe.wasm", import.meta.url),
  "driftloupe-text.wasm": new URL(/* @vite-ignore */ "./driftloupe-text.wasm", import.meta.url),
  "driftloupe-formats.wasm": new URL(/* @vite-ignore */ "./driftloupe-formats.wasm", import.meta.url),
  "driftloupe-operators.wasm": new URL(/* @vite-ignore */ "./driftloupe-operators.wasm", import.meta.url),
};
const worker = new URL(/* @vite-ignore */ "./worker.js", import.meta.url);

let relay: string | undefined;

/** A worker's script must have the page's origin. It may import from any other. */
function workerUrl(): URL | string {
  if (worker.origin === globalThis.origin) return worker;
  relay ??= URL.createObjectURL(new Blob([`import ${JSON.stringify(worker)};`], { type: "text/javascript" }));
  return relay;
}

export const browser: Platform = {
  get cores() {
    return navigator.hardwareConcurrency;
  },

  get memory() {
    // Only Chromium tells, in gigabytes. Any other browser may be a phone's, which allows a tab about 1.5.
    const { deviceMemory = 3 } = navigator as { deviceMemory?: number };
    return (deviceMemory * 2 ** 30) / 2;
  },

  parts: [],
  unroll,

  async compile(file) {
    const engine = FILES[file];
    const response = await fetch(engine);
    if (!response.ok) throw new Error(`status ${response.status} for ${engine}`);
    // Streaming needs this type, which some static hosts do not send.
    const typed = response.headers.get("content-type") === "application/wasm";
    return typed ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
  },

  spawn({ reply, crash }) {
    const thread = new Worker(workerUrl(), { type: "module", name: "driftloupe" });
    thread.onmessage = ({ data }: MessageEvent<Reply>) => reply(data);
    thread.onmessageerror = () => crash("a reply was lost");
    thread.onerror = (event) => {
      event.preventDefault();
      crash(event.message ?? `${worker} did not load, or the page's Content Security Policy blocks it`);
    };
    return { post: (request) => thread.postMessage(request), terminate: () => thread.terminate() };
  },

  locate(location, beside, signal) {
    return download(
      browser,
      new URL(location, globalThis.document?.baseURI ?? globalThis.location.href),
      beside,
      signal,
    );
  },

  async share(content) {
    return content instanceof Blob ? content : new Blob([content as BlobPart]);
  },
};
