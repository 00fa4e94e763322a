import { html, nothing, svg, type TemplateResult } from "lit";
import type { DriftedSample, Grid, Line, Map as Plane, Report, SampleId } from "../../engine/driftloupe.js";
import { legend, plot } from "../charts/plot.ts";
import { baseName, count, tick } from "../format.ts";
import type { Page, SidedSample } from "../page.ts";
import { isDrawable } from "./closeup.ts";
import { lookView, openable } from "./look.ts";
import { card, checkbox } from "./parts.ts";

export type SamplesPage = Pick<Page, "options" | "picks" | "pick" | "look" | "hasSamples" | "save">;

const FIRST_ROW = 6;
/** The samples on a page of the whole list. */
const LEAF = 24;

function nearestView({ name, position }: SampleId, text: boolean, page: SamplesPage): TemplateResult {
  const look = lookView(page.look("reference", position), false);
  if (text) return html`<details><summary>Nearest: ${baseName(name)}</summary>${look}</details>`;
  return html`<div class="nearest hint">
    ${look}<div>Nearest<div class="name" title=${name}>${baseName(name)}</div></div>
  </div>`;
}

/** A file's name, with its folder where another sample on show has the same name. */
function shortName(name: string, all: DriftedSample[]): string {
  const shared = all.some((other) => other.name !== name && baseName(other.name) === baseName(name));
  return shared ? name.split("/").slice(-2).join("/") : baseName(name);
}

function item(
  sample: DriftedSample,
  row: Line | undefined,
  all: DriftedSample[],
  text: boolean,
  page: SamplesPage,
): TemplateResult {
  const { name, position, nearest } = sample;
  const { score = tick(sample.score), answer = sample.prediction } = row?.cells ?? {};
  return html`<li>
    ${openable({ side: "target", name, position }, page.picks.heat ?? text, page)}
    <p class="caption">
      <strong class="name" title=${name}>${shortName(name, all)}</strong>
      <span class="hint" title="How far this sample has drifted">${score}</span>
    </p>
    <span class="hint name" title=${answer}>${answer}</span>
    ${nearest && nearestView(nearest, text, page)}
  </li>`;
}

function pager(total: number, leaf: number, page: SamplesPage): TemplateResult {
  const last = Math.min((leaf + 1) * LEAF, total);
  return html`<button ?disabled=${leaf === 0} @click=${() => page.pick({ leaf: leaf - 1 })}>Previous</button>
    <span class="hint" aria-live="polite">${count(leaf * LEAF + 1)} to ${count(last)} of ${count(total)}</span>
    <button ?disabled=${last === total} @click=${() => page.pick({ leaf: leaf + 1 })}>Next</button>`;
}

export function galleryView(report: Report, grid: Grid, page: SamplesPage): TemplateResult {
  const { samples, scored = [], recipe } = report;
  const text = recipe.steps.kind !== "image" && isDrawable(report);
  const { heat = text, all } = page.picks;
  const list = scored.length > samples.length ? scored : samples;
  const leaf = Math.min(page.picks.leaf ?? 0, Math.ceil(list.length / LEAF) - 1);
  const shown = all ? list.slice(leaf * LEAF, (leaf + 1) * LEAF) : samples.slice(0, FIRST_ROW);
  const items = shown.map((sample) => {
    const at = samples.findIndex(({ position }) => position === sample.position);
    return item(samples[at] ?? sample, grid.rows[at], shown, text, page);
  });
  const toggle = (): void => page.pick({ all: !all, leaf: 0 });
  const drawable = isDrawable(report) && page.hasSamples("target");
  const [warm, cold] = grid.figures;
  const controls = html`<div class="row">
    ${heat ? legend({ target: warm?.name, against: cold?.name }) : nothing}
    <label>${checkbox(heat, (on) => page.pick({ heat: on }))} ${text ? "Attributions" : "Heatmaps"}</label>
  </div>`;
  return card(
    grid.title,
    grid.hint,
    drawable && warm && page.options.attributions !== false ? controls : nothing,
    html`<ol class="gallery ${text ? "texts" : ""}">${items}</ol>
      <div class="row">
        ${list.length > FIRST_ROW ? html`<button @click=${toggle}>${all ? "Show fewer" : `Show all ${count(list.length)}`}</button>` : nothing}
        ${all && list.length > LEAF ? pager(list.length, leaf, page) : nothing}
        ${scored.length > 0 ? html`<button @click=${() => page.save("samples")}>Export every sample</button>` : nothing}
      </div>`,
  );
}

export function mapView(map: Plane, page: SamplesPage): TemplateResult {
  const { point } = page.picks;
  const sides = ["reference", "target"] as const;
  const dots = sides.flatMap((side) =>
    map[side].map(({ x, y, sample }) => ({ x, y, side, id: sample ? { side, ...sample } : undefined })),
  );
  const isPointed = (id?: SidedSample): boolean =>
    id !== undefined && id.side === point?.side && id.position === point.position;
  const points = dots.map(
    ({
      x,
      y,
      side,
      id,
    }) => svg`<circle class="dot point ${side} ${isPointed(id) ? "current" : ""}" cx="${2 + 96 * x}%" cy="${97 - 95 * y}%" r=${isPointed(id) ? 6 : 3.5}
      @pointerenter=${() => page.pick({ point: id })} @click=${() => page.pick({ opened: id })}></circle>`,
  );
  const move = (event: KeyboardEvent): void => {
    const order = dots.filter(({ id }) => id).sort((a, b) => a.x - b.x);
    const at = order.findIndex(({ id }) => isPointed(id));
    const to = { ArrowRight: (at + 1) % order.length, ArrowLeft: Math.max(at, 0) - 1, Home: 0, End: -1 }[event.key];
    if (to === undefined && event.key !== "Enter") return;
    event.preventDefault();
    page.pick(to === undefined ? { opened: point } : { point: order.at(to)?.id });
  };
  const [xTitle, yTitle] = map.axes;
  return card(
    "Map",
    "Samples that are alike lie close together.",
    map.reference.length > 0 ? legend({ reference: "Reference", target: "Target" }) : nothing,
    html`<div class="plane" role="group" tabindex="0" aria-label="Map. The arrow keys move from sample to sample, and Enter opens one." @keydown=${move}>
        ${plot({ description: "Scatter plot of the reference and the target", size: "tall", xTitle, yTitle }, points)}
      </div>
      <div class="pointed hint" aria-live="polite">
        ${point ? lookView(page.look(point.side, point.position), false) : nothing}
        <span class="name">${point?.name ?? "Point at a sample to see it, and click to open it."}</span>
      </div>`,
    "map",
  );
}
