// <drift-loupe>: attributes, events, drops and the element's life. Its state is a Workspace.
import { html, LitElement, type PropertyValues, type TemplateResult, unsafeCSS } from "lit";
import { browser } from "../api/browser.ts";
import { DriftloupeError, messageOf } from "../api/error.ts";
import type { Entry } from "../api/sources.ts";
import type { DriftLoupeElement, PageOptions } from "../drift-loupe.ts";
import type { Report, Saved } from "../engine/driftloupe.js";
import { keepKeys, listenForFiles } from "./events.ts";
import type { Files, ViewName } from "./page.ts";
import base from "./styles/base.css?inline";
import charts from "./styles/charts.css?inline";
import report from "./styles/report.css?inline";
import shell from "./styles/shell.css?inline";
import { draw, TABS } from "./tabs.ts";
import type { Sample } from "./views/inputs.ts";
import { shellView } from "./views/shell.ts";
import { Workspace } from "./workspace.ts";

/** The format of results, and the layout of their words, that this script draws without the engine. */
const [REPORT_VERSION, LAYOUT] = [1, 2];
const FILES = ["model", "target", "reference"] as const;

async function fetchJson<T>(url: string, use: (content: T, file: Entry) => unknown, remedy: string): Promise<void> {
  const [file] = await browser.locate(url);
  try {
    await use(await new Response(file?.content as Blob).json(), file as Entry);
  } catch (error) {
    throw new DriftloupeError({ subject: url, cause: `cannot be read (${messageOf(error)})`, remedy });
  }
}

/** The property holds an object. Text that gives none stays text, so that its fault can be shown. */
function parsed(text: string | null): unknown {
  try {
    return text === null ? undefined : optionsOf(text);
  } catch {
    return text;
  }
}

function optionsOf(given: unknown): PageOptions | undefined {
  try {
    const options = typeof given === "string" ? JSON.parse(given.trim() || "{}") : (given ?? {});
    if (options === null || typeof options !== "object" || Array.isArray(options)) throw new Error("it is no object");
    return options;
  } catch (error) {
    const remedy = 'Write it as in `{"alpha": 0.01}`, with double quotes';
    throw new DriftloupeError({
      subject: "the options attribute",
      cause: `is not valid JSON (${messageOf(error)})`,
      remedy,
    });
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
    options: { converter: parsed },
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
  #hadFocus = false;
  readonly #warn = (event: Event): void => event.preventDefault();

  get report(): Report | undefined {
    return this.#space.page().results.check;
  }

  get #view(): ViewName | undefined {
    return this.view && Object.hasOwn(TABS, this.view) ? (this.view as ViewName) : undefined;
  }

  override connectedCallback(): void {
    super.connectedCallback();
    this.#listening = new AbortController();
    const { signal } = this.#listening;
    const take = (files: Files): void => this.#space.page().take(files, this.#space.page().view === "rank");
    listenForFiles(this.wholePage ? document : this, this.renderRoot, take, signal);
    keepKeys(this.renderRoot, signal);
    if (this.#waiting && !this.poster) this.#sight.observe(this);
    else this.#space.page().refresh();
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#listening?.abort();
    this.#sight.disconnect();
    this.#space.close();
    removeEventListener("beforeunload", this.#warn);
  }

  /** A render asks for thumbnails, which would start workers again after the element was removed. */
  protected override shouldUpdate(): boolean {
    return this.isConnected || !this.hasUpdated;
  }

  protected override willUpdate(changed: PropertyValues<this>): void {
    const space = this.#space;
    const fail = (error: Error): void => space.fail(error);
    if (changed.has("view")) space.page().show(this.#view ?? "check");
    // Mended options start what the faulty ones held back.
    const wasFaulty = typeof changed.get("options") === "string";
    if (changed.has("options")) this.#preset();
    if (changed.has("samples") && this.samples) this.#listSamples(this.samples).catch(fail);
    if (changed.has("poster")) this.#showPoster(this.poster).catch(fail);
    const isUncovered = changed.get("poster") && !this.poster && !space.page().live;
    if (FILES.some((name) => changed.has(name)) || wasFaulty || isUncovered) {
      this.#waiting = true;
      this.#sight.disconnect();
      if (!this.poster || space.page().live) this.#sight.observe(this);
    }
  }

  protected override update(changed: PropertyValues<this>): void {
    this.#hadFocus = this.shadowRoot?.activeElement != null;
    super.update(changed);
  }

  protected override updated(): void {
    // Where the focused control has gone, the keyboard goes on from what took its place.
    if (this.#hadFocus && !this.shadowRoot?.activeElement) {
      const [next] = [".question", ".toolbar", ".shell"].flatMap(
        (part) => this.renderRoot.querySelector<HTMLElement>(part) ?? [],
      );
      next?.focus({ preventScroll: true });
    }
    // Only while it is needed, since the listener can keep a page out of the back-forward cache.
    if (this.#space.precious) addEventListener("beforeunload", this.#warn);
    else removeEventListener("beforeunload", this.#warn);
  }

  /** Returns whether the options are sound. */
  #preset(): boolean {
    try {
      this.#space.preset(optionsOf(this.options));
      return true;
    } catch (error) {
      this.#space.fail(error as Error);
      return false;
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

  async #showPoster(url?: string): Promise<void> {
    if (!url) return this.#space.post(undefined);
    const use = async (content: Saved, file: Entry): Promise<void> => {
      const drawable = content.version === REPORT_VERSION && content.shown?.layout === LAYOUT;
      const saved = drawable ? content : await this.#space.open(file);
      // Drawn once unseen, so that a damaged report fails here.
      draw(saved.driftloupe, saved, this.#space.page());
      if (url === this.poster) this.#space.post(saved);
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
    this.#waiting = false;
    if (this.#preset()) await space.start(Object.fromEntries(given), this.#view);
    // If the element was moved meanwhile, it starts again where it lands.
    this.#waiting ||= !this.isConnected && space.page().slots.empty;
  }

  protected override render(): TemplateResult {
    const page = this.#space.page();
    const start =
      this.poster && (this.model || this.target) && !page.live && !page.progress ? () => this.#start() : undefined;
    return html`<div class="shell stack" tabindex="-1">${shellView(page, this.#samples, start)}</div>`;
  }
}
