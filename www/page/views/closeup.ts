// Samples side by side, and one of them large.
import { html, nothing, type TemplateResult } from "lit";
import { ref } from "lit/directives/ref.js";
import { until } from "lit/directives/until.js";
import type { Contrast, Grid, Look, Report, SampleId, Side } from "../../engine/driftloupe.js";
import { baseName } from "../format.ts";
import { icon } from "../icons.ts";
import type { Page, SidedSample } from "../page.ts";
import { drawn, openable } from "./look.ts";
import { card } from "./parts.ts";

type CloseupPage = Pick<Page, "picks" | "pick" | "look" | "hasSamples">;

/** Texts and rows take more room than pictures. */
const WORDY = 2;

function strip(samples: SampleId[], side: Side, pictures: boolean, page: CloseupPage): TemplateResult {
  const items = samples.map((sample) => html`<li>${openable({ ...sample, side }, false, page)}</li>`);
  return html`<ul class="looks ${pictures ? "" : "texts"}">${pictures ? items : items.slice(0, WORDY)}</ul>`;
}

/** Signals and volumes are not drawn. */
export function isDrawable({ recipe: { steps } }: Report): boolean {
  return steps.kind !== "tensor" || steps.shape.filter((size) => size > 1).length <= 1;
}

export function contrastView(report: Report, { reference, kinds }: Contrast, grid: Grid, page: CloseupPage): unknown {
  const drawable = page.hasSamples("target") && isDrawable(report);
  if (!drawable && kinds.length === 1) return nothing;
  const row = (
    side: Side,
    samples: SampleId[],
    { name, share, why }: Record<string, string>,
  ): TemplateResult => html`<li class=${side}>
    <p><strong class="role">${name}</strong> <span class="hint">${[share, why].filter((cell) => cell && cell !== "–").join(". ")}</span></p>
    ${drawable ? strip(samples, side, report.recipe.steps.kind === "image", page) : nothing}
  </li>`;
  const before = drawable && reference.length > 0 ? row("reference", reference, { name: "Reference" }) : nothing;
  const after = kinds.map(({ samples }, i) => row("target", samples, grid.rows[i]?.cells ?? {}));
  return card(grid.title, grid.hint, nothing, html`<ul class="columns contrast">${before}${after}</ul>`);
}

function nearestTo({ side, position }: SidedSample, { map, samples }: Report): SampleId[] {
  const point = map?.[side].find(({ sample }) => sample?.position === position);
  if (point?.nearest?.length) return point.nearest.flatMap((place) => map?.reference[place]?.sample ?? []);
  return samples.flatMap((sample) => (side === "target" && sample.position === position && sample.nearest) || []);
}

function large(look: Look | null, { shown }: Report): unknown {
  if (!look) return html`<p>This sample cannot be shown.</p>`;
  const heated =
    look.heatmap &&
    html`<figure>${drawn(look, true)}<figcaption class="hint">${shown.tables.samples?.figures[0]?.value}</figcaption></figure>`;
  return html`<div class="columns large">
    <figure>${drawn(look, !look.thumbnail)}<figcaption class="hint">${look.answer}</figcaption></figure>${heated}
  </div>`;
}

function showModal(dialog?: Element): void {
  // The element is in the document only once this render is done.
  queueMicrotask(() => dialog instanceof HTMLDialogElement && dialog.isConnected && !dialog.open && dialog.showModal());
}

export function closeupView(report: Report, page: CloseupPage): unknown {
  const { opened } = page.picks;
  const look = opened && page.look(opened.side, opened.position);
  if (!opened || !look) return nothing;
  const close = (event: Event): void => (event.currentTarget as HTMLElement).closest("dialog")?.close();
  const nearest = nearestTo(opened, report).map(
    (sample) =>
      html`<li>${openable({ ...sample, side: "reference" }, false, page)}<p class="hint name" title=${sample.name}>${baseName(sample.name)}</p></li>`,
  );
  const kind = report.recipe.steps.kind === "image" ? "" : "texts";
  return html`<dialog ${ref(showModal)} aria-label=${opened.name} @close=${() => page.pick({ opened: undefined })}
      @click=${(event: Event) => event.target === event.currentTarget && close(event)}>
    <div class="card">
      <h2 class="row"><span>${opened.name}</span><button class="quiet close" aria-label="Close" @click=${close}>${icon("close")}</button></h2>
      ${until(look.then((found) => large(found, report)))}
      ${nearest.length > 0 ? html`<h3>Nearest in the reference</h3><ul class="looks ${kind}">${nearest}</ul>` : nothing}
    </div>
  </dialog>`;
}
