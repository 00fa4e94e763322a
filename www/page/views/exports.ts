import { html, nothing, type TemplateResult } from "lit";
import { look, profile } from "../../api/jobs.ts";
import { specOf } from "../../api/run.ts";
import type { Keep, Look, Report } from "../../engine/driftloupe.js";
import type { Workspace } from "../workspace.ts";
import { checkbox } from "./parts.ts";

function save(name: string, content: string | Uint8Array): void {
  const href = URL.createObjectURL(new Blob([content as BlobPart], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // Some browsers read the URL only after the user has chosen a folder.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function htmlButton(report: Report, space: Workspace): TemplateResult {
  const { thumbnails } = space.picks;
  const page = () =>
    space.perform(async (run) => {
      const inputs = thumbnails && space.looks.has("target") ? space.slots.inputs() : undefined;
      const looks: Look[] = [];
      if (inputs) {
        const spec = specOf("check", inputs, space.options, true);
        for (const { position } of report.samples) looks.push(await look(run, spec, { side: "target" }, position));
      }
      save("drift-check.html", await run.analyst.call("html", JSON.stringify(report), looks));
    });
  return html`<button @click=${page}>HTML</button>`;
}

function profileFields(space: Workspace): unknown {
  const { keep } = space.picks;
  const option = (name: keyof Keep, words: string): TemplateResult =>
    html`<label>${checkbox(keep[name] ?? false, (on) => space.pick({ keep: { ...keep, [name]: on } }))} ${words}</label>`;
  const inputs = space.slots.inputs();
  const buttons = (["reference", "target"] as const).map((side) => {
    const target = inputs?.[side];
    if (!inputs || !target || !space.looks.has(side)) return nothing;
    const start = () =>
      space.perform(async (run) => {
        const own = { ...inputs, target, reference: undefined };
        save(`${side}.profile`, await profile(run, own, space.options, keep));
      });
    return html`<button @click=${start}>Profile of the ${side}</button>`;
  });
  if (buttons.every((button) => button === nothing)) return nothing;
  return html`<fieldset>
    <legend>Profile</legend>
    <p class="hint">Stands for a set in later checks with this model. It holds no pixels, rows or names.</p>
    <div class="row">${buttons}</div>
    ${option("withAttributions", "Keep attributions, which show the outlines of samples")}
    ${space.recipe?.kind === "tensor" ? option("withRows", "Keep the rows, which strengthens the test") : nothing}
    ${option("withGroupNames", "Keep the names of groups")}
  </fieldset>`;
}

export function exportsView(space: Workspace): TemplateResult {
  const { view, results, picks } = space;
  const result = results[view];
  const report = view === "check" ? results.check : undefined;
  const json = (): void => save(`drift-${view}.json`, `${JSON.stringify(result, null, 2)}\n`);
  const csv = () =>
    space.perform(async (run) => save(`drift-${view}.csv`, await run.analyst.call("csv", JSON.stringify(result))));
  return html`<section class="card columns settings" aria-label="Export" part="card">
    <fieldset ?disabled=${!result || space.progress !== undefined}>
      <legend>Report</legend>
      <p class="hint">The JSON opens here again.${report ? " The HTML is one file that needs nothing else." : ""}</p>
      <div class="row"><button @click=${json}>JSON</button><button @click=${csv}>CSV</button>${report && htmlButton(report, space)}</div>
      ${
        report && space.looks.has("target")
          ? html`<label>${checkbox(picks.thumbnails, (thumbnails) => space.pick({ thumbnails }))} Put thumbnails in the HTML</label>`
          : nothing
      }
    </fieldset>
    ${space.progress && !result ? nothing : profileFields(space)}
  </section>`;
}
