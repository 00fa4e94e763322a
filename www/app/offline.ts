// The service worker. It keeps a copy of the app's own files, and answers from it when the server fails or hangs.

/** The build fills these in. `STAMP` changes whenever a file does, which makes browsers install this script anew. */
declare const FILES: string[];
/** Those among them that are kept only once they have been needed. */
declare const PARTS: string[];
declare const STAMP: string;

// TypeScript's types for workers cannot be loaded together with those for pages.
interface WorkerEvent extends Event {
  request: Request;
  respondWith(response: Promise<Response>): void;
  waitUntil(work: Promise<unknown>): void;
}
declare const clients: { claim(): Promise<void> };
declare function skipWaiting(): Promise<void>;
declare function addEventListener(type: string, listener: (event: WorkerEvent) => void): void;

const prefix = `driftloupe ${location.pathname} `;
const cacheName = prefix + STAMP;
const own = new Set(FILES.map((file) => new URL(file, location.href).href));

/** A server that has not begun to answer by then is taken to be down, and for a while nobody waits for it. */
const [PATIENCE_MS, DOWN_MS] = [3000, 30_000];
let downUntil = 0;

async function answer(request: Request, url: string): Promise<Response> {
  const stored = await caches.match(url, { cacheName, ignoreVary: true });
  if (!stored) {
    const response = await fetch(request);
    // A full disk costs the offline copy, and not this answer.
    if (response.ok) await (await caches.open(cacheName)).put(url, response.clone()).catch(() => undefined);
    return response;
  }
  if (Date.now() < downUntil) return stored;
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fetch(request).catch(() => undefined), late]);
  if (response && response.status < 500) return response;
  downUntil = Date.now() + DOWN_MS;
  return stored;
}

async function store(): Promise<void> {
  const cache = await caches.open(cacheName);
  const first = Array.from(own).filter((url) => !PARTS.some((part) => url.endsWith(part)));
  await cache.addAll(first.map((url) => new Request(url, { cache: "no-cache" })));
  await skipWaiting();
}

async function takeOver(): Promise<void> {
  const stale = (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== cacheName);
  await Promise.all(stale.map((name) => caches.delete(name)));
  await clients.claim();
}

addEventListener("install", (event) => event.waitUntil(store()));
addEventListener("activate", (event) => event.waitUntil(takeOver()));
addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  const url = origin + pathname.replace(/index\.html$/, "");
  if (own.has(url)) event.respondWith(answer(event.request, url));
});

export {};
