import { html, nothing, type TemplateResult } from "lit";
import type { Quality, Shift, Stress, StressCurve, StressPoint } from "../../engine/driftloupe.js";
import { dottedLine, indexLine, placed } from "../charts/lines.ts";
import { type Axis, across, cursor, limit, plot, upward } from "../charts/plot.ts";
import { fixed, MISSING, number, percent } from "../format.ts";
import type { Slider } from "../slider.ts";
import type { Workspace } from "../workspace.ts";
import { remarksView, skippedView } from "./check.ts";
import { drawn } from "./look.ts";
import { card, entries, select, table, typed } from "./parts.ts";
import { badge, figure, headline, indexFigure } from "./verdict.ts";

const SHIFTS: Record<Shift, string> = {
  noise: "Noise",
  blur: "Blur",
  darkness: "Darkness",
  brightness: "Brightness",
  contrast: "Lost contrast",
  colour: "Colour cast",
  rotation: "Rotation",
  affine: "Small turns and moves",
  flip: "Upside down",
  cutout: "Cut-out",
  jpeg: "JPEG compression",
  fgsm: "Adversarial (FGSM)",
};
const SHARES = [1, 0.5, 0.2, 0.1];

function strength({ unit }: StressCurve, value: number | null): string {
  return value === null ? MISSING : unit ? `${number(value)} ${unit}` : percent(value);
}

function pointsOf({ clean }: Stress, curve: StressCurve): StressPoint[] {
  return [clean, ...curve.points];
}

function strengthOf(point?: StressPoint): number {
  return point?.perturbation?.strength ?? 0;
}

/** Sets the slider, with the curve's own point where it has one. */
export function slide(stress: Stress, slider: Slider, value: number, shift = slider.perturbation.shift): void {
  const curve = stress.curves.find((it) => it.shift === shift);
  const known = curve && pointsOf(stress, curve).find((point) => Math.abs(strengthOf(point) - value) < 1e-9);
  slider.move({ ...slider.perturbation, shift, strength: value }, known);
}

/** Starts the slider a little way along a curve. */
export function slideOnto(stress: Stress, slider: Slider, curve: StressCurve): void {
  slide(stress, slider, strengthOf(curve.points[1] ?? curve.points[0]), curve.shift);
}

function outcome({ drift, quality, confidence }: StressPoint, { alpha, clean }: Stress, busy: boolean): TemplateResult {
  const found = drift.p_value === null ? null : drift.p_value <= alpha;
  const status = busy
    ? (["unknown", "Measuring"] as const)
    : headline({ answered: true, drift: found, level: drift.level });
  return html`<dl class="columns figures" aria-busy=${busy}>
    <div><dt>Verdict</dt><dd class="status">${badge(status)}</dd></div>
    ${drift.index === null ? nothing : indexFigure(drift.index, drift.interval)}
    ${figure("p-value", number(drift.p_value), `drift at ${alpha} or less`)}
    ${quality && figure("Accuracy", percent(quality.accuracy), `${percent(clean.quality?.accuracy)} when clean`)}
    ${figure("Confidence", percent(confidence), `${percent(clean.confidence)} when clean`)}
  </dl>`;
}

/** What to perturb, and how much of the set. It is there before any result, since a choice may fail. */
export function stressControls(space: Workspace): TemplateResult {
  const { shifts = [], share = 1 } = space.stress;
  const [stress, slider] = [space.results.stress, space.slider];
  const choose = (shift: Shift): void => {
    const curve = stress?.curves.find((it) => it.shift === shift);
    if (stress && slider && curve && !space.stale) slideOnto(stress, slider, curve);
    else space.adjust({ stress: { ...space.stress, shifts: [shift] } });
  };
  const shares = SHARES.map((it) => [`${it}`, it === 1 ? "All images" : `${percent(it)} of the images`] as const);
  const reshare = (it: string): void => space.adjust({ stress: { ...space.stress, share: Number(it) } });
  const all = (): void => space.adjust({ stress: { ...space.stress, shifts: [] } });
  return html`<label>Perturbation ${select(entries(SHIFTS), shifts[0] ?? slider?.perturbation.shift ?? "noise", choose)}</label>
    <label>On ${select(shares, `${share}`, reshare)}</label>
    ${shifts.length > 0 ? html`<button @click=${all}>Compare all perturbations</button>` : nothing}`;
}

