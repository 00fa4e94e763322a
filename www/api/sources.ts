import { DriftloupeError, messageOf } from "./error.ts";
import type { Platform } from "./platform.ts";

export type Content = Blob | Uint8Array | ArrayBuffer;

/** Content under a name. The name may hold folders, which give class labels and timeline windows. */
export interface Named {
  name: string;
  data: Content;
}

/** A `File`, bytes, or a URL. In Node, a string is a path to a file or folder, unless it is an HTTP URL. */
export type Source = Content | Named | URL | string;
export type Sources = Source | Iterable<Source>;

/** A file as workers get it. A string is a path. */
export interface Entry {
  name: string;
  size: number;
  content: Blob | Uint8Array | string;
}

/** The paths to look at, from the folder of a model with this path. */
export type Companions = (model: string) => Promise<string[]>;

function isContent(value: unknown): value is Content {
  return value instanceof Blob || value instanceof ArrayBuffer || value instanceof Uint8Array;
}

export function listed(sources: Sources): Source[] {
  const one = typeof sources !== "object" || sources === null || isContent(sources) || !(Symbol.iterator in sources);
  return one ? [sources as Source] : Array.from(sources);
}

/** Within a folder, such a file or subfolder is left out. */
export function isHidden(name: string): boolean {
  return name.startsWith(".");
}

/** Turns what a caller gave for `option` into files. */
export async function resolve(
  platform: Platform,
  option: string,
  sources: Sources,
  companions: Companions,
  signal?: AbortSignal,
): Promise<Entry[]> {
  const list = listed(sources);
  const isModel = option === "model" || option === "encoder";
  // Only a model that is given alone has its companions looked for.
  const beside = isModel && list.length === 1 ? companions : undefined;
  const entries = list.map(async (source, i): Promise<Entry[]> => {
    if (typeof source === "string" || source instanceof URL) return platform.locate(source, beside, signal);
    const fallback = isModel ? `${option}.onnx` : `${option}-${i + 1}`;
    const path = source instanceof File ? source.webkitRelativePath || source.name : fallback;
    if (path.split("/").slice(1).some(isHidden)) return [];
    const { name, data } = isContent(source) ? { name: path, data: source } : { ...source };
    if (typeof name !== "string" || !isContent(data)) {
      throw new DriftloupeError({
        subject: option,
        cause: source == null ? "it is missing" : "this is not a file",
        remedy: "Give a File, bytes, { name, data }, a URL or path, or an array of these",
      });
    }
    const content = data instanceof ArrayBuffer ? new Uint8Array(data) : data;
    const size = content instanceof Blob ? content.size : content.length;
    return [{ name, size, content: await platform.share(content) }];
  });
  const all = (await Promise.all(entries)).flat();
  return isModel ? all : platform.unroll(all, signal);
}

function lastPart({ pathname }: URL): string {
  return pathname.slice(pathname.lastIndexOf("/") + 1);
}

/** A name that is not validly encoded, such as `100%.zip`, stands as it is. */
function decoded(name: string): string {
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

const EXTENSIONS: Record<string, string> = {
  "text/csv": "csv",
  "text/plain": "txt",
  "application/json": "json",
  "video/mp4": "mp4",
  "video/webm": "webm",
  "video/quicktime": "mov",
  "application/x-ndjson": "jsonl",
};

/** Files are told apart by their extension, which an address need not have. */
async function nameOf(url: URL, response: Response, blob: Blob, isModel: boolean): Promise<string> {
  const offered = /filename="?([^";]+)/.exec(response.headers.get("content-disposition") ?? "")?.[1];
  const [own = "", ...others] = [lastPart(url), offered ?? "", lastPart(new URL(response.url || url))].map(decoded);
  const named = [own, ...others].find((name) => /\.[a-z]\w*$/i.test(name));
  if (named) return named;
  const head = await blob.slice(0, 6).text();
  const byType = isModel ? "onnx" : EXTENSIONS[blob.type.split(";")[0] ?? ""];
  const extension = head.startsWith("PK\x03\x04")
    ? "zip"
    : head.endsWith("NUMPY")
      ? "npy"
      : head.startsWith("PAR1")
        ? "parquet"
        : byType;
  return [own || "download", extension].filter(Boolean).join(".");
}

type Role = "model" | "companion" | "data";

/** A companion may be absent. A failure of its server or of the connection is no sign of that. */
async function fetchFile(platform: Platform, url: URL, role: Role, signal?: AbortSignal): Promise<Entry[]> {
  const request: RequestInit = { signal, referrerPolicy: "no-referrer" };
  try {
    const response = await fetch(url, request).catch(async (error) => {
      if (role !== "companion" || url.origin === globalThis.origin || !globalThis.origin) throw error;
      // Many servers send no CORS header with a 404, and a browser reports that like a lost connection.
      await fetch(url, { ...request, mode: "no-cors" });
      return fetch(url, request).catch(() => new Response(null, { status: 404 }));
    });
    // Code hosts and single-page apps answer with a page where a file is expected.
    const page = response.ok && response.headers.get("content-type")?.startsWith("text/html");
    if (role === "companion" && (page || [401, 403, 404].includes(response.status))) return [];
    if (page || !response.ok) throw new Error(page ? "it is a web page" : `status ${response.status}`);
    const blob = await response.blob();
    return [
      {
        name: await nameOf(url, response, blob, role === "model"),
        size: blob.size,
        content: await platform.share(blob),
      },
    ];
  } catch (error) {
    signal?.throwIfAborted();
    throw new DriftloupeError({
      subject: url.href,
      cause: `cannot be downloaded (${messageOf(error)})`,
      remedy:
        "Check the connection, that the address leads to the file itself, and that its server allows requests from here (CORS)",
    });
  }
}

/** The model in a folder, with its address. */
async function modelIn(platform: Platform, folder: URL, signal?: AbortSignal): Promise<[URL, Entry[]]> {
  const [own, nested] = [new URL("model.onnx", folder), new URL("onnx/model.onnx", folder)];
  const found = await fetchFile(platform, own, "companion", signal);
  return found.length > 0 ? [own, found] : [nested, await fetchFile(platform, nested, "model", signal)];
}

/** A server cannot list a folder, so a model's companions are asked for by their usual names. */
export async function download(
  platform: Platform,
  given: URL,
  beside?: Companions,
  signal?: AbortSignal,
): Promise<Entry[]> {
  const [url, model] = beside && lastPart(given) === "" ? await modelIn(platform, given, signal) : [given];
  const companions = async (): Promise<Entry[]> => {
    const paths = beside && /\.onnx$/i.test(url.pathname) ? await beside(url.pathname) : [];
    const files = paths.map((path) => fetchFile(platform, new URL(`./${path}`, url), "companion", signal));
    const found = (await Promise.all(files)).flat();
    return found.filter(({ name }, i) => found.findIndex((first) => first.name === name) === i);
  };
  return (
    await Promise.all([model ?? fetchFile(platform, url, beside ? "model" : "data", signal), companions()])
  ).flat();
}
