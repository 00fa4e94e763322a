// The words and figures of a result, as the engine gives them.
import { html, nothing, type TemplateResult } from "lit";
import type { Figure, Gauge, Grid, Line, Shown, Skipped, Tone } from "../../engine/driftloupe.js";
import { count } from "../format.ts";
import { type Icon, icon } from "../icons.ts";
import { card, table } from "./parts.ts";

const TONES: Record<Tone, { colour: string; sign: Icon }> = {
  open: { colour: "unknown", sign: "unknown" },
  clear: { colour: "low", sign: "low" },
  low: { colour: "low", sign: "moderate" },
  moderate: { colour: "moderate", sign: "moderate" },
  high: { colour: "high", sign: "high" },
};

export function badge(tone: Tone, words: unknown): TemplateResult {
  return html`<span class="badge ${TONES[tone].colour}">${icon(TONES[tone].sign)}${words}</span>`;
}

function gaugeView({ level, description }: Gauge): TemplateResult {
  const steps = ["low", "moderate", "high"].map(
    (step) => html`<span class="${step} ${step === level ? "reached" : ""}"></span>`,
  );
  return html`<span class="gauge" role="img" aria-label=${description}>${steps}</span>`;
}

export function figureView({ name, value, remark, gauge }: Figure): TemplateResult {
  return html`<div><dt>${name}</dt><dd class="figure">${value}</dd><dd class="hint">${gauge && gaugeView(gauge)}${remark}</dd></div>`;
}

/** The card that leads every view: a badge, one sentence, and the main figures. */
export function lead(
  { tone, headline, figures }: Pick<Shown, "tone" | "headline" | "figures">,
  summary: string,
  warning?: string | null,
): TemplateResult {
  return html`<section class="card verdict ${TONES[tone].colour}" part="card verdict">
    <h2>${badge(tone, headline)}</h2>
    <p class="summary">${summary}</p>
    ${warning && html`<p class="warning">${warning}</p>`}
    ${figures.length > 0 ? html`<dl class="columns figures">${figures.map(figureView)}</dl>` : nothing}
  </section>`;
}

/** `dress` adds a bar or a button to the cells of a column. */
export function gridView(
  { title, columns, rows }: Grid,
  dress: Record<string, (text: string, row: number) => unknown> = {},
): TemplateResult {
  const cell = (key: string) => (row: Line, index: number) => {
    const text = row.cells[key] ?? "";
    return key === "finding" && row.tone ? badge(row.tone, text) : (dress[key]?.(text, index) ?? text);
  };
  return table(
    title,
    rows,
    columns.map(({ key, title, words }) => ({ title, words: words || key in dress, cell: cell(key) })),
  );
}

export function skippedView(side: string, skipped: Skipped[], total = skipped.length): unknown {
  if (total === 0) return nothing;
  return html`<details ?open=${total <= 5}>
    <summary>${count(total)} skipped in the ${side}</summary>
    ${table(`Skipped in the ${side}`, skipped, [
      { title: "Name", cell: ({ name }) => name },
      { title: "Reason", cell: ({ reason }) => reason, words: true },
    ])}
  </details>`;
}

export function remarksView(notes: string[], { not_run }: Shown, skipped: unknown[]): unknown {
  if (notes.length + not_run.length === 0 && skipped.every((part) => part === nothing)) return nothing;
  return card(
    not_run.length > 0 ? "Notes, and what was not run" : "Notes",
    not_run.length > 0 ? "A part that was not run says nothing for or against drift." : "",
    nothing,
    html`<ul class="remarks">
        ${notes.map((note) => html`<li>${note}</li>`)}
        ${not_run.map(({ name, value }) => html`<li><strong>Not run: ${name}.</strong> ${value}</li>`)}
      </ul>
      ${skipped}`,
  );
}
