// One sample as the model sees it: an image with its heatmap or with what was found in it, or coloured tokens.
import { html, nothing, type TemplateResult } from "lit";
import { until } from "lit/directives/until.js";
import type { Look, Token } from "../../engine/driftloupe.js";
import { icon } from "../icons.ts";
import type { Page, SidedSample } from "../page.ts";

function token({ text, colour }: Token): TemplateResult {
  const [red, green, blue, opacity] = colour ?? [0, 0, 0, 0];
  // Set through the style object, since a strict CSP blocks the attribute.
  // A row's cells hold spaces themselves, so they need more between them.
  return html`<span class=${text.includes(" ") ? "cell" : ""} .style=${`background: rgb(${red} ${green} ${blue} / ${opacity / 255})`}>${text}</span> `;
}

export function drawn({ name, thumbnail, heatmap, overlay, tokens }: Look, heat: boolean): unknown {
  if (tokens) {
    const shown = tokens.map((one) => token(heat ? one : { ...one, colour: null }));
    return html`<p class="tokens" role="group" aria-label="Tokens of ${name}" tabindex="0">${shown}</p>`;
  }
  if (!thumbnail) return nothing;
  // The pixels of a small image stay sharp when it is enlarged.
  const mark = ({ target }: Event): void => {
    const image = target as HTMLImageElement;
    image.parentElement?.classList.toggle("coarse", image.naturalWidth < 100);
  };
  return html`<div class="picture">
    <img draggable="false" src=${thumbnail} alt=${name} @load=${mark} />
    ${heat && heatmap ? html`<img draggable="false" class="heat" src=${heatmap} alt="Heatmap" />` : nothing}
    ${overlay && !(heat && heatmap) ? html`<img draggable="false" class="marks" src=${overlay} alt="What the model found" />` : nothing}
  </div>`;
}

/** Whatever was drawn before stays until the new look has arrived. */
export function lookView(look: Promise<Look | null> | undefined, heat: boolean): unknown {
  return look ? until(look.then((found) => (found ? drawn(found, heat) : nothing))) : nothing;
}

/** A look that opens its sample when it is clicked. */
export function openable(sample: SidedSample, heat: boolean, page: Pick<Page, "look" | "pick">): unknown {
  const look = page.look(sample.side, sample.position);
  const label = `Open ${sample.name}`;
  return (
    look &&
    html`<div class="openable">${lookView(look, heat)}<button aria-label=${label} title=${label} @click=${() => page.pick({ opened: sample })}>${icon("check")}</button></div>`
  );
}
