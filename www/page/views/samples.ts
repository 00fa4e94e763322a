import { html, nothing, svg, type TemplateResult } from "lit";
import type { DriftedSample, Grid, Line, Map as Plane, Report, SampleId } from "../../engine/driftloupe.js";
import { legend, plot } from "../charts/plot.ts";
import { baseName } from "../format.ts";
import type { Page } from "../page.ts";
import { lookView } from "./look.ts";
import { card, checkbox } from "./parts.ts";

export type SamplesPage = Pick<Page, "options" | "picks" | "pick" | "look" | "hasSamples">;

const FIRST_ROW = 6;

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
  const { score, answer = "" } = row?.cells ?? {};
  return html`<li>
    ${lookView(page.look("target", position), page.picks.heat)}
    <p class="caption">
      <strong class="name" title=${name}>${shortName(name, all)}</strong>
      <span class="hint" title="How far this sample has drifted">${score}</span>
    </p>
    <span class="hint name" title=${answer}>${answer}</span>
    ${nearest && nearestView(nearest, text, page)}
  </li>`;
}

export function galleryView({ samples, recipe }: Report, grid: Grid, page: SamplesPage): TemplateResult {
  const { heat, all } = page.picks;
  const shown = all ? samples : samples.slice(0, FIRST_ROW);
  const toggle = (): void => page.pick({ all: !all });
  const kind = recipe.steps.kind;
  const drawable = kind !== "tensor" && page.hasSamples("target");
  const controls = html`<div class="row">
    ${heat ? legend({ target: "For the prediction", against: "Against it" }) : nothing}
    <label>${checkbox(heat, (on) => page.pick({ heat: on }))} ${kind === "text" ? "Attributions" : "Heatmaps"}</label>
  </div>`;
  return card(
    grid.title,
    grid.hint,
    drawable && page.options.attributions !== false ? controls : nothing,
    html`<ol class="gallery ${kind === "text" ? "texts" : ""}">${shown.map((sample, i) => item(sample, grid.rows[i], samples, kind === "text", page))}</ol>
      ${samples.length > FIRST_ROW ? html`<div><button @click=${toggle}>${all ? "Show fewer" : `Show all ${samples.length}`}</button></div>` : nothing}`,
  );
}

export function mapView(map: Plane, page: SamplesPage): TemplateResult {
  const points = (["reference", "target"] as const).map((side) =>
    map[side].map(
      ({ x, y, sample }) => svg`<circle class="dot point ${side}" cx="${2 + 96 * x}%" cy="${97 - 95 * y}%" r="3.5"
        @pointerenter=${() => page.pick({ point: sample ? { side, ...sample } : undefined })}></circle>`,
    ),
  );
  const { point } = page.picks;
  const [xTitle, yTitle] = map.axes;
  return card(
    "Map",
    "Samples that the model treats alike lie close together.",
    map.reference.length > 0 ? legend({ reference: "Reference", target: "Target" }) : nothing,
    html`${plot({ description: "Scatter plot of the reference and the target", size: "tall", xTitle, yTitle }, points)}
      <div class="pointed hint">
        ${point ? lookView(page.look(point.side, point.position), false) : nothing}
        <span class="name">${point?.name ?? "Point at a sample to see which it is."}</span>
      </div>`,
    "map",
  );
}
