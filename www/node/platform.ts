import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { availableParallelism, totalmem } from "node:os";
import { join, normalize, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { PARTS } from "../api/engine.ts";
import { DriftloupeError, messageOf } from "../api/error.ts";
import type { Platform } from "../api/platform.ts";
import { download, type Entry } from "../api/sources.ts";

function entry(path: string, size: number): Entry {
  return { name: normalize(path).replaceAll(sep, "/"), size, content: path };
}

/** Every file at or under a path. `above` holds the folders on the way there, to which a link may lead back. */
async function walk(path: string, above: string[]): Promise<Entry[]> {
  const found = await stat(path);
  if (!found.isDirectory()) return [entry(path, found.isFile() ? found.size : 0)];
  const real = await realpath(path);
  if (above.includes(real)) return [];
  const children = (await readdir(path)).filter((name) => !name.startsWith(".")).map((name) => join(path, name));
  // What cannot be opened stays in the list, so that the report names it as skipped.
  const lists = children.map((child) => walk(child, [...above, real]).catch(() => [entry(child, 1)]));
  return (await Promise.all(lists)).flat();
}

export const node: Platform = {
  cores: availableParallelism(),
  memory: Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2,

  parts: PARTS,
  unroll: async (entries) => entries,

  async compile(file) {
    return WebAssembly.compile(await readFile(new URL(/* @vite-ignore */ file, import.meta.url)));
  },

  spawn({ reply, crash }) {
    // Flags such as --input-type belong to the caller's script, and would stop a worker from starting.
    const worker = new Worker(new URL(/* @vite-ignore */ "./node-worker.js", import.meta.url), { execArgv: [] });
    worker.on("message", reply);
    worker.on("error", (error) => crash(messageOf(error)));
    worker.on("exit", (code) => crash(`exit code ${code}`));
    return {
      post: (request) => worker.postMessage(request),
      terminate: () => void worker.terminate(),
    };
  },

  async locate(location, beside, signal) {
    if (/^https?:/i.test(`${location}`)) return download(node, new URL(location), beside, signal);
    const path = location instanceof URL ? fileURLToPath(location) : location;
    return walk(path, []).catch((error: NodeJS.ErrnoException) => {
      const cause = error.code === "ENOENT" ? "does not exist" : `cannot be opened (${error.message})`;
      throw new DriftloupeError({ subject: path, cause, remedy: "Check the path" });
    });
  },

  async share(content) {
    const bytes = content instanceof Blob ? new Uint8Array(await content.arrayBuffer()) : content;
    const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
    shared.set(bytes);
    return shared;
  },
};
