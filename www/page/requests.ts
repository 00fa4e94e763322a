// The job behind each view and each export.
import { check, EVERY_SAMPLE, type Watchers } from "../api/jobs.ts";
import { json, type Run, turnOf } from "../api/run.ts";
import type { Look, Saved } from "../engine/driftloupe.js";
import type { Inputs } from "../worker/protocol.ts";
import { baseName } from "./format.ts";
import type { Export, Page } from "./page.ts";

/** So many of the most drifted samples can be browsed. An export of more runs the check again. */
const BROWSED = 10_000;

/** What the user must still give, beyond what makes the page live. */
export function lacking({ view, slots }: Pick<Page, "view" | "slots">): string | undefined {
  if (view === "stress" && !slots.model) return "Add a model to see how it bears noise, blur and other faults.";
  if (view !== "rank" || slots.models.length >= 2) return undefined;
  return `Add ${slots.model ? "more " : ""}models to learn which suits the target best.`;
}

export function result(run: Run, page: Page, inputs: Inputs, watchers: Watchers): Promise<Saved> {
  const { view, slots, options, stress, timeline } = page;
  if (view === "check") return check(run, inputs, { options, scored: BROWSED }, watchers);
  if (view === "stress") return run.perform({ stress: { options, stress } }, [inputs]);
  if (!slots.model) return run.perform({ timeline: { options, windows: timeline, models: [] } }, [inputs]);
  // The chosen model comes first, and the recipe in the settings is its own.
  const all = slots.models.toSorted((a, b) => Number(b === slots.model) - Number(a === slots.model));
  const { recipe, ...shared } = options;
  const job = {
    options: shared,
    models: all.map(({ label }, i) => ({ name: label, recipe: i === 0 ? recipe : undefined })),
  };
  const files = all.map(({ files, name }) => ({ ...inputs, model: files, name, encoder: undefined }));
  return run.perform(
    view === "rank" ? { rank: { ...job, ...page.rank } } : { timeline: { ...job, windows: timeline } },
    files,
  );
}

function download(name: string, content: string | Uint8Array): void {
  const href = URL.createObjectURL(new Blob([content as BlobPart], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // Some browsers read the URL only after the user has chosen a folder.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function saveAsItIs({ view, results, repaired, slots }: Page, what: "json" | "model"): void {
  if (what === "json")
    download(`drift-${view}.json`, `${JSON.stringify({ ...results[view], scored: undefined }, null, 2)}\n`);
  else if (repaired?.model)
    download(baseName(slots.model?.name ?? "model").replace(/(\.onnx)?$/i, "-repaired.onnx"), repaired.model);
}

export async function exported(run: Run, page: Page, what: Exclude<Export, "json" | "model">): Promise<void> {
  const { view, results, options, picks } = page;
  const inputs = page.slots.inputs(view);
  if (what === "csv") return download(`drift-${view}.csv`, await run.ask("csv", json(results[view])));
  if (what === "samples") {
    const cut = inputs && (results.check?.target.used ?? 0) > BROWSED;
    const report = cut ? await check(run, inputs, { options, scored: EVERY_SAMPLE }) : results.check;
    return download("drift-samples.csv", await run.ask("samplesCsv", json(report?.scored)));
  }
  if (what === "html") {
    const looks: Look[] = [];
    if (inputs && picks.thumbnails && page.hasSamples("target")) {
      const worker = await run.worker(turnOf({ check: { options, looks: true } }, inputs));
      for (const { position } of results.check?.samples ?? [])
        looks.push(await worker.call("look", json({ side: "target" }), position));
    }
    return download("drift-check.html", await run.ask("html", json(results.check), json(looks)));
  }
  const target = inputs?.[what];
  if (inputs && target) {
    download(
      `${what}.profile`,
      await run.perform<Uint8Array>({ profile: { options, keep: picks.keep } }, [{ ...inputs, target }]),
    );
  }
}
