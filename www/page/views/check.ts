import { html, nothing, type TemplateResult } from "lit";
import type { Cause, Grid, Prediction, Report } from "../../engine/driftloupe.js";
import { againstChance, shareBar, sideBySide } from "../charts/distributions.ts";
import { legend } from "../charts/plot.ts";
import { count } from "../format.ts";
import type { Page } from "../page.ts";
import { accuracyView } from "./accuracy.ts";
import { closeupView, contrastView } from "./closeup.ts";
import { groupsView } from "./groups.ts";
import { type LayersPage, layersView } from "./layers.ts";
import { card, select } from "./parts.ts";
import { type RepairPage, repairView } from "./repair.ts";
import { galleryView, mapView, type SamplesPage } from "./samples.ts";
import { gridView, lead, remarksView, skippedView } from "./shown.ts";

function causesView(causes: Cause[], { title, hint, rows }: Grid): TemplateResult {
  const items = causes.map(
    ({ property, summary, histograms }, i) => html`<li class="stack">
      <h3>${property}</h3>
      <p class="hint">${summary}</p>
      ${histograms && sideBySide(histograms, rows[i]?.details)}
    </li>`,
  );
  const key = causes.some((cause) => cause.histograms) ? legend({ reference: "Reference", target: "Target" }) : nothing;
  return card(title, hint, key, html`<ol class="columns causes">${items}</ol>`);
}

function predictionsView(predictions: Prediction[], { title, hint, rows }: Grid): TemplateResult {
  const items = predictions.map(
    ({ name, histograms }, i) => html`<li class="stack">
      <h3>${name}</h3>
      <p class="hint">${histograms.categories.length > 0 ? nothing : rows[i]?.cells.change}</p>
      ${sideBySide(histograms, rows[i]?.details)}
    </li>`,
  );
  const compared = predictions.some(({ histograms }) => histograms.reference.length > 0);
  const key = compared ? legend({ reference: "Reference", target: "Target" }) : nothing;
  return card(title, hint, key, html`<ul class="columns causes predictions">${items}</ul>`);
}

function testsView({ tests, views, shown }: Report, grid: Grid, page: Pick<Page, "picks" | "pick">): TemplateResult {
  const drawable = tests.filter((test) => test.permutations);
  const drawn = drawable.find((test) => test.name === page.picks.test) ?? drawable[0];
  const names = drawable.map(({ name }) => [name, name] as const);
  return card(
    grid.title,
    grid.hint,
    drawn && html`<label>Draw ${select(names, drawn.name, (test) => page.pick({ test }))}</label>`,
    [
      drawn?.permutations && againstChance(drawn.permutations, drawn.statistic),
      gridView(grid),
      shown.tables.views &&
        gridView(shown.tables.views, {
          name: (name, i) => html`<span title=${views[i]?.description ?? ""}>${name}</span>`,
          share: (share, i) => [shareBar("target", views[i]?.share ?? 0), share],
        }),
    ],
  );
}

export function checkView(report: Report, page: LayersPage & SamplesPage & RepairPage): TemplateResult {
  const { shown, map, accuracy } = report;
  const { kinds, causes, predictions, groups, layers, samples, tests, accuracy: estimate } = shown.tables;
  const skipped = (["target", "reference"] as const).map((name) =>
    skippedView(name, report[name]?.skipped ?? [], report[name]?.skipped_count),
  );
  const given = shown.facts.filter(({ key }) => key !== "scores" && key !== "line");
  const facts = given.map(({ name, value, remark }) => `${name}: ${value}${remark && ` (${remark})`}.`);
  return html`${lead(shown, report.verdict.summary, report.recipe.warning)}
    ${kinds && report.contrast && contrastView(report, report.contrast, kinds, page)}
    ${causes && causesView(report.causes, causes)}
    ${repairView(report, page)}
    ${predictions && predictionsView(report.predictions ?? [], predictions)}
    ${groups && groupsView(report.groups ?? [], groups)}
    ${layers && layersView(report, layers, page)}
    ${samples && galleryView(report, samples, page)}
    ${accuracy && estimate && accuracyView(accuracy, estimate)}
    ${map || tests ? html`<div class="columns">${map && mapView(map, page)}${tests && testsView(report, tests, page)}</div>` : nothing}
    ${remarksView([...facts, ...report.notes], shown, skipped)}
    ${closeupView(report, page)}`;
}

/** While the job still runs. Part of a set can show drift, but cannot rule it out or give its level. */
export function earlyView({ report, verdict }: NonNullable<Page["early"]>, page: LayersPage): unknown {
  const found =
    verdict &&
    lead(
      { tone: "moderate", headline: "Early verdict: drift", figures: [] },
      `${verdict.summary} The check goes on, to tell how much and where.`,
    );
  const layers = report?.shown.tables.layers;
  if (!report?.scores || !layers) return found;
  const summary = `${count(report.target.used, "sample")} of the target so far, against the statistics stored in the model.`;
  const running = {
    tone: "open",
    headline: "Still running",
    figures: report.shown.figures.filter(({ key }) => key === "index"),
  } as const;
  return [found, lead(running, summary), layersView(report, layers, page)];
}
