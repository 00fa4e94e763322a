import { html, nothing, svg, type TemplateResult } from "lit";
import type { Interval, Report, Verdict } from "../../engine/driftloupe.js";
import { across } from "../charts/plot.ts";
import { count, fixed, number, percent } from "../format.ts";
import { type Icon, icon } from "../icons.ts";

type Tone = Extract<Icon, "low" | "moderate" | "high" | "unknown">;
export type Status = readonly [tone: Tone, words: string];

/** Only a test that ran and found nothing gets the calm colour and the words "No drift". */
export function headline({ answered, drift, level }: Pick<Verdict, "answered" | "drift" | "level">): Status {
  if (!answered) return ["unknown", "No answer"];
  if (drift === null) return ["unknown", level ? `Level ${level}, not tested` : "Not tested"];
  if (!drift) return ["low", "No drift found"];
  return [level ?? "moderate", level ? `Drift, level ${level}` : "Drift"];
}

export function badge([tone, words]: Status): TemplateResult {
  return html`<span class="badge ${tone}">${icon(tone === "low" && words.startsWith("Drift") ? "moderate" : tone)}${words}</span>`;
}

/** The card that leads every view: a badge, one sentence, and the main figures. */
export function lead(status: Status, summary: string, figures: unknown[], warning?: string | null): TemplateResult {
  return html`<section class="card verdict ${status[0]}" part="card verdict">
    <h2>${badge(status)}</h2>
    <p class="summary">${summary}</p>
    ${warning && html`<p class="warning">${warning}</p>`}
    ${figures.some(Boolean) ? html`<dl class="columns figures">${figures}</dl>` : nothing}
  </section>`;
}

export function figure(name: string, value: string, hint: unknown): TemplateResult {
  return html`<div><dt>${name}</dt><dd class="figure">${value}</dd><dd class="hint">${hint}</dd></div>`;
}

function gauge(index: number, { low, high, bands: [moderate, severe] }: Interval): TemplateResult {
  const end = Math.max(2 * severe, high);
  const scale = across(0, end);
  const x = (value: number): string => `${scale(Math.max(value, 0))}%`;
  const band = (tone: Tone, from: number, to: number): TemplateResult =>
    svg`<rect class=${tone} x=${x(from)} width=${x(to - from)} y="3" height="8"></rect>`;
  return html`<svg class="gauge" role="img" aria-label="Moderate begins at ${moderate}, and high at ${severe}">
    ${[band("low", 0, moderate), band("moderate", moderate, severe), band("high", severe, end)]}
    <line x1=${x(low)} x2=${x(high)} y1="7" y2="7"></line>
    <circle cx=${x(index)} cy="7" r="4"></circle>
  </svg>`;
}

export function interval({ low, high }: { low: number; high: number }, format: (n: number) => string): string {
  return `95% interval ${format(low)}\u00a0to\u00a0${format(high)}`;
}

export function indexFigure(index: number, range: Interval | null): TemplateResult {
  return figure("Drift index", fixed(index), range && [gauge(index, range), interval(range, fixed)]);
}

export function verdictView({
  verdict,
  scores,
  accuracy,
  affected,
  target,
  reference,
  recipe,
}: Report): TemplateResult {
  const skipped = target.skipped_count + (reference?.skipped_count ?? 0);
  const sizes = [
    reference ? `against ${count(reference.used)}` : "no reference",
    skipped && `${count(skipped)} skipped`,
  ];
  return lead(
    headline(verdict),
    verdict.summary,
    [
      scores?.index == null ? null : indexFigure(scores.index, scores.interval),
      verdict.p_value === null ? null : figure("p-value", number(verdict.p_value), `drift at ${verdict.alpha} or less`),
      verdict.drift && verdict.harm && verdict.harm.level !== "low" && !accuracy
        ? figure("Signs of harm", verdict.harm.level, "in the model's outputs")
        : null,
      accuracy &&
        figure(
          "Likely accuracy",
          percent(accuracy.estimate),
          html`${interval(accuracy, percent)}<br />reference ${percent(accuracy.reference)}`,
        ),
      affected && figure("Share affected", percent(affected.share), interval(affected, percent)),
      figure("Samples", count(target.used), sizes.filter(Boolean).join(", ")),
    ],
    recipe.warning,
  );
}
