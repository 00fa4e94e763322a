// One sample as the model sees it: an image under its heatmap, or coloured tokens.
import { html, noChange, nothing, type TemplateResult } from "lit";
import { Directive, directive, type ElementPart } from "lit/directive.js";
import { until } from "lit/directives/until.js";
import type { Heatmap, Look, Token } from "../../engine/driftloupe.js";

const FOR = [255, 140, 26];
const AGAINST = [56, 152, 255];

function pixels(heatmap: Heatmap): Uint8ClampedArray<ArrayBuffer> {
  const rgba = new Uint8ClampedArray(heatmap.values.length * 4);
  heatmap.values.forEach((value, i) => {
    rgba.set(value >= 128 ? FOR : AGAINST, i * 4);
    rgba[i * 4 + 3] = Math.abs(value - 128) * 2;
  });
  return rgba;
}

const paint = directive(
  class extends Directive {
    #painted?: Heatmap;

    render(_heatmap: Heatmap): typeof noChange {
      return noChange;
    }

    override update({ element }: ElementPart, [heatmap]: [Heatmap]): typeof noChange {
      if (heatmap !== this.#painted) {
        this.#painted = heatmap;
        const canvas = Object.assign(element as HTMLCanvasElement, { width: heatmap.width, height: heatmap.height });
        canvas.getContext("2d")?.putImageData(new ImageData(pixels(heatmap), heatmap.width), 0, 0);
      }
      return noChange;
    }
  },
);

function token({ text, weight }: Token): TemplateResult {
  // Set through the style object, since a strict CSP blocks the attribute.
  const style = `--weight: ${Math.abs(weight ?? 0) * 60}%`;
  return html`<span class=${(weight ?? 0) >= 0 ? "target" : "against"} .style=${style}>${text}</span> `;
}

export function drawn({ name, thumbnail, heatmap, tokens }: Look, heat: boolean): unknown {
  if (tokens) {
    const shown = heat ? tokens.map(token) : tokens.map(({ text }) => text).join(" ");
    return html`<p class="tokens" role="group" aria-label="Tokens of ${name}" tabindex="0">${shown}</p>`;
  }
  if (!thumbnail) return nothing;
  // The pixels of a small image stay sharp when it is enlarged.
  const mark = ({ target }: Event): void => {
    const image = target as HTMLImageElement;
    image.parentElement?.classList.toggle("coarse", image.naturalWidth < 100);
  };
  return html`<div class="picture">
    <img src=${thumbnail} alt=${name} @load=${mark} />
    ${heat && heatmap ? html`<canvas role="img" aria-label="Heatmap" ${paint(heatmap)}></canvas>` : nothing}
  </div>`;
}

/** Whatever was drawn before stays until the new look has arrived. */
export function lookView(look: Promise<Look | null> | undefined, heat: boolean): unknown {
  return look ? until(look.then((found) => (found ? drawn(found, heat) : nothing))) : nothing;
}
