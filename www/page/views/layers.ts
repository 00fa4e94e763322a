import { html, nothing, svg, type TemplateResult } from "lit";
import type { Grid, LayerDrift, Line, Report, Scores } from "../../engine/driftloupe.js";
import { bells } from "../charts/distributions.ts";
import { bands, bar, legend, plot, upward } from "../charts/plot.ts";
import { percentTick } from "../format.ts";
import type { Page } from "../page.ts";
import { card, select } from "./parts.ts";
import { gridView } from "./shown.ts";

export type LayersPage = Pick<Page, "live" | "options" | "picks" | "pick" | "configure">;

const KEEPS = [0.9, 0.75, 0.5, 0.25];
const CHANNELS_SHOWN = 6;

function svdControl(page: LayersPage): TemplateResult {
  const { svd } = page.options;
  const keeps = [...new Set(svd ? [...KEEPS, svd] : KEEPS)].map(
    (keep) => [`${keep}`, `Keep ${percentTick(keep)}`] as const,
  );
  const choose = (keep: string): void => page.configure({ svd: keep ? Number(keep) : undefined });
  return html`<label>SVD refinement ${select([["", "Off"], ...keeps], `${svd ?? ""}`, choose)}</label>`;
}

function channels(layer: LayerDrift, score: keyof Scores, worded: Line[] = []): TemplateResult {
  const all = layer.channels.map((channel, i) => ({ channel, cells: worded[i]?.cells }));
  const most = all.sort((a, b) => b.channel[score] - a.channel[score]).slice(0, CHANNELS_SHOWN);
  const items = most.map(
    ({ channel, cells }) => html`<li>
      <p class="caption hint">${cells?.name} <span>${cells?.[score]}</span></p>
      ${bells(channel, cells?.change)}
    </li>`,
  );
  return html`<ul class="gallery channels">${items}</ul>`;
}

export function layersView({ layers, scores, model }: Report, grid: Grid, page: LayersPage): TemplateResult {
  const { score } = page.picks;
  const whole = grid.figures.find(({ key }) => key === score);
  const names = grid.figures.map(({ key, name }) => [key as keyof Scores, name] as const);
  const values = layers.map((layer) => layer[score]);
  const most = values.indexOf(Math.max(...values));
  const picked = page.picks.layer !== undefined && page.picks.layer < layers.length ? page.picks.layer : most;
  const layer = layers[picked];
  // Without a model, the parts are a table's columns or an image's scales.
  const bare = model.task === "none";
  const x = bands(
    layers.map(({ name }, i) => (bare && layers.length <= 6 ? name.slice(0, 16) : `${i + 1}`)),
    12,
  );
  const y = upward(values);
  const half = Math.min(0.4, layers.length / 40);
  const bars = layers.map(
    ({ name, [score]: value }, i) => svg`${bar("target", x(i - half), x(i + half), y(value))}
      <rect class="pick ${i === picked ? "picked" : ""}" x="${x(i - 0.5)}%" width="${100 / layers.length}%" height="100%"
        @click=${() => page.pick({ layer: i })}><title>${name}: ${grid.rows[i]?.cells[score]}</title></rect>`,
  );
  const closer = html`<div class="row heading">
    <label>Most moved of ${grid.rows[picked]?.cells.live} in
      ${select(
        layers.map(({ name }, i) => [`${i}`, `layer ${i + 1}, ${name}`]),
        `${picked}`,
        (i) => page.pick({ layer: Number(i) }),
      )}
    </label>
    ${legend({ reference: scores?.baseline === "stored" ? "Stored" : "Reference", target: "Target" })}
  </div>
  ${layer && channels(layer, score, grid.rows[picked]?.details)}`;
  return card(
    grid.title,
    `${grid.hint} ${whole?.remark ?? ""}`,
    html`<div class="row">
      <label>Score ${select(names, score, (chosen) => page.pick({ score: chosen }))}</label>
      ${page.live && !bare ? svdControl(page) : nothing}
    </div>`,
    html`${plot(
      {
        description: `${whole?.name} score ${bare ? "of each" : "by layer"}. The highest is ${layers[most]?.name}.`,
        size: "wide",
        x,
        y,
        xTitle: bare ? grid.columns[0]?.title : "Layer, from input to output",
        yTitle: `${whole?.name} score`,
      },
      bars,
    )}
      ${bare ? nothing : closer}
      <details><summary>All scores as a table</summary>${gridView(grid)}</details>`,
  );
}
