import { html, nothing, svg, type TemplateResult } from "lit";
import type { Accuracy, AccuracyLine } from "../../engine/driftloupe.js";
import { across, cursor, curve, dot, plot, upward } from "../charts/plot.ts";
import { number, percent } from "../format.ts";
import { card } from "./parts.ts";
import { figure, interval } from "./verdict.ts";

function lineChart({ points, intercept, slope, score }: AccuracyLine): TemplateResult {
  const end = 1.05 * Math.max(score, ...points.map((point) => point.score));
  const lossAt = (at: number): number => intercept + slope * at;
  const x = across(0, end);
  const y = upward([lossAt(0), lossAt(end), ...points.map(({ loss }) => loss)], { format: percent });
  const dots = points.map(
    (point) => svg`<g><title>${point.shift} at ${number(point.strength)}</title>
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

export function accuracyView(accuracy: Accuracy): TemplateResult {
  const { estimate, reference, measured, summary, line } = accuracy;
  return card(
    "Accuracy without labels",
    summary,
    nothing,
    html`<div class="columns">
      <dl class="columns estimates">
        ${figure("Estimate for the target", percent(estimate), interval(accuracy, percent))}
        ${figure("On the reference", percent(reference), "measured on its labels")}
        ${measured === null ? nothing : figure("On the target's labels", percent(measured), "which the estimate does not use")}
        ${line && figure("By the line alone", percent(line.estimate), "for comparison: one score is a rough guide")}
      </dl>
      ${line && lineChart(line)}
    </div>`,
  );
}
