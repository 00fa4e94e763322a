import { nothing, svg, type TemplateResult } from "lit";
import type { GroupDrift } from "../../engine/driftloupe.js";
import { bands, bar, plot, upward } from "../charts/plot.ts";
import { count, fixed } from "../format.ts";
import { card, table } from "./parts.ts";
import { badge, headline } from "./verdict.ts";

/** More labels than this would overlap on a phone. */
const LABELS = 6;

function chart(groups: GroupDrift[]): TemplateResult {
  const x = bands(
    groups.map(({ name }) => name.slice(-8)),
    LABELS,
  );
  const y = upward(groups.map(({ index }) => index ?? 0));
  const bars = groups.map(
    ({ name, drift, index }, i) =>
      svg`<g><title>${name}: ${fixed(index)}</title>${bar(drift ? "target" : "neutral", x(i - 0.35), x(i + 0.35), y(index ?? 0))}</g>`,
  );
  return plot({ description: "Drift index by group", x, y, yTitle: "Drift index" }, bars);
}

export function groupsView(groups: GroupDrift[]): TemplateResult {
  return card(
    "Groups",
    "Worst first. Each is compared with the same group of the reference, or else with all of it.",
    nothing,
    [
      groups.some(({ index }) => index !== null) ? chart(groups) : nothing,
      table("Groups", groups, [
        { title: "Group", cell: ({ name }) => name },
        {
          title: "Finding",
          cell: ({ drift, level }) => badge(headline({ answered: true, drift, level })),
          words: true,
        },
        { title: "Samples", cell: ({ samples }) => count(samples) },
        { title: "Index", cell: ({ index }) => fixed(index) },
        { title: "Why", cell: ({ summary }) => summary, words: true },
      ]),
    ],
    "groups",
  );
}
