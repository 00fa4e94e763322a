import { html, nothing, type TemplateResult } from "lit";
import type { Keep } from "../../engine/driftloupe.js";
import type { Page } from "../page.ts";
import { checkbox } from "./parts.ts";

type ExportsPage = Pick<
  Page,
  "view" | "results" | "recipe" | "progress" | "picks" | "pick" | "hasSamples" | "save" | "slots"
>;

function profileFields(page: ExportsPage): unknown {
  const { keep } = page.picks;
  const option = (name: keyof Keep, words: string): TemplateResult =>
    html`<label>${checkbox(keep[name] ?? false, (on) => page.pick({ keep: { ...keep, [name]: on } }))} ${words}</label>`;
  const sides = (["reference", "target"] as const).filter((side) => page.hasSamples(side));
  const buttons = sides.map((side) => html`<button @click=${() => page.save(side)}>Profile of the ${side}</button>`);
  if (sides.length === 0) return nothing;
  return html`<fieldset>
    <legend>Profile</legend>
    <p class="hint">Stands for a set in later checks ${page.slots.model ? "with this" : "without a"} model. It holds no pixels, rows or names.</p>
    <div class="row">${buttons}</div>
    ${page.slots.model && option("withAttributions", "Keep attributions, which show the outlines of samples")}
    ${page.recipe?.kind === "tensor" ? option("withRows", "Keep the rows, which strengthens the test") : nothing}
    ${option("withGroupNames", "Keep the names of groups")}
  </fieldset>`;
}

export function exportsView(page: ExportsPage): TemplateResult {
  const { view, results, picks } = page;
  const result = results[view];
  const report = view === "check" ? results.check : undefined;
  const button = (format: "json" | "csv" | "html"): TemplateResult =>
    html`<button @click=${() => page.save(format)}>${format.toUpperCase()}</button>`;
  return html`<section class="card columns settings" aria-label="Export" part="card">
    <fieldset ?disabled=${!result || page.progress !== undefined}>
      <legend>Report</legend>
      <p class="hint">The JSON opens here again.${report ? " The HTML is one file that needs nothing else." : ""}</p>
      <div class="row">${button("json")}${button("csv")}${report && button("html")}</div>
      ${
        report && page.hasSamples("target")
          ? html`<label>${checkbox(picks.thumbnails, (thumbnails) => page.pick({ thumbnails }))} Put thumbnails in the HTML</label>`
          : nothing
      }
    </fieldset>
    ${page.progress && !result ? nothing : profileFields(page)}
  </section>`;
}
