// The offer of a repair, and what came of it.
import { html, nothing, svg, type TemplateResult } from "lit";
import type { RepairedLayer, Report } from "../../engine/driftloupe.js";
import { bands, bar, legend, plot, upward } from "../charts/plot.ts";
import type { Page } from "../page.ts";
import { card } from "./parts.ts";
import { figureView, gridView } from "./shown.ts";

export type RepairPage = Pick<Page, "repaired" | "repair" | "save" | "hasSamples" | "progress">;

function chart(layers: RepairedLayer[]): TemplateResult {
  const x = bands(
    layers.map((_, i) => `${i + 1}`),
    12,
  );
  const y = upward(layers.flatMap(({ before, after }) => [before, after]));
  const half = Math.min(0.4, layers.length / 40);
  const bars = layers.map(
    ({ before, after }, i) =>
      svg`${bar("target", x(i - half), x(i), y(before))}${bar("reference", x(i), x(i + half), y(after))}`,
  );
  const titles = { xTitle: "Layer, from input to output", yTitle: "Cosine score" };
  return plot({ description: "Drift by depth, before and after the repair", size: "wide", x, y, ...titles }, bars);
}

export function repairView({ verdict, model }: Report, page: RepairPage): unknown {
  const { repaired } = page;
  const harmed = verdict.drift && (verdict.level !== "low" || (verdict.harm?.level ?? "low") !== "low");
  if (!harmed || model.stored_layers === 0 || !page.hasSamples("target")) return nothing;
  if (!repaired) {
    const hint = "The target's own BatchNorm statistics can win accuracy back, without labels or training.";
    const button = html`<button class="primary" ?disabled=${page.progress !== undefined} @click=${() => page.repair()}>Repair the model</button>`;
    return card("Repair", hint, button, nothing);
  }
  const { shown, summary, layers, notes } = repaired;
  const grid = shown.tables.layers;
  return card(
    shown.headline,
    summary,
    repaired.model
      ? html`<button class="primary" @click=${() => page.save("model")}>Save the repaired model</button>`
      : nothing,
    html`${shown.figures.length > 0 ? html`<dl class="columns figures">${shown.figures.map(figureView)}</dl>` : nothing}
      ${grid && html`${legend({ target: "Before", reference: "After" })}${chart(layers)}<details><summary>The scores as a table</summary>${gridView(grid)}</details>`}
      ${repaired.model ? html`<ul class="remarks">${notes.map((note) => html`<li>${note}</li>`)}</ul>` : nothing}`,
    "repair",
  );
}
