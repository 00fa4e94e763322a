// The frame and the marks that every chart is made of. All positions are percentages of the plot's area.
import { scaleLinear } from "d3-scale";
import { html, nothing, type SVGTemplateResult, svg, type TemplateResult } from "lit";
import { tick } from "../format.ts";

export type Series = "reference" | "target" | "neutral" | "against";
export type Point = readonly [x: number, y: number];

export interface Axis {
  (value: number): number;
  marks: { value: number; label: string }[];
}

interface AxisOptions {
  format?: (value: number) => string;
  /** About how many marks to label. */
  marks?: number;
}

function axis(domain: [number, number], range: [number, number], options: AxisOptions): Axis {
  const { format = tick, marks = 4 } = options;
  const scale = scaleLinear(domain, range);
  return Object.assign((value: number) => scale(value), {
    marks: scale.ticks(marks).map((value) => ({ value, label: format(value) })),
  });
}

export function across(from: number, to: number, options: AxisOptions = {}): Axis {
  return axis([from, to], [0, 100], options);
}

/** A vertical axis that takes in zero and all of `values`, and ends on round numbers. */
export function upward(values: number[], options: AxisOptions = {}): Axis {
  const extent = [Math.min(0, ...values), Math.max(0, ...values) || 1];
  const [from = 0, to = 1] = scaleLinear(extent, [0, 1])
    .nice(options.marks ?? 4)
    .domain();
  return axis([from, to], [100, 0], options);
}

/** A horizontal axis with a band for each name. Band `i` is centred on `i`, and at most `marks` are labelled. */
export function bands(names: string[], marks: number): Axis {
  const step = Math.ceil(names.length / marks);
  const labelled = names.map((label, value) => ({ value, label })).filter(({ value }) => value % step === 0);
  return Object.assign(across(-0.5, names.length - 0.5), { marks: labelled });
}

interface Frame {
  /** What the chart shows, for those who cannot see it. */
  description: string;
  size?: "tiny" | "small" | "wide" | "tall";
  x?: Axis;
  y?: Axis;
  xTitle?: string;
  yTitle?: string;
}

export function plot({ description, size, x, y, xTitle, yTitle }: Frame, marks: unknown): TemplateResult {
  const rows = y?.marks.map(({ value, label }) => {
    const at = `${y(value)}%`;
    return svg`<line class="grid" x2="100%" y1=${at} y2=${at}></line>
      <text x="-7" y=${at} dy="4" text-anchor="end">${label}</text>`;
  });
  const columns = x?.marks.map(
    ({ value, label }) => svg`<text x="${x(value)}%" y="100%" dy="16" text-anchor="middle">${label}</text>`,
  );
  return html`<div class="plot ${size}">
    <svg role="img" aria-label=${description}>
      ${rows}${columns}
      <line class="axis" x2="100%" y1="100%" y2="100%"></line>
      <text x="50%" y="100%" dy=${x ? 35 : 18} text-anchor="middle">${xTitle ?? nothing}</text>
      <text x=${y ? -44 : 0} y="-13">${yTitle ?? nothing}</text>
      ${marks}
    </svg>
  </div>`;
}

/** A bar from the bottom up to `top`. */
export function bar(series: Series, left: number, right: number, top: number): SVGTemplateResult {
  return svg`<rect class="bar ${series}" x="${left}%" width="${right - left}%" y="${top}%" height="${100 - top}%"
    rx="1.5"></rect>`;
}

export function dot(series: Series, [x, y]: Point, radius = 3.5): SVGTemplateResult {
  return svg`<circle class="dot ${series}" cx="${x}%" cy="${y}%" r=${radius}></circle>`;
}

/** A line through `points`, over a shaded `area` where one is given. */
export function curve(series: Series, points: Point[], area: Point[] = []): SVGTemplateResult {
  return svg`<svg viewBox="0 0 100 100" preserveAspectRatio="none">
    <polygon class="area ${series}" points=${area.join(" ")}></polygon>
    <polyline class="curve ${series}" points=${points.join(" ")}></polyline>
  </svg>`;
}

/** A curve that is shaded down to the bottom. */
export function hill(series: Series, points: Point[]): SVGTemplateResult {
  return curve(series, points, [[points[0]?.[0] ?? 0, 100], ...points, [points.at(-1)?.[0] ?? 0, 100]]);
}

/** A dashed, labelled line across the plot. */
export function limit(y: number, label: string): SVGTemplateResult {
  return svg`<line class="limit" x2="100%" y1="${y}%" y2="${y}%"></line>
    <text x="4" y="${y}%" dy="-4">${label}</text>`;
}

/** An upright line, with its label on the side that has room. */
export function cursor(series: Series, x: number, label = ""): SVGTemplateResult {
  const [anchor, gap] = x > 50 ? ["end", -6] : ["start", 6];
  return svg`<line class="cursor ${series}" x1="${x}%" x2="${x}%" y2="100%"></line>
    <text x="${x}%" y="9" dx=${gap} text-anchor=${anchor}>${label}</text>`;
}

export function legend(entries: Partial<Record<Series, string>>): TemplateResult {
  const items = Object.entries(entries).map(([series, label]) => html`<li class=${series}>${label}</li>`);
  return html`<ul class="legend row">${items}</ul>`;
}
