import { html, nothing, type TemplateResult } from "lit";
import type { RankedModel, Ranking, Rule } from "../../engine/driftloupe.js";
import { shareBar } from "../charts/distributions.ts";
import { fixed, MISSING, number, percent } from "../format.ts";
import type { Workspace } from "../workspace.ts";
import { remarksView, skippedView } from "./check.ts";
import { picker } from "./inputs.ts";
import { type Column, card, table } from "./parts.ts";
import { lead } from "./verdict.ts";

export const RULES: Record<Rule, string> = {
  agreement: "By agreement: the models vote on each sample, and the one that matches the vote most often comes first.",
  index: "By drift index, lowest first, since no two models have the same classes.",
  mixed: "By drift index, and among models with the same classes by agreement.",
  confidence: "By confidence, since no two models have the same classes and none has an index.",
};

export function modelAdders(space: Workspace): TemplateResult {
  return html`<button @click=${picker(space, "model", false, true)}>Add models</button>
    <button @click=${picker(space, "model", true, true)}>Add a folder of models</button>`;
}

export function rankingView({ summary, rule, models, notes, not_run, skipped }: Ranking): TemplateResult {
  type Key = "agreement" | "index" | "confidence" | "sparsity" | "leep" | "accuracy";
  const most = Math.max(...models.map(({ index }) => index ?? 0));
  const barred = (key: Key, value: number): unknown[] =>
    key === "index"
      ? [shareBar("target", Math.max(value, 0) / (most || 1)), fixed(value)]
      : [shareBar("target", value), percent(value)];
  const deciding: Key = rule === "mixed" ? "index" : rule;
  const figures: [Key, string, (value: number) => string][] = [
    ["agreement", "Agreement", percent],
    ["index", "Drift index", fixed],
    ["confidence", "Confidence", percent],
    ["sparsity", "Sparsity (FSA)", percent],
    ["leep", "LEEP", number],
    ["accuracy", "Accuracy", percent],
  ];
  const columns = figures
    .filter(([key]) => models.some((model) => model[key] !== null))
    .map(
      ([key, title, format]): Column<RankedModel> => ({
        title,
        words: key === deciding,
        cell: ({ [key]: value }) => (value === null ? MISSING : key === deciding ? barred(key, value) : format(value)),
      }),
    );
  const name: Column<RankedModel> = { title: "Model", cell: (model, i) => `${i + 1}. ${model.name}` };
  const recipes = table("Recipes", models, [name, { title: "Recipe", cell: ({ recipe }) => recipe, words: true }]);
  return html`${lead(["low", `Best: ${models[0]?.name}`], summary, [])}
    ${card(
      "Ranking",
      RULES[rule],
      nothing,
      html`<div class="ranking">${table("Ranking", models, [name, ...columns])}</div>
        <details><summary>Each model's recipe</summary>${recipes}</details>`,
    )}
    ${remarksView(notes, not_run, [skippedView("models and the target", skipped)])}`;
}
