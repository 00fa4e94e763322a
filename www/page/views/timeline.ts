import { html, nothing, svg, type TemplateResult } from "lit";
import type { Timeline, TimelineOptions } from "../../engine/driftloupe.js";
import { indexLine } from "../charts/lines.ts";
import { bands, plot } from "../charts/plot.ts";
import type { Page, Typed } from "../page.ts";
import { whole } from "../typed.ts";
import { type FieldsPage, input } from "./fields.ts";
import { card, entries, select } from "./parts.ts";
import { modelAdders } from "./ranking.ts";
import { gridView, lead, remarksView, skippedView } from "./shown.ts";

export function timelineControls(page: FieldsPage & Pick<Page, "timeline" | "adjust" | "take">): TemplateResult {
  const { window, period } = page.timeline;
  const by = page.timeline.by ?? (period ? "date" : "");
  const set = (change: TimelineOptions, typed?: Typed): void =>
    page.adjust({ timeline: { ...page.timeline, ...change } }, typed);
  const orders = entries({ "": "Automatic", name: "Name order", date: "Date", folder: "Subfolder" });
  const periods = entries({ "": "Automatic", hour: "Hour", day: "Day", week: "Week", month: "Month" });
  const size = input(page, {
    name: "Samples in each",
    value: window,
    placeholder: "20",
    read: whole,
    set: (size, typed) => set({ window: size }, typed),
  });
  const details = {
    "": size,
    name: size,
    date: html`<label>Period ${select(periods, period ?? "", (it) => set({ period: it || undefined }))}</label>`,
    folder: nothing,
  };
  return html`<label>Windows by ${select(orders, by, (it) => set({ by: it || undefined, period: undefined, window: undefined }))}</label>${details[by]}${modelAdders(page)}`;
}

/** Short enough for an axis: a span of time by its first day, and a path by its folder. */
function label(name: string): string {
  return /^\d{4}-\d\d-\d\d(?= .* to )/.exec(name)?.[0] ?? (name.split("/").at(-2) ?? name).slice(-13);
}

function chart({ windows }: Timeline): TemplateResult {
  const names = windows.map(({ name }) => label(name));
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
    ${grid && card(grid.title, grid.hint, nothing, html`<div class="windows">${gridView(grid)}</div>`)}
    ${remarksView(notes, shown, [skippedView("target", skipped)])}`;
}
