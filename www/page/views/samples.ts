import { html, nothing, svg, type TemplateResult } from "lit";
import type { DriftedSample, Map as Plane, Report } from "../../engine/driftloupe.js";
import { legend, plot } from "../charts/plot.ts";
import { baseName, number, percent } from "../format.ts";
import type { Workspace } from "../workspace.ts";
import { lookView } from "./look.ts";
import { card, checkbox } from "./parts.ts";

const FIRST_ROW = 6;

function item({ name, position, score, prediction, confidence, nearest }: DriftedSample, space: Workspace): unknown {
  return html`<li>
    ${lookView(space.looks.get({ side: "target" }, position), space.picks.heat)}
    <strong class="name" title=${name}>${baseName(name)}</strong>
    <span class="hint name" title=${prediction}>${percent(confidence)} ${prediction}</span>
    <span class="hint">distance ${number(score)}</span>
    ${
      nearest &&
      html`<div class="nearest hint">
        ${lookView(space.looks.get({ side: "reference" }, nearest.position), false)}
        <div>Nearest<div class="name" title=${nearest.name}>${baseName(nearest.name)}</div></div>
      </div>`
    }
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
    `Each with the model's prediction${reference ? " and the reference sample most like it" : ""}.`,
    drawable && space.options.attributions !== false ? controls : nothing,
    html`<ol class="gallery ${kind === "text" ? "texts" : ""}">${shown.map((sample) => item(sample, space))}</ol>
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
    legend({ reference: "Reference", target: "Target" }),
    html`${plot({ description: "Scatter plot of the reference and the target", size: "tall", xTitle, yTitle }, points)}
      <div class="pointed hint">
        ${point ? lookView(space.looks.get({ side: point.side }, point.position), false) : nothing}
        <span class="name">${point?.name ?? "Point at a sample to see which it is."}</span>
      </div>`,
    "map",
  );
}
