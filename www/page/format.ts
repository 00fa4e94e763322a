// Numbers that are the page's own: ticks, controls, files and progress. Results word their figures themselves.
const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export function tick(value: number): string {
  const tiny = value !== 0 && Math.abs(value) < 1e-4;
  return (tiny || Math.abs(value) >= 1e6 ? value.toExponential(1) : significant.format(value)).replaceAll("-", "−");
}

export function percentTick(share: number): string {
  return `${tick(share * 100)}%`;
}

export function count(amount: number, noun?: string): string {
  return noun ? `${whole.format(amount)} ${noun}${amount === 1 ? "" : "s"}` : whole.format(amount);
}

export function bytes(size: number): string {
  if (size >= 1e9) return `${significant.format(size / 1e9)} GB`;
  return size >= 1e6 ? `${significant.format(size / 1e6)} MB` : `${Math.ceil(size / 1e3)} kB`;
}

export function duration(seconds: number): string {
  return seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** With its last slash, or empty. */
export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

/** The one file's name, or the folder that all share. */
export function title(entries: readonly { name: string }[]): string {
  const [{ name } = { name: "" }] = entries;
  if (entries.length === 1) return baseName(name);
  let path = folderOf(name);
  while (!entries.every((entry) => entry.name.startsWith(path))) path = path.replace(/[^/]*\/$/, "");
  return path || `${baseName(name)} and others`;
}
