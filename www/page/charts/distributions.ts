import { html, type TemplateResult } from "lit";
import type { ChannelDrift, Histogram, Histograms, Line, Normal } from "../../engine/driftloupe.js";
import { across, bar, cursor, hill, type Point, plot, type Series, upward } from "./plot.ts";

const SIDES = ["reference", "target"] as const;
const CATEGORIES_SHOWN = 6;

function bins(edges: number[]): [left: number, right: number][] {
  return edges.slice(1).map((right, i) => [edges[i] ?? right, right]);
}

export function shareBar(series: Series, share: number): TemplateResult {
  return html`<svg class="share" aria-hidden="true">
    <rect class="bar ${series}" width="${share * 100}%" height="100%"></rect>
  </svg>`;
}

/** The categories that changed most, each with a bar for either side. */
function byCategory({ axis, categories, reference, target }: Histograms, worded: Line[]): TemplateResult {
  const rows = categories
    .map((name, i) => ({ name, change: worded[i]?.cells.change, before: reference[i] ?? 0, after: target[i] ?? 0 }))
    .sort((a, b) => Math.abs(b.after - b.before) - Math.abs(a.after - a.before))
    .slice(0, CATEGORIES_SHOWN);
  const x = across(0, Math.max(...rows.flatMap(({ before, after }) => [before, after])));
  const items = rows.map(
    ({ name, change, before, after }) => html`<li>
      <span class="name" title=${name}>${name}</span>
      <svg aria-hidden="true">
        <rect class="bar reference" width="${x(before)}%" height="5"></rect>
        <rect class="bar target" width="${x(after)}%" y="7" height="5"></rect>
      </svg>
      <span>${change}</span>
    </li>`,
  );
  return html`<ul class="categories hint" aria-label=${axis}>${items}</ul>`;
}

/** The reference's distribution of one property beside the target's. */
export function sideBySide(histograms: Histograms, worded: Line[] = []): TemplateResult {
  const { axis, edges, categories } = histograms;
  if (categories.length > 0) return byCategory(histograms, worded);
  const x = across(edges[0] ?? 0, edges.at(-1) ?? 1);
  const y = upward([...histograms.reference, ...histograms.target]);
  const steps = (shares: number[]): Point[] =>
    bins(edges).flatMap((ends, i) => ends.map((end): Point => [x(end), y(shares[i] ?? 0)]));
  return plot(
    { description: `Histograms of ${axis}, for the reference and the target`, size: "small", x, xTitle: axis },
    SIDES.filter((side) => histograms[side].length > 0).map((side) => hill(side, steps(histograms[side]))),
  );
}

/** A test's statistic against what chance alone gives. */
export function againstChance({ edges, counts }: Histogram, statistic: number): TemplateResult {
  const x = across(Math.min(statistic, ...edges), Math.max(statistic, ...edges));
  const y = upward(counts);
  return plot(
    {
      description: "The observed statistic against its distribution under permutation",
      size: "small",
      x,
      xTitle: "Statistic; grey is with the two sets shuffled",
    },
    [
      bins(edges).map(([left, right], i) => bar("neutral", x(left), x(right), y(counts[i] ?? 0))),
      cursor("target", x(statistic), "observed"),
    ],
  );
}

/** A channel's two distributions, drawn as bells of the same height. */
export function bells({ baseline, observed }: ChannelDrift, description = ""): TemplateResult {
  const REACH = 3;
  const ends = [baseline, observed].flatMap(({ mean, deviation }) => [-REACH, REACH].map((z) => mean + z * deviation));
  const x = across(Math.min(...ends), Math.max(...ends), { marks: 3 });
  const bell = ({ mean, deviation }: Normal): Point[] =>
    Array.from({ length: 41 }, (_, i) => {
      const z = (i / 20 - 1) * REACH;
      return [x(mean + z * deviation), 100 - 100 * Math.exp((-z * z) / 2)];
    });
  return plot({ description, size: "tiny", x }, [hill("reference", bell(baseline)), hill("target", bell(observed))]);
}
