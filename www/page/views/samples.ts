import { html, nothing, svg, type TemplateResult } from "lit";
import type { DriftedSample, Map as Plane, Report, SampleId } from "../../engine/driftloupe.js";
import { legend, plot } from "../charts/plot.ts";
import { baseName, number, percent } from "../format.ts";
import type { Workspace } from "../workspace.ts";
import { lookView } from "./look.ts";
import { card, checkbox } from "./parts.ts";

const FIRST_ROW = 6;

function nearestView({ name, position }: SampleId, text: boolean, space: Workspace): TemplateResult {
  const look = lookView(space.looks.get({ side: "reference" }, position), false);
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

function item(sample: DriftedSample, all: DriftedSample[], text: boolean, space: Workspace): TemplateResult {
  const { name, position, score, prediction, confidence, nearest } = sample;
  return html`<li>
    ${lookView(space.looks.get({ side: "target" }, position), space.picks.heat)}
    <p class="caption">
      <strong class="name" title=${name}>${shortName(name, all)}</strong>
      <span class="hint" title="How far this sample has drifted">${number(score)}</span>
    </p>
    <span class="hint name" title=${prediction}>${prediction}, ${percent(confidence)} sure</span>
    ${nearest && nearestView(nearest, text, space)}
  </li>`;
}

export function galleryView({ samples, recipe, reference }: Report, space: Workspace): TemplateResult {
  const { heat, all } = space.picks;
  const shown = all ? samples : samples.slice(0, FIRST_ROW);
  const toggle = (): void => space.pick({ all: !all });
  const kind = recipe.steps.kind;
  const drawable = kind !== "tensor" && space.looks.has("target");
  const controls = html`<div class="row">
    ${heat ? legend({ target: "For the prediction", against: "Against it" }) : nothing}
    <label>${checkbox(heat, (on) => space.pick({ heat: on }))} ${kind === "text" ? "Attributions" : "Heatmaps"}</label>
  </div>`;
  return card(
    "Most drifted samples",
    `Each with its score${reference ? ", the reference sample most like it," : ""} and the model's prediction.`,
    drawable && space.options.attributions !== false ? controls : nothing,
    html`<ol class="gallery ${kind === "text" ? "texts" : ""}">${shown.map((sample) => item(sample, samples, kind === "text", space))}</ol>
      ${samples.length > FIRST_ROW ? html`<div><button @click=${toggle}>${all ? "Show fewer" : `Show all ${samples.length}`}</button></div>` : nothing}`,
  );
}

export function mapView(map: Plane, space: Workspace): TemplateResult {
  const points = (["reference", "target"] as const).map((side) =>
    map[side].map(
      ({ x, y, sample }) => svg`<circle class="dot point ${side}" cx="${2 + 96 * x}%" cy="${97 - 95 * y}%" r="3.5"
        @pointerenter=${() => space.pick({ point: sample ? { side, ...sample } : undefined })}></circle>`,
    ),
  );
  const { point } = space.picks;
  const [xTitle, yTitle] = map.axes;
  return card(
    "Map",
    "Samples that the model treats alike lie close together.",
    map.reference.length > 0 ? legend({ reference: "Reference", target: "Target" }) : nothing,
    html`${plot({ description: "Scatter plot of the reference and the target", size: "tall", xTitle, yTitle }, points)}
      <div class="pointed hint">
        ${point ? lookView(space.looks.get({ side: point.side }, point.position), false) : nothing}
        <span class="name">${point?.name ?? "Point at a sample to see which it is."}</span>
      </div>`,
    "map",
  );
}
