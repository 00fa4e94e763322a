import { closeSync, existsSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { parentPort } from "node:worker_threads";
import type { Entry } from "../api/sources.ts";
import type { Handle } from "../engine/driftloupe.js";
import { answer } from "./answer.ts";

/** Opens the file for each read, since a folder may hold more files than a process can keep open. */
function read(path: string, offset: number, length: number): Uint8Array {
  const descriptor = openSync(path, "r");
  try {
    const bytes = new Uint8Array(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, offset));
  } finally {
    closeSync(descriptor);
  }
}

/** A model names its own external data, so nothing outside the folder that is asked for may be read for it. */
function beside(model: string, wanted: string): Handle | undefined {
  const path = join(dirname(model), wanted);
  if (!existsSync(path)) return undefined;
  const real = realpathSync(path);
  // In Hugging Face's cache, the model and its companions are all links into one other folder.
  const folder = join(dirname(model), wanted.startsWith("../") ? ".." : "");
  const homes = [realpathSync(folder), dirname(realpathSync(model))];
  if (!homes.some((home) => real.startsWith(join(home, sep)))) {
    const refuse = (): never => {
      throw new Error("it leads out of the model's folder, where nothing is read");
    };
    return { name: wanted, size: 1, content: refuse };
  }
  return toHandle({ name: wanted, size: statSync(real).size, content: real });
}

function toHandle({ name, size, content }: Entry): Handle {
  if (typeof content !== "string") {
    return { name, size, content: (offset, length) => (content as Uint8Array).subarray(offset, offset + length) };
  }
  return {
    name,
    size,
    content: (offset, length) => read(content, offset, length),
    beside: (wanted) => beside(content, wanted),
  };
}

parentPort?.on(
  "message",
  answer(toHandle, (reply, transfer) => parentPort?.postMessage(reply, transfer)),
);
