import { html, nothing, svg, type TemplateResult } from "lit";
import type { Timeline, TimelineOptions, TimelineWindow, WindowState } from "../../engine/driftloupe.js";
import { indexLine } from "../charts/lines.ts";
import { bands, plot } from "../charts/plot.ts";
import { baseName, count, fixed, MISSING, number, percent } from "../format.ts";
import type { Workspace } from "../workspace.ts";
import { remarksView, skippedView } from "./check.ts";
import { type Column, card, entries, select, table, typed } from "./parts.ts";
import { modelAdders, RULES } from "./ranking.ts";
import { badge, lead, type Status } from "./verdict.ts";

const STATES: Record<WindowState, Status> = {
  reference: ["unknown", "Reference"],
  untested: ["unknown", "Not tested"],
  quiet: ["low", "Quiet"],
  alarm: ["high", "Alarm"],
};

export function timelineControls(space: Workspace): TemplateResult {
  const { by = "name", window, period } = space.timeline;
  const set = (change: TimelineOptions): void => space.adjust({ timeline: { ...space.timeline, ...change } });
  const orders = entries({ name: "Name order", date: "Capture date", folder: "Subfolder" });
  const periods = entries({ "": "Automatic", hour: "Hour", day: "Day", week: "Week", month: "Month" });
  const details = {
    name: html`<label>Samples in each
      <input type="number" min="1" max="9999" placeholder="20" .value=${`${window ?? ""}`} @change=${(event: Event) => set({ window: typed(event) ? Number(typed(event)) : undefined })} />
    </label>`,
    date: html`<label>Period ${select(periods, period ?? "", (it) => set({ period: it || undefined }))}</label>`,
    folder: nothing,
  };
  return html`<label>Windows by ${select(orders, by, (it) => set({ by: it, period: undefined, window: undefined }))}</label>${details[by]}${modelAdders(space)}`;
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

function likelyAccuracy({ accuracy }: TimelineWindow): unknown {
  if (!accuracy) return MISSING;
  const [estimate, low, high] = [accuracy.estimate, accuracy.low, accuracy.high].map(percent);
  return html`${estimate} <span class="hint">(${low}&nbsp;to&nbsp;${high})</span>`;
}

export function timelineView(timeline: Timeline): TemplateResult {
  const { windows, first_alarm, answered, summary, baseline, rule, alpha } = timeline;
  const alarm = windows[first_alarm ?? -1];
  const status: Status = alarm
    ? ["high", `Alarm from ${baseName(alarm.name)}`]
    : answered
      ? ["low", "No alarm"]
      : ["unknown", "No answer"];
  const columns: (Column<TimelineWindow> | false)[] = [
    { title: "Window", cell: ({ name }) => baseName(name) },
    { title: "State", cell: ({ state }) => badge(STATES[state]), words: true },
    { title: "Samples", cell: ({ drift }) => count(drift.samples) },
    { title: "Index", cell: ({ drift }) => fixed(drift.index) },
    { title: "p-value", cell: ({ drift }) => number(drift.p_value) },
    windows.some((it) => it.accuracy !== null) && { title: "Likely accuracy", cell: likelyAccuracy },
    rule !== null && { title: "Best model", cell: ({ best }) => best ?? MISSING, words: true },
    windows.some((it) => it.cause) && { title: "Why", cell: ({ cause }) => cause, words: true },
  ];
  const from = baseline === "stored" ? "the statistics stored in the model" : "the reference";
  return html`${lead(status, summary, [])}
    ${card(
      "Drift over time",
      `The distance from ${from}, with its 95% interval. Shaded windows raised an alarm; at most ${percent(alpha)} of streams without drift have any.`,
      nothing,
      chart(timeline),
    )}
    ${card(
      "Windows",
      rule ? RULES[rule] : "",
      nothing,
      html`<div class="windows">${table(
        "Windows",
        windows,
        columns.filter((it) => it !== false),
      )}</div>`,
    )}
    ${remarksView(timeline.notes, timeline.not_run, [skippedView("target", timeline.skipped)])}`;
}
