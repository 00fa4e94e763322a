// <drift-loupe>: attributes, events, drops and the element's life. Its state is a Workspace.
import { html, LitElement, type PropertyValues, type TemplateResult, unsafeCSS } from "lit";
import { browser } from "../api/browser.ts";
import { DriftloupeError, messageOf } from "../api/error.ts";
import type { Entry } from "../api/sources.ts";
import type { DriftLoupeElement } from "../drift-loupe.ts";
import type { Report, Saved } from "../engine/driftloupe.js";
import { transferred, urlsIn } from "./dropped.ts";
import type { ViewName } from "./page.ts";
import type { SlotName } from "./slots.ts";
import base from "./styles/base.css?inline";
import charts from "./styles/charts.css?inline";
import report from "./styles/report.css?inline";
import shell from "./styles/shell.css?inline";
import { draw, TABS } from "./tabs.ts";
import type { Sample } from "./views/inputs.ts";
import { shellView } from "./views/shell.ts";
import { Workspace } from "./workspace.ts";

/** The format of results, and the layout of their words, that this script draws without the engine. */
const [REPORT_VERSION, LAYOUT] = [1, 1];
const FILES = ["model", "target", "reference"] as const;

async function fetchJson<T>(url: string, use: (content: T, file: Entry) => unknown, remedy: string): Promise<void> {
  const [file] = await browser.locate(url);
  try {
    await use(await new Response(file?.content as Blob).json(), file as Entry);
  } catch (error) {
    throw new DriftloupeError({ subject: url, cause: `cannot be read (${messageOf(error)})`, remedy });
  }
}

export class DriftLoupe extends LitElement implements DriftLoupeElement {
  static override styles = [base, shell, report, charts].map(unsafeCSS);
  static override properties = {
    model: {},
    target: {},
    reference: {},
    view: {},
    poster: {},
    samples: {},
    options: { type: Object },
    wholePage: { type: Boolean, attribute: "whole-page" },
  };

  declare model?: DriftLoupeElement["model"];
  declare target?: DriftLoupeElement["target"];
  declare reference?: DriftLoupeElement["reference"];
  declare view?: DriftLoupeElement["view"];
  declare poster?: DriftLoupeElement["poster"];
  declare samples?: DriftLoupeElement["samples"];
  declare options?: DriftLoupeElement["options"];
  declare wholePage?: DriftLoupeElement["wholePage"];

