import type { DriftLoupe } from "./page/element.ts";

export type { DriftLoupe };

declare global {
  interface HTMLElementTagNameMap {
    "drift-loupe": DriftLoupe;
  }
}

// The element is in this same file once it is built, but must not be evaluated on a server, which has no DOM.
if (typeof customElements !== "undefined" && typeof document !== "undefined") {
  import("./page/element.ts").then(({ DriftLoupe }) => {
    if (!customElements.get("drift-loupe")) customElements.define("drift-loupe", DriftLoupe);
  });
}
