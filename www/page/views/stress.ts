import { html, nothing, type TemplateResult } from "lit";
import type { Grid, Line, Quality, Shift, Stress, StressCurve, StressPoint } from "../../engine/driftloupe.js";
import { dottedLine, indexLine, placed } from "../charts/lines.ts";
import { type Axis, across, cursor, limit, plot, upward } from "../charts/plot.ts";
import { percentTick, tick } from "../format.ts";
import type { Page, Slid } from "../page.ts";
import { drawn } from "./look.ts";
import { card, entries, select, typed } from "./parts.ts";
import { badge, figureView, gridView, remarksView, skippedView } from "./shown.ts";

type StressPage = Pick<Page, "stress" | "results" | "stale" | "slider" | "picks" | "pick" | "adjust" | "slide">;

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

/** Where the slider stands. */
function strength({ unit }: StressCurve, value: number): string {
  return unit ? `${tick(value)} ${unit}` : percentTick(value);
}

function pointsOf({ clean }: Stress, curve: StressCurve): StressPoint[] {
  return [clean, ...curve.points];
}

function strengthOf(point?: StressPoint): number {
  return point?.perturbation?.strength ?? 0;
}

function outcome({ tone = "open", cells, figures = [] }: Line, busy: boolean): TemplateResult {
  return html`<dl class="columns figures" aria-busy=${busy}>
    <div><dt>Verdict</dt><dd class="status">${busy ? badge("open", "Measuring") : badge(tone, cells.finding)}</dd></div>
    ${figures.map(figureView)}
  </dl>`;
}

/** What to perturb, and how much of the set. It is there before any result, since a choice may fail. */
export function stressControls(page: StressPage): TemplateResult {
  const { shifts = [], share = 1 } = page.stress;
  const [stress, slider] = [page.results.stress, page.slider];
  const choose = (shift: Shift): void => {
    const curve = stress?.curves.find((it) => it.shift === shift);
    if (slider && curve && !page.stale) page.slide(shift);
    else page.adjust({ stress: { ...page.stress, shifts: [shift] } });
  };
  const shares = SHARES.map((it) => [`${it}`, it === 1 ? "All images" : `${percentTick(it)} of the images`] as const);
  const reshare = (it: string): void => page.adjust({ stress: { ...page.stress, share: Number(it) } });
  const all = (): void => page.adjust({ stress: { ...page.stress, shifts: [] } });
  const offered = entries(SHIFTS).filter(([shift]) => !stress?.possible?.length || stress.possible.includes(shift));
  return html`<label>Perturbation ${select(offered, shifts[0] ?? slider?.perturbation.shift ?? "noise", choose)}</label>
    <label>On ${select(shares, `${share}`, reshare)}</label>
    ${shifts.length > 0 ? html`<button @click=${all}>Compare all perturbations</button>` : nothing}`;
}

function playground(curve: StressCurve, slider: Slid, page: StressPage): TemplateResult {
  const [most, now] = [strengthOf(curve.points.at(-1)), slider.perturbation.strength];
  const images = slider.looks.map(
    (look) => html`<li>${drawn(look, false)}
      <span class="hint name" title=${look.answer}>${look.answer}</span></li>`,
  );
  return html`<section class="card playground" part="card verdict" aria-label="Slider">
    <label class="slider">
      <strong>${SHIFTS[curve.shift]}</strong>
      <input type="range" min="0" max=${most} step=${curve.shift === "flip" ? most : most / 50} .value=${`${now}`}
        aria-valuetext=${strength(curve, now)} @input=${(event: Event) => page.slide(curve.shift, Number(typed(event)))} />
      <span aria-hidden="true">${strength(curve, now)}</span>
    </label>
    <ul class="gallery strip">${images}</ul>
    ${slider.point && outcome(slider.point, slider.busy)}
  </section>`;
}

function charts(stress: Stress, curve: StressCurve, now?: number): TemplateResult {
  const points = pointsOf(stress, curve);
  const x = across(0, strengthOf(points.at(-1)), { format: curve.unit ? tick : percentTick });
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
  const [chance, share] = [upward([1]), upward([1], { format: percentTick })];
  const labelled = stress.clean.quality !== null;
  const followed = points.map((point) => point.followed?.measure.value ?? 0);
  const followedTitle = stress.shown.tables.points?.columns.find(({ key }) => key === "followed")?.title;
  return html`<div class="columns curves">
    ${chart(
      "Drift index",
      ...indexLine(
        points.map(({ drift }) => drift),
        (_, i) => at(points[i]),
      ),
    )}
    ${line("p-value", chance, ({ drift }) => drift.p_value, limit(chance(stress.alpha), ""))}
    ${followedTitle ? line(followedTitle, upward(followed), (point) => point.followed?.measure.value) : nothing}
    ${stress.clean.confidence === null ? nothing : line(labelled ? "Accuracy" : "Confidence", share, (point) => point.quality?.accuracy ?? point.confidence)}
    ${labelled ? [measure("Negative log-likelihood", "nll"), measure("Brier score", "brier"), measure("Calibration error (ECE)", "ece")] : nothing}
  </div>`;
}

function comparison({ curves }: Stress, grid: Grid, page: StressPage): TemplateResult {
  const name = (_: string, row: number): unknown => {
    const shift = curves[row]?.shift;
    const show = (): void => (shift && page.slider ? page.slide(shift) : page.pick({ shift }));
    return shift && html`<button class="quiet" @click=${show}>${SHIFTS[shift]}</button>`;
  };
  return card(grid.title, grid.hint, nothing, gridView(grid, { name }));
}

export function stressView(stress: Stress, page: StressPage): unknown {
  const { slider, picks } = page;
  const wanted = slider?.perturbation.shift ?? picks.shift;
  const curve = stress.curves.find(({ shift }) => shift === wanted) ?? (slider ? undefined : stress.curves[0]);
  const title = curve ? `${SHIFTS[curve.shift]}, as the strength rises` : "As the strength rises";
  const { curves } = stress.shown.tables;
  const several = stress.curves.length > 1;
  return html`${several && curves ? comparison(stress, curves, page) : nothing}
    ${curve && slider && playground(curve, slider, page)}
    ${card(title, several ? "" : stress.summary, nothing, curve && charts(stress, curve, slider?.perturbation.strength))}
    ${remarksView(stress.notes, stress.shown, [skippedView("target", stress.skipped)])}`;
}
