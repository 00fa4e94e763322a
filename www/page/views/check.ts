import { html, nothing, type TemplateResult } from "lit";
import type { EarlyScores } from "../../api/jobs.ts";
import type { Cause, Report, Skipped } from "../../engine/driftloupe.js";
import { againstChance, shareBar, sideBySide } from "../charts/distributions.ts";
import { legend } from "../charts/plot.ts";
import { count, number, percent } from "../format.ts";
import type { Workspace } from "../workspace.ts";
import { accuracyView } from "./accuracy.ts";
import { groupsView } from "./groups.ts";
import { layersView } from "./layers.ts";
import { card, select, table } from "./parts.ts";
import { galleryView, mapView } from "./samples.ts";
import { indexFigure, lead, verdictView } from "./verdict.ts";

function causesView(causes: Cause[]): TemplateResult {
  const items = causes.map(
    ({ property, summary, histograms }) => html`<li class="stack">
      <h3>${property}</h3>
      <p class="hint">${summary}</p>
      ${histograms && sideBySide(histograms)}
    </li>`,
  );
  return card(
    "Why",
    "What changed from the reference to the target, strongest first.",
    causes.some((cause) => cause.histograms) ? legend({ reference: "Reference", target: "Target" }) : nothing,
    html`<ol class="columns causes">${items}</ol>`,
  );
}

function testsView({ tests, views }: Report, space: Workspace): TemplateResult {
  const drawable = tests.filter((test) => test.permutations);
  const shown = drawable.find((test) => test.name === space.picks.test) ?? drawable[0];
  const names = drawable.map(({ name }) => [name, name] as const);
  return card(
    "Tests",
    "A small p-value means that chance alone rarely gives such a difference.",
    shown && html`<label>Draw ${select(names, shown.name, (test) => space.pick({ test }))}</label>`,
    [
      shown?.permutations && againstChance(shown.permutations, shown.statistic),
      table("Tests", tests, [
        { title: "Test", cell: (test) => test.name },
        { title: "Statistic", cell: (test) => number(test.statistic) },
        { title: "p-value", cell: (test) => number(test.p_value) },
        { title: "Finds drift", cell: (test) => (test.drift ? "Yes" : "No") },
      ]),
      views.length > 0
        ? table("Views of the combined test", views, [
            { title: "View", cell: (view) => html`<span title=${view.description}>${view.name}</span>` },
            {
              title: "Share of evidence",
              cell: ({ share }) => [shareBar("target", share), percent(share)],
              words: true,
            },
            { title: "p-value", cell: (view) => number(view.p_value) },
          ])
        : nothing,
    ],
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

/** The fields of a report whose names mean nothing to a reader. */
const PARTS: Record<string, string> = {
  combined: "the combined test",
  affected: "the share affected",
  quality: "accuracy and calibration",
  leep: "LEEP",
  svd: "SVD",
};

export function remarksView(notes: string[], notRun: Report["not_run"], skipped: unknown[] = []): unknown {
  if (notes.length + notRun.length === 0 && skipped.every((part) => part === nothing)) return nothing;
  const gaps = Array.from(
    Map.groupBy(notRun, ({ why }) => why),
    ([why, parts]) =>
      html`<li><strong>Not run: ${parts.map(({ what }) => PARTS[what] ?? what).join(", ")}.</strong> ${why}</li>`,
  );
  return card(
    notRun.length > 0 ? "Notes, and what was not run" : "Notes",
    notRun.length > 0 ? "A part that was not run says nothing for or against drift." : "",
    nothing,
    html`<ul class="remarks">
        ${notes.map((note) => html`<li>${note}</li>`)}
        ${gaps}
      </ul>
      ${skipped}`,
  );
}

function recipeNote({ recipe: { origin, steps } }: Report): string {
  const numbers = (values: number[]): string => values.map(number).join(", ");
  const from = `The recipe is from ${origin}`;
  if (steps.kind === "text") return `${from}: at most ${count(steps.max_tokens, "token")}.`;
  if (steps.kind === "tensor") return `${from}: numbers of shape ${steps.shape.join("×")}.`;
  const { size, mean, std, bgr } = steps;
  return `${from}: ${size.join("×")} pixels${bgr ? ", blue first" : ""}; mean ${numbers(mean)}; deviation ${numbers(std)}.`;
}

export function checkView(report: Report, space: Workspace): TemplateResult {
  const { causes, groups = [], samples, layers, scores, map, tests } = report;
  const skipped = (["target", "reference"] as const).map((name) =>
    skippedView(name, report[name]?.skipped ?? [], report[name]?.skipped_count),
  );
  return html`${verdictView(report)}
    ${causes.length > 0 ? causesView(causes) : nothing}
    ${groups.length > 0 ? groupsView(groups) : nothing}
    ${scores && layersView(layers, scores, space)}
    ${samples.length > 0 ? galleryView(report, space) : nothing}
    ${report.accuracy && accuracyView(report.accuracy)}
    ${
      map || tests.length > 0
        ? html`<div class="columns">${map && mapView(map, space)}${tests.length > 0 ? testsView(report, space) : nothing}</div>`
        : nothing
    }
    ${remarksView([recipeNote(report), ...report.notes], report.not_run, skipped)}`;
}

/** While the job still runs. It has no verdict, since part of a set in name order can mislead. */
export function earlyView({ scores, layers, target }: EarlyScores, space: Workspace): unknown {
  if (!scores) return nothing;
  const summary = `The first ${count(target.used, "sample")} of the target, against the statistics stored in the model.`;
  const figures = [scores.index === null ? null : indexFigure(scores.index, scores.interval)];
  return [lead(["unknown", "Still running"], summary, figures), layersView(layers, scores, space)];
}
