import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { sample } from "./browser.js";

export const MODEL = [sample("fashion.onnx"), sample("config.json")];

/** A new folder that goes when the process ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "driftloupe-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The `{ name, data }` files of a sample zip, all of which are stored without compression. */
export function unzipped(name) {
  const zip = readFileSync(sample(name));
  const files = [];
  for (let at = 0; zip.readUInt32LE(at) === 0x04034b50; ) {
    const start = at + 30 + zip.readUInt16LE(at + 26);
    const end = start + zip.readUInt32LE(at + 18);
    files.push({ name: zip.toString("utf8", at + 30, start), data: zip.subarray(start, end) });
    at = end;
  }
  return files;
}

/** Writes `{ name, data }` files into a folder, and returns it. */
export function written(files, folder = scratch()) {
  for (const { name, data } of files) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), data);
  }
  return folder;
}
