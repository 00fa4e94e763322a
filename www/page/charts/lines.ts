import { svg, type TemplateResult } from "lit";
import type { Drift } from "../../engine/driftloupe.js";
import { type Axis, curve, dot, limit, type Point, upward } from "./plot.ts";

/** The points that have a value. */
export function placed<T>(
  rows: T[],
  x: (row: T, i: number) => number,
  y: Axis,
  value: (row: T) => number | null | undefined,
): Point[] {
  return rows.flatMap((row, i): Point[] => {
    const found = value(row);
    return found == null ? [] : [[x(row, i), y(found)]];
  });
}

export function dottedLine(points: Point[]): TemplateResult {
  return svg`${curve("target", points)}${points.map((point) => dot("target", point, 3))}`;
}

/** The index as a line within its interval, over the limits of the levels. */
export function indexLine(drifts: Drift[], x: (drift: Drift, i: number) => number): [y: Axis, marks: TemplateResult] {
  const [moderate = 0, high = 0] = drifts.find((drift) => drift.interval)?.interval?.bands ?? [];
  const y = upward([1.3 * moderate, ...drifts.map(({ index, interval }) => interval?.high ?? index ?? 0)]);
  const edge = (end: "low" | "high"): Point[] => placed(drifts, x, y, ({ interval }) => interval?.[end]);
  const limits = Object.entries({ moderate, high }).filter(([, value]) => value > 0 && y(value) > 4);
  const roomy = y(moderate) - y(high) > 12;
  return [
    y,
    svg`${limits.map(([name, value]) => limit(y(value), name === "high" || roomy ? name : ""))}
      ${curve("target", [], [...edge("low"), ...edge("high").reverse()])}
      ${dottedLine(placed(drifts, x, y, ({ index }) => index))}`,
  ];
}
