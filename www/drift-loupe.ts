import type { Sources } from "./api/sources.ts";
import type { Options, Report, StressOptions, TimelineOptions } from "./engine/driftloupe.js";

export interface PageOptions extends Options {
  stress?: StressOptions;
  timeline?: TimelineOptions;
}

/** Each property but `report` is also an attribute. */
export interface DriftLoupeElement extends HTMLElement {
  /** As an attribute, URLs with spaces between them. */
  model?: Sources;
  target?: Sources;
  reference?: Sources;
  view?: "check" | "stress" | "rank" | "timeline" | "camera";
  /** The URL of a saved report, shown until the reader asks for a run. */
  poster?: string;
  /** The URL of a list of one-click samples. */
  samples?: string;
  /** As an attribute, JSON. */
  options?: PageOptions;
  /** Takes drops and pastes anywhere on the page. The attribute is `whole-page`. */
  wholePage?: boolean;
  /** That of the last check. */
  readonly report: Report | undefined;
}

declare global {
  interface HTMLElementTagNameMap {
    "drift-loupe": DriftLoupeElement;
  }
}

// The element is in this same file once it is built, but must not be evaluated on a server, which has no DOM.
if (typeof customElements !== "undefined" && typeof document !== "undefined") {
  import("./page/element.ts").then(({ DriftLoupe }) => {
    if (!customElements.get("drift-loupe")) customElements.define("drift-loupe", DriftLoupe);
  });
}
