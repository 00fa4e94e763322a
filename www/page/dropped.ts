// Files from a drop, a paste or a picker, each under its path.
import { isHidden, type Named } from "../api/sources.ts";

async function walk(entry: FileSystemEntry): Promise<Named[]> {
  const name = entry.fullPath.slice(1);
  if (entry.isFile) {
    const file = new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    // A broken link must not end the whole drop. As an empty file, it is skipped by name.
    return [{ name, data: await file.catch(() => new Blob()) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Named[][] = [];
  for (;;) {
    // Chromium lists at most 100 entries a call.
    const listed = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (listed.length === 0) return found.flat();
    found.push(...(await Promise.all(listed.filter((child) => !isHidden(child.name)).map(walk))));
  }
}

/** Must be called during the event, after which the browser empties the transfer. */
export async function transferred(transfer: DataTransfer): Promise<(Named | File)[]> {
  const found = Array.from(transfer.items, (item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? walk(entry) : file ? [file] : [];
  });
  return (await Promise.all(found)).flat();
}

export function pickFiles(folder: boolean, take: (files: File[]) => void): void {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    multiple: true,
    webkitdirectory: folder,
  });
  input.onchange = () => take(Array.from(input.files ?? []));
  input.click();
}

export function urlsIn(text: string): string[] {
  return text.split(/\s+/).filter((word) => /^https?:\/\//i.test(word));
}
