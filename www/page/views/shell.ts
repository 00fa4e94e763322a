// What surrounds a result: the inputs, the tabs, progress and errors.
import { html, nothing, type TemplateResult } from "lit";
import { ifDefined } from "lit/directives/if-defined.js";
import type { Progress } from "../../api/pool.ts";
import { baseName, count, duration } from "../format.ts";
import { icon } from "../icons.ts";
import type { Page, Picks, Results, ViewName } from "../page.ts";
import { lacking } from "../requests.ts";
import { draw, TABS } from "../tabs.ts";
import { earlyView } from "./check.ts";
import { exportsView } from "./exports.ts";
import { dropView, type Sample, samplesView, slotsView } from "./inputs.ts";
import { messagesView } from "./messages.ts";
import { entries } from "./parts.ts";
import { settingsView } from "./settings.ts";

const STAGES: Record<string, string> = {
  reading: "Reading the files",
  loading: "Loading the model",
  analysis: "Running the tests",
  target: "Observing the target",
  reference: "Observing the reference",
  statistics: "Trying the target’s own statistics",
};

function progressView({ stage, done, total, secondsLeft }: Progress, page: Page): TemplateResult {
  const left = secondsLeft ? `, about ${duration(secondsLeft)} left` : "";
  return html`<div class="card progress" part="progress">
    <p>
      <strong>${STAGES[stage === "loading" && !page.slots.model ? "reading" : stage] ?? `Observing ${baseName(stage)}`}</strong>
      <span class="hint">${total > 0 ? `${count(done)} of ${count(total)}${left}` : nothing}</span>
    </p>
    <progress aria-label="Progress" value=${ifDefined(total > 0 ? done / total : undefined)}></progress>
    <button class="cancel" @click=${() => page.cancel()}>Cancel</button>
  </div>`;
}

function tabs(page: Page): TemplateResult {
  const views = entries(TABS);
  const move = (event: KeyboardEvent): void => {
    const at = views.findIndex(([view]) => view === page.view);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % views.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const tab = Array.from((event.currentTarget as HTMLElement).querySelectorAll("button")).at(to);
    tab?.focus();
    tab?.click();
  };
  const buttons = views.map(
    ([view, { title }]) => html`<button role="tab" aria-selected=${view === page.view} aria-controls="view"
      tabindex=${view === page.view ? 0 : -1} @click=${() => page.show(view)}>${title}</button>`,
  );
  return html`<div role="tablist" aria-label="Views" @keydown=${move}>${buttons}</div>`;
}

function savedTitle({ saved, view }: Page): string {
  const model = saved?.driftloupe === "check" ? saved.model.name : saved?.driftloupe === "stress" && saved.model;
  return `A saved ${TABS[view].title.toLowerCase()}${model ? ` of ${baseName(model)}` : ""}`;
}

function toolbar(page: Page, start?: () => void): TemplateResult {
  const toggle = (panel: Picks["panel"], label: unknown): TemplateResult => {
    const open = page.picks.panel === panel;
    const click = (): void => page.pick({ panel: open ? undefined : panel });
    return html`<button aria-expanded=${open} @click=${click}>${label}</button>`;
  };
  const watching = page.view === "camera";
  return html`<div class="row toolbar" part="toolbar" tabindex="-1">
    ${page.live || watching ? tabs(page) : html`<p class="hint">${savedTitle(page)}</p>`}
    <div class="row">
      ${start && html`<button class="primary" @click=${start}>Run it here</button>`}
      ${page.live || watching ? toggle("settings", [icon("settings"), "Settings"]) : nothing}
      ${watching ? nothing : toggle("export", [icon("drop"), "Export"])}
      <button @click=${() => page.reset()}>Start over</button>
    </div>
  </div>`;
}

function resultView(page: Page): unknown {
  const { view } = page;
  const result = page.results[view];
  if (result || view === "camera") return draw(view, result as Results[ViewName], page);
  if (page.progress) return page.early && earlyView(page.early, page);
  const lacks = lacking(page);
  return html`<div class="card"><div class="row heading">
    <p>${lacks ?? "Not run, so there is no result."}</p>
    ${lacks ? nothing : html`<button class="primary" @click=${() => page.refresh()}>Run</button>`}
  </div></div>`;
}

/** `start` is given where a poster stands in for a job that the element's attributes describe. */
export function shellView(page: Page, samples: Sample[], start?: () => void): TemplateResult {
  const { progress, picks, slots, view } = page;
  const live = page.live || view === "camera";
  const result = page.results[view];
  const summary = (result ? ("verdict" in result ? result.verdict : result) : page.camera?.sighting)?.summary;
  const status = html`<p class="spoken" role="status">${progress ? (page.early?.verdict?.summary ?? "Working") : summary}</p>`;
  const controls = live && (slots.model || view !== "stress") && TABS[view].controls?.(page);
  const alert = messagesView(page);
  const bar = progress && progressView(progress, page);
  if (!live && !result) {
    return html`${status}${alert}${page.question ? nothing : dropView(page)}${slotsView(page)}${bar}${slots.empty ? samplesView(samples, page) : nothing}`;
  }
  return html`${status}${alert}${live ? slotsView(page) : nothing}${toolbar(page, start)}
    ${picks.panel === "settings" && live ? settingsView(page) : nothing}
    ${picks.panel === "export" && view !== "camera" ? exportsView(page) : nothing}
    <div class="stack" id="view" role=${live ? "tabpanel" : "group"} aria-label=${TABS[view].title} aria-busy=${page.stale}>
      ${controls ? html`<div class="row controls">${controls}</div>` : nothing}
      ${resultView(page)}
    </div>
    ${bar}`;
}
