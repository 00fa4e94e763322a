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

/** The names of the files to look for beside a model. */
export type Companions = (model: string) => Promise<string[]>;

function isContent(value: unknown): value is Content {
  return value instanceof Blob || value instanceof ArrayBuffer || value instanceof Uint8Array;
}

export function listed(sources: Sources): Source[] {
  const one = typeof sources !== "object" || sources === null || isContent(sources) || !(Symbol.iterator in sources);
  return one ? [sources as Source] : Array.from(sources);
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
  return (await Promise.all(entries)).flat();
}

function lastPart({ pathname }: URL): string {
  return pathname.slice(pathname.lastIndexOf("/") + 1);
}

/** An `optional` file may be absent. A failure of its server is no sign of that, and is reported. */
async function fetchFile(platform: Platform, url: URL, optional: boolean, signal?: AbortSignal): Promise<Entry[]> {
  let absent = true;
  try {
    const response = await fetch(url, { signal, referrerPolicy: "no-referrer" });
    // Code hosts and single-page apps answer with a page where a file is expected.
    const page = response.ok && response.headers.get("content-type")?.startsWith("text/html");
    absent = page || [401, 403, 404].includes(response.status);
    if (page || !response.ok) throw new Error(page ? "it is a web page" : `status ${response.status}`);
    const blob = await response.blob();
    return [{ name: decodeURIComponent(lastPart(url)), size: blob.size, content: await platform.share(blob) }];
  } catch (error) {
    signal?.throwIfAborted();
    if (optional && absent) return [];
    throw new DriftloupeError({
      subject: url.href,
      cause: `cannot be downloaded (${messageOf(error)})`,
      remedy: "Check that the address leads to the file itself, and that its server allows requests from here (CORS)",
    });
  }
}

/** A server cannot list a folder, so a model's companions are asked for by their usual names. */
export async function download(
  platform: Platform,
  url: URL,
  beside?: Companions,
  signal?: AbortSignal,
): Promise<Entry[]> {
  const model = lastPart(url);
  const companions = async (): Promise<Entry[][]> => {
    const names = beside && /\.onnx$/i.test(model) ? await beside(model) : [];
    return Promise.all(names.map((name) => fetchFile(platform, new URL(`./${name}`, url), true, signal)));
  };
  return (await Promise.all([fetchFile(platform, url, false, signal), companions()])).flat(2);
}
