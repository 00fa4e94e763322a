import { html, nothing, svg, type TemplateResult } from "lit";
import type { Accuracy, AccuracyLine, Grid, Line } from "../../engine/driftloupe.js";
import { across, cursor, curve, dot, plot, upward } from "../charts/plot.ts";
import { percentTick } from "../format.ts";
import { card } from "./parts.ts";
import { figureView } from "./shown.ts";

function lineChart({ points, intercept, slope, score }: AccuracyLine, worded: Line[]): TemplateResult {
  const end = 1.05 * Math.max(score, ...points.map((point) => point.score));
  const lossAt = (at: number): number => intercept + slope * at;
  const x = across(0, end);
  const y = upward([lossAt(0), lossAt(end), ...points.map(({ loss }) => loss)], { format: percentTick });
  const dots = points.map(
    (point, i) => svg`<g><title>${worded[i]?.cells.name}</title>
      ${dot("reference", [x(point.score), y(point.loss)])}</g>`,
  );
  return plot(
    {
      description: "Lost accuracy against the cosine score",
      x,
      y,
      xTitle: "Cosine score of perturbed copies of the reference",
      yTitle: "Lost accuracy",
    },
    [
      curve(
        "reference",
        [0, end].map((at) => [x(at), y(lossAt(at))]),
      ),
      dots,
      cursor("target", x(score), "target"),
    ],
  );
}

export function accuracyView({ line }: Accuracy, { title, hint, figures, rows }: Grid): TemplateResult {
  const body = html`<div class="columns">
    <dl class="columns estimates">${figures.map(figureView)}</dl>
    ${line && lineChart(line, rows)}
  </div>`;
  return card(title, hint, nothing, body);
}
