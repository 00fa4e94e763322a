import { html, nothing, type TemplateResult } from "lit";
import type { Ranking } from "../../engine/driftloupe.js";
import { shareBar } from "../charts/distributions.ts";
import type { Page } from "../page.ts";
import { picker } from "./inputs.ts";
import { card, select, table } from "./parts.ts";
import { gridView, lead, remarksView, skippedView } from "./shown.ts";

export function modelAdders(page: Pick<Page, "take">): TemplateResult {
  return html`<button @click=${picker(page, "model", false, true)}>Add models</button>
    <button @click=${picker(page, "model", true, true)}>Add a folder of models</button>`;
}

export function rankingControls(page: Pick<Page, "take" | "rank" | "adjust">): TemplateResult {
  const uses = [
    ["answers", "Its answers"],
    ["fine-tuning", "Fine-tuning"],
  ] as const;
  return html`<label>A model for ${select(uses, page.rank.for ?? "answers", (use) => page.adjust({ rank: { for: use } }))}</label>${modelAdders(page)}`;
}

export function rankingView({ summary, rule, models, notes, skipped, shown }: Ranking): TemplateResult {
  const grid = shown.tables.models;
  const deciding = rule === "mixed" || rule === "unranked" ? "index" : rule;
  const full = deciding === "index" ? Math.max(...models.map(({ index }) => index ?? 0)) || 1 : 1;
  const dress = {
    name: (name: string, i: number) => `${i + 1}. ${name}`,
    // LogME has no zero to draw a bar from.
    [deciding]: (text: string, i: number) =>
      rule === "logme" ? text : [shareBar("target", (models[i]?.[deciding] ?? 0) / full), text],
  };
  const recipes = table("Recipes", models, [
    { title: "Model", cell: ({ name }, i) => dress.name(name, i) },
    { title: "Recipe", cell: ({ recipe }) => recipe, words: true },
  ]);
  const body = html`<div class="ranking">${grid && gridView(grid, dress)}</div>
    <details><summary>Each model's recipe</summary>${recipes}</details>`;
  return html`${lead(shown, summary)}
    ${grid && card(grid.title, grid.hint, nothing, body)}
    ${remarksView(notes, shown, [skippedView("models and the target", skipped)])}`;
}
