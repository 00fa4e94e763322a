// The service worker. It keeps a copy of the app's own files, and answers from it when the network fails.

/** The build fills these in. `BUILD` changes whenever a file does, which makes browsers install this script anew. */
declare const FILES: string[];
declare const BUILD: string;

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
const cacheName = prefix + BUILD;
const own = new Set(FILES.map((file) => new URL(file, location.href).href));

async function store(): Promise<void> {
  const cache = await caches.open(cacheName);
  await cache.addAll(Array.from(own, (url) => new Request(url, { cache: "no-cache" })));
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
  if (!own.has(url)) return;
  const stored = async (): Promise<Response> =>
    (await caches.match(url, { cacheName, ignoreVary: true })) ?? Response.error();
  event.respondWith(fetch(event.request).catch(stored));
});

export {};