function playground(stress: Stress, curve: StressCurve, slider: Slider): TemplateResult {
  const [most, now] = [strengthOf(curve.points.at(-1)), slider.perturbation.strength];
  const images = slider.looks.map(
    (look) => html`<li>${drawn(look, false)}
      <span class="hint name" title=${look.prediction}>${look.prediction}, ${percent(look.confidence)}</span></li>`,
  );
  return html`<section class="card playground" part="card verdict" aria-label="Slider">
    <label class="slider">
      <strong>${SHIFTS[curve.shift]}</strong>
      <input type="range" min="0" max=${most} step=${curve.shift === "flip" ? most : most / 50} .value=${`${now}`}
        aria-valuetext=${strength(curve, now)} @input=${(event: Event) => slide(stress, slider, Number(typed(event)))} />
      <span aria-hidden="true">${strength(curve, now)}</span>
    </label>
    <ul class="gallery strip">${images}</ul>
    ${slider.point && outcome(slider.point, stress, slider.busy)}
  </section>`;
}

function charts(stress: Stress, curve: StressCurve, now?: number): TemplateResult {
  const points = pointsOf(stress, curve);
  const x = across(0, strengthOf(points.at(-1)), { format: curve.unit ? number : percent });
  const at = (point?: StressPoint): number => x(strengthOf(point));
  const chart = (yTitle: string, y: Axis, marks: unknown): TemplateResult =>
    plot(
      {
        description: `${yTitle} against strength`,
        x,
        y,
        yTitle,
        xTitle: `Strength${curve.unit && `, in ${curve.unit}`}`,
      },
      [now === undefined ? nothing : cursor("neutral", x(now)), marks],
    );
  const line = (title: string, y: Axis, value: (point: StressPoint) => number | null | undefined, more?: unknown) =>
    chart(title, y, [more, dottedLine(placed(points, at, y, value))]);
  const measure = (title: string, key: keyof Quality): TemplateResult =>
    line(title, upward(points.map(({ quality }) => quality?.[key] ?? 0)), ({ quality }) => quality?.[key]);
  const [chance, share] = [upward([1]), upward([1], { format: percent })];
  const labelled = stress.clean.quality !== null;
  return html`<div class="columns curves">
    ${chart(
      "Drift index",
      ...indexLine(
        points.map(({ drift }) => drift),
        (_, i) => at(points[i]),
      ),
    )}
    ${line("p-value", chance, ({ drift }) => drift.p_value, limit(chance(stress.alpha), ""))}
    ${line(labelled ? "Accuracy" : "Confidence", share, (point) => point.quality?.accuracy ?? point.confidence)}
    ${labelled ? [measure("Negative log-likelihood", "nll"), measure("Brier score", "brier"), measure("Calibration error (ECE)", "ece")] : nothing}
  </div>`;
}

function comparison(stress: Stress, space: Workspace): TemplateResult {
  const show = (curve: StressCurve): void =>
    space.slider ? slideOnto(stress, space.slider, curve) : space.pick({ shift: curve.shift });
  const name = (curve: StressCurve): TemplateResult =>
    html`<button class="quiet" @click=${() => show(curve)}>${SHIFTS[curve.shift]}</button>`;
  return card(
    "All perturbations",
    `${stress.summary} The most harmful come first. A dash means never, or not measured.`,
    nothing,
    table("Perturbations", stress.curves, [
      { title: "Perturbation", cell: name },
      { title: "Found from", cell: (curve) => strength(curve, curve.found_at) },
      { title: "Costs 10 points from", cell: (curve) => strength(curve, curve.harmful_at) },
      { title: "Index at the end", cell: ({ points }) => fixed(points.at(-1)?.drift.index) },
      { title: "Accuracy at the end", cell: ({ points }) => percent(points.at(-1)?.quality?.accuracy) },
    ]),
  );
}

export function stressView(stress: Stress, space: Workspace): unknown {
  const { slider, picks } = space;
  const wanted = slider?.perturbation.shift ?? picks.shift;
  const curve = stress.curves.find(({ shift }) => shift === wanted) ?? (slider ? undefined : stress.curves[0]);
  const title = curve ? `${SHIFTS[curve.shift]}, as the strength rises` : "As the strength rises";
  const several = stress.curves.length > 1;
  return html`${curve && slider && playground(stress, curve, slider)}
    ${card(title, several ? "" : stress.summary, nothing, curve && charts(stress, curve, slider?.perturbation.strength))}
    ${several ? comparison(stress, space) : nothing}
    ${remarksView(stress.notes, stress.not_run, [skippedView("target", stress.skipped)])}`;
}
