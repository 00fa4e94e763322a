// What the app adds to the element: its address as attributes, a theme switch, and offline use.
const page = document.documentElement;
const query = new URLSearchParams(location.search);

for (const name of ["model", "target", "reference", "poster", "view"]) {
  if (query.has(name)) document.querySelector("drift-loupe")?.setAttribute(name, query.getAll(name).join(" "));
}
page.dataset.theme = query.get("theme") ?? "auto";
page.classList.toggle("framed", self !== top);

document.querySelector("header button")?.addEventListener("click", () => {
  const { theme } = page.dataset;
  const dark = theme === "dark" || (theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
  page.dataset.theme = dark ? "light" : "dark";
});

// A frame on someone else's page should not download the engine unasked. Plain HTTP has no service workers.
if (self === top) addEventListener("load", () => navigator.serviceWorker?.register("offline.js"));

export {};
