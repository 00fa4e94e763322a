// What the app adds to the element: its address as attributes, a theme switch, and offline use.
const page = document.documentElement;
const query = new URLSearchParams(location.search);

const THEME = "driftloupe theme";

/** The query's decoding turns `%20` into a space, which in an attribute would part two URLs. */
function urls(value: string): string[] {
  const parts = value.trim().split(/\s+/);
  return parts.every((part) => /\.\w+$/.test(part)) ? parts : [value.replaceAll(" ", "%20")];
}

/** A browser that blocks storage throws on any use of it. */
function storage(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

for (const name of ["model", "target", "reference", "poster", "view"]) {
  if (query.has(name))
    document.querySelector("drift-loupe")?.setAttribute(name, query.getAll(name).flatMap(urls).join(" "));
}
page.dataset.theme = query.get("theme") ?? storage()?.getItem(THEME) ?? "auto";
page.classList.toggle("framed", self !== top);

document.querySelector("header button")?.addEventListener("click", () => {
  const { theme } = page.dataset;
  const dark = theme === "dark" || (theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
  page.dataset.theme = dark ? "light" : "dark";
  storage()?.setItem(THEME, page.dataset.theme);
});

// A frame on someone else's page should not download the engine unasked. Plain HTTP has no service workers.
if (self === top) addEventListener("load", () => navigator.serviceWorker?.register("offline.js"));

export {};
