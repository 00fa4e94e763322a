import { html, nothing, svg, type TemplateResult } from "lit";
import type { LayerDrift, ModelScores, Scores } from "../../engine/driftloupe.js";
import { bells } from "../charts/distributions.ts";
import { bands, bar, legend, plot, upward } from "../charts/plot.ts";
import { count, number, percent } from "../format.ts";
import type { Workspace } from "../workspace.ts";
import { type Column, card, entries, select, table } from "./parts.ts";

const SCORES: Record<keyof Scores, string> = { cosine: "Cosine", wasserstein: "Wasserstein", kl: "KL", z: "z" };
const KEEPS = [0.9, 0.75, 0.5, 0.25];
const CHANNELS_SHOWN = 6;

function svdControl(space: Workspace): TemplateResult {
  const { svd } = space.options;
  const keeps = [...new Set(svd ? [...KEEPS, svd] : KEEPS)].map(
    (keep) => [`${keep}`, `Keep ${percent(keep)}`] as const,
  );
  const choose = (keep: string): void => space.configure({ svd: keep ? Number(keep) : undefined });
  return html`<label>SVD refinement ${select([["", "Off"], ...keeps], `${svd ?? ""}`, choose)}</label>`;
}

function channels(layer: LayerDrift, score: keyof Scores): TemplateResult {
  const most = layer.channels.toSorted((a, b) => b[score] - a[score]).slice(0, CHANNELS_SHOWN);
  const items = most.map(
    (channel) => html`<li>
      <p class="caption hint">Channel ${channel.channel} <span>${number(channel[score])}</span></p>
      ${bells(channel)}
    </li>`,
  );
  return html`<ul class="gallery channels">${items}</ul>`;
}

export function layersView(layers: LayerDrift[], scores: ModelScores, space: Workspace): TemplateResult {
  const { score } = space.picks;
  const values = layers.map((layer) => layer[score]);
  const most = values.indexOf(Math.max(...values));
  const picked = space.picks.layer !== undefined && space.picks.layer < layers.length ? space.picks.layer : most;
  const layer = layers[picked];
  const x = bands(
    layers.map((_, i) => `${i + 1}`),
    12,
  );
  const y = upward(values);
  const half = Math.min(0.4, layers.length / 40);
  const bars = layers.map(
    ({ name, [score]: value }, i) => svg`${bar("target", x(i - half), x(i + half), y(value))}
      <rect class="pick ${i === picked ? "picked" : ""}" x="${x(i - 0.5)}%" width="${100 / layers.length}%" height="100%"
        @click=${() => space.pick({ layer: i })}><title>${name}: ${number(value)}</title></rect>`,
  );
  const baseline = scores.baseline === "stored" ? "the BatchNorm statistics stored in the model" : "the reference";
  const refined = scores.keep === null ? "" : `, keeping ${percent(scores.keep)} of the rank`;
  const columns: Column<LayerDrift>[] = [
    { title: "Layer", cell: ({ name }) => name },
    ...entries(SCORES).map(([key, title]) => ({ title, cell: (row: LayerDrift) => number(row[key]) })),
    { title: "Dead channels", cell: ({ dead }) => dead },
  ];
  return card(
    "Drift by depth",
    `How far each layer is from ${baseline}. The whole model scores ${number(scores[score])}${refined}.`,
    html`<div class="row">
      <label>Score ${select(entries(SCORES), score, (chosen) => space.pick({ score: chosen }))}</label>
      ${space.live ? svdControl(space) : nothing}
    </div>`,
    html`${plot(
      {
        description: `${SCORES[score]} score by layer. The highest is ${layers[most]?.name}.`,
        size: "wide",
        x,
        y,
        xTitle: "Layer, from input to output",
        yTitle: `${SCORES[score]} score`,
      },
      bars,
    )}
      <div class="row heading">
        <label>Most moved of ${count(layer?.live ?? 0, "channel")} in
          ${select(
            layers.map(({ name }, i) => [`${i}`, `layer ${i + 1}, ${name}`]),
            `${picked}`,
            (i) => space.pick({ layer: Number(i) }),
          )}
        </label>
        ${legend({ reference: scores.baseline === "stored" ? "Stored" : "Reference", target: "Target" })}
      </div>
      ${layer && channels(layer, score)}
      <details><summary>All scores as a table</summary>${table("Scores by layer", layers, columns)}</details>`,
  );
}