  readonly #space = new Workspace({
    changed: () => this.requestUpdate(),
    emit: (type, detail) => this.dispatchEvent(new CustomEvent(type, { detail })),
  });
  #samples: Sample[] = [];
  #listening?: AbortController;
  /** The files that the attributes name are fetched once the element comes into sight. */
  readonly #sight = new IntersectionObserver((seen) => seen.some((it) => it.isIntersecting) && this.#start(), {
    rootMargin: "200px",
  });
  #waiting = false;

  get report(): Report | undefined {
    return this.#space.page().results.check;
  }

  get #view(): ViewName {
    return this.view && Object.hasOwn(TABS, this.view) ? (this.view as ViewName) : "check";
  }

  override connectedCallback(): void {
    super.connectedCallback();
    this.#listening = new AbortController();
    const { signal } = this.#listening;
    const zone: GlobalEventHandlers = this.wholePage ? document : this;
    zone.addEventListener("dragover", (event) => this.#drag(event), { signal });
    zone.addEventListener("dragleave", () => this.#highlight(), { signal });
    zone.addEventListener("drop", (event) => this.#receive(event, event.dataTransfer), { signal });
    zone.addEventListener("paste", (event) => this.#receive(event, event.clipboardData), { signal });
    if (this.#waiting && !this.poster) this.#sight.observe(this);
    else this.#space.page().refresh();
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#listening?.abort();
    this.#sight.disconnect();
    this.#space.close();
  }

  /** A render asks for thumbnails, which would start workers again after the element was removed. */
  protected override shouldUpdate(): boolean {
    return this.isConnected || !this.hasUpdated;
  }

  protected override willUpdate(changed: PropertyValues<this>): void {
    const space = this.#space;
    const fail = (error: Error): void => space.fail(error);
    if (changed.has("view")) space.page().show(this.#view);
    if (changed.has("options")) space.page().preset(this.options);
    if (changed.has("samples") && this.samples) this.#listSamples(this.samples).catch(fail);
    if (changed.has("poster") && this.poster) this.#showPoster(this.poster).catch(fail);
    if (FILES.some((name) => changed.has(name))) {
      this.#waiting = true;
      this.#sight.disconnect();
      if (!this.poster || space.page().live) this.#sight.observe(this);
    }
  }

  #listSamples(url: string): Promise<void> {
    const absolute = (file: string): string => new URL(file, new URL(url, document.baseURI)).href;
    const use = (samples: Sample[]): void => {
      this.#samples = samples.map((sample) => {
        const files = Object.entries(sample.files).map(([slot, names]) => [slot, names.map(absolute)]);
        return { ...sample, files: Object.fromEntries(files) };
      });
      this.requestUpdate();
    };
    return fetchJson(url, use, "Give a JSON list of samples");
  }

  #showPoster(url: string): Promise<void> {
    const use = async (content: Saved, file: Entry): Promise<void> => {
      const drawable = content.version === REPORT_VERSION && content.shown?.layout === LAYOUT;
      const saved = drawable ? content : await this.#space.open(file);
      // Drawn once unseen, so that a damaged report fails here.
      draw(saved.driftloupe, saved, this.#space.page());
      this.#space.display(saved);
    };
    return fetchJson(url, use, "Give a report that driftloupe saved as JSON");
  }

  async #start(): Promise<void> {
    this.#sight.disconnect();
    const space = this.#space;
    const given = FILES.flatMap((name) => {
      const sources = this[name];
      return sources ? [[name, typeof sources === "string" ? sources.trim().split(/\s+/) : sources]] : [];
    });
    const { reset, show, preset } = space.page();
    reset();
    this.#waiting = false;
    show(this.#view);
    preset(this.options);
    if (given.length > 0) await space.take(Object.fromEntries(given));
    // If the element was moved meanwhile, it starts again where it lands.
    this.#waiting ||= !this.isConnected && space.page().slots.empty;
  }

  #slotAt(event: Event): HTMLElement | undefined {
    return event
      .composedPath()
      .find((it): it is HTMLElement => it instanceof HTMLElement && it.matches(".slot[data-slot]"));
  }

  #highlight(event?: Event): void {
    const over = event && this.#slotAt(event);
    this.renderRoot.querySelector(".shell")?.classList.toggle("dragging", event !== undefined);
    for (const slot of this.renderRoot.querySelectorAll(".slot")) slot.classList.toggle("over", slot === over);
  }

  #drag(event: DragEvent): void {
    event.preventDefault();
    this.#highlight(event);
  }

  #receive(event: Event, transfer: DataTransfer | null): void {
    this.#highlight();
    if (!transfer || (event.type === "paste" && event.composedPath()[0] instanceof HTMLInputElement)) return;
    event.preventDefault();
    const urls = urlsIn(transfer.getData("text/plain"));
    const hasFiles = transfer.types.includes("Files");
    if (!hasFiles && urls.length === 0) return;
    const loneModel = !hasFiles && urls.length === 1 && /\.onnx($|[?#])/i.test(urls[0] ?? "");
    const slot = (this.#slotAt(event)?.dataset.slot as SlotName | undefined) ?? (loneModel ? "model" : "any");
    this.#space.take({ [slot]: hasFiles ? transferred(transfer) : urls }, this.#space.page().view === "rank");
  }

  protected override render(): TemplateResult {
    const start = this.#waiting && this.poster && this.model ? () => this.#start() : undefined;
    return html`<div class="shell stack">${shellView(this.#space.page(), this.#samples, start)}</div>`;
  }
}
