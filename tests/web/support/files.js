import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { crc32 } from "node:zlib";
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
  for (let at = 0; zip.readUInt32LE(at) === 0x04034b50;) {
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

/** `{ name, data }` files as a zip without compression. */
export function zip(files) {
  const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
  const [stored, listed] = [[], []];
  let offset = 0;
  for (const file of files) {
    const [name, data] = [file.name, file.data].map((part) => Buffer.from(part));
    const header = Buffer.concat([
      Buffer.from([20, 0]),
      words(0, 0, crc32(data), data.length, data.length, name.length),
    ]);
    stored.push(words(0x04034b50), header, name, data);
    listed.push(words(0x02014b50), Buffer.from([20, 0]), header, Buffer.alloc(10), words(offset), name);
    offset += 30 + name.length + data.length;
  }
  const list = Buffer.concat(listed);
  return Buffer.concat([
    ...stored,
    list,
    words(0x06054b50, 0, files.length * 0x10001, list.length, offset),
    Buffer.alloc(2),
  ]);
}
