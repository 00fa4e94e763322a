import { nothing, svg, type TemplateResult } from "lit";
import type { Grid, GroupDrift } from "../../engine/driftloupe.js";
import { bands, bar, plot, upward } from "../charts/plot.ts";
import { card } from "./parts.ts";
import { gridView } from "./shown.ts";

/** More labels than this would overlap on a phone. */
const LABELS = 6;

function chart(groups: GroupDrift[], { rows }: Grid): TemplateResult {
  const x = bands(
    groups.map(({ name }) => name.slice(-8)),
    LABELS,
  );
  const y = upward(groups.map(({ index }) => index ?? 0));
  const bars = groups.map(
    ({ name, drift, index }, i) =>
      svg`<g><title>${name}: ${rows[i]?.cells.index}</title>${bar(drift ? "target" : "neutral", x(i - 0.35), x(i + 0.35), y(index ?? 0))}</g>`,
  );
  return plot({ description: "Drift index by group", x, y, yTitle: "Drift index" }, bars);
}

export function groupsView(groups: GroupDrift[], grid: Grid): TemplateResult {
  const drawn = groups.some(({ index }) => index !== null) ? chart(groups, grid) : nothing;
  return card(grid.title, grid.hint, nothing, [drawn, gridView(grid)], "groups");
}
