import { html, nothing, svg, type TemplateResult } from "lit";
import type { Timeline, TimelineOptions } from "../../engine/driftloupe.js";
import { indexLine } from "../charts/lines.ts";
import { bands, plot } from "../charts/plot.ts";
import { baseName } from "../format.ts";
import type { Page } from "../page.ts";
import { card, entries, select, typed } from "./parts.ts";
import { modelAdders } from "./ranking.ts";
import { gridView, lead, remarksView, skippedView } from "./shown.ts";

export function timelineControls(page: Pick<Page, "timeline" | "adjust" | "take">): TemplateResult {
  const { by = "name", window, period } = page.timeline;
  const set = (change: TimelineOptions): void => page.adjust({ timeline: { ...page.timeline, ...change } });
  const orders = entries({ name: "Name order", date: "Capture date", folder: "Subfolder" });
  const periods = entries({ "": "Automatic", hour: "Hour", day: "Day", week: "Week", month: "Month" });
  const details = {
    name: html`<label>Samples in each
      <input type="number" min="1" max="9999" placeholder="20" .value=${`${window ?? ""}`} @change=${(event: Event) => set({ window: typed(event) ? Number(typed(event)) : undefined })} />
    </label>`,
    date: html`<label>Period ${select(periods, period ?? "", (it) => set({ period: it || undefined }))}</label>`,
    folder: nothing,
  };
  return html`<label>Windows by ${select(orders, by, (it) => set({ by: it, period: undefined, window: undefined }))}</label>${details[by]}${modelAdders(page)}`;
}

function chart({ windows }: Timeline): TemplateResult {
  const names = windows.map(({ name }) => baseName(name).slice(-13));
  const x = bands(names, 4);
  const [y, line] = indexLine(
    windows.map(({ drift }) => drift),
    (_, i) => x(i),
  );
  const columns = windows.map(
    ({ state, summary }, i) => svg`<rect class="window ${state}" x="${x(i - 0.5)}%" width="${100 / windows.length}%"
      height="100%"><title>${summary}</title></rect>
      ${state === "alarm" && windows.length <= 100 ? svg`<text class="alarm" x="${x(i)}%" y="13" text-anchor="middle">!</text>` : nothing}`,
  );
  return plot({ description: "Drift index by window", size: "wide", x, y, yTitle: "Drift index" }, [line, columns]);
}

export function timelineView(timeline: Timeline): TemplateResult {
  const { summary, notes, skipped, shown } = timeline;
  const grid = shown.tables.windows;
  return html`${lead(shown, summary)}
    ${card("Drift over time", shown.facts.map(({ value }) => value).join(" "), nothing, chart(timeline))}
    ${grid && card(grid.title, grid.hint, nothing, html`<div class="windows">${gridView(grid, { name: baseName })}</div>`)}
    ${remarksView(notes, shown, [skippedView("target", skipped)])}`;
}
