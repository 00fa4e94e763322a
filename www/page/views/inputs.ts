// The drop area, the three slots and the samples.
import { html, nothing, type TemplateResult } from "lit";
import type { Entry } from "../../api/sources.ts";
import type { PageOptions } from "../../drift-loupe.ts";
import { pickFiles, urlsIn } from "../dropped.ts";
import { baseName, bytes, count, folderOf, title } from "../format.ts";
import { type Icon, icon } from "../icons.ts";
import type { Page, ViewName } from "../page.ts";
import type { SlotName } from "../slots.ts";
import { select } from "./parts.ts";

/** An entry of the file that the `samples` attribute names. Its URLs are relative to that file. */
export interface Sample {
  title: string;
  description: string;
  view?: ViewName;
  icon?: Icon;
  bytes?: number;
  options?: PageOptions;
  files: Partial<Record<SlotName, string[]>>;
}

type InputsPage = Pick<Page, "slots" | "problem" | "picks" | "pick" | "take" | "edit" | "view" | "show">;

const SLOTS = {
  model: { title: "Model", hint: "Optional: an .onnx file, with its config.json" },
  target: { title: "Target", hint: "The data to check" },
  reference: { title: "Reference", hint: "Optional: data known to be good, or its profile" },
};

export function picker(
  page: Pick<Page, "take">,
  slot: SlotName | "any",
  folder: boolean,
  addModels = false,
): () => void {
  return () => pickFiles(folder, (files) => page.take({ [slot]: files }, addModels));
}

function size(entries: Entry[]): string {
  return bytes(entries.reduce((sum, entry) => sum + entry.size, 0));
}

function content(page: InputsPage, slot: keyof typeof SLOTS): [name: unknown, detail: string] | undefined {
  const { slots } = page;
  if (slot !== "model") {
    const entries = slots[slot]?.files.entries;
    return (
      entries && [title(entries), `${count(entries.length, slots[slot]?.saved ? "profile" : "file")}, ${size(entries)}`]
    );
  }
  const { model, models, early } = slots;
  if (!model) return early.length > 0 ? ["No .onnx file yet", `only ${title(early)}`] : undefined;
  if (models.length === 1) return [model.label, size(model.files.entries)];
  const choose = (place: string): void => page.edit(slots.with({ chosen: Number(place) }));
  const choices = models.map(({ label }, i) => [`${i}`, label] as const);
  const menu = html`<div class="row">
    <label>${count(models.length, "model")}${select(choices, `${slots.chosen}`, choose)}</label>
    <button class="quiet" aria-label="Remove ${model.label}" @click=${() => page.edit(slots.withoutChosenModel())}>Remove</button>
  </div>`;
  return [menu, ""];
}

function companionsView({ slots, edit }: InputsPage): unknown {
  const { name: own = "", files } = slots.model ?? {};
  const folder = folderOf(own);
  // Of models that came together, each has those in its folder or above it.
  const isOwn = ({ name }: Entry): boolean => name.startsWith(folder) || folder.startsWith(folderOf(name));
  const companions =
    files?.entries.filter((entry) => entry.name !== own && !/\.(onnx|zip)$/i.test(entry.name) && isOwn(entry)) ?? [];
  const buttons = companions.map(
    (entry) =>
      html`<button class="quiet" aria-label="Remove ${entry.name}" @click=${() => edit(slots.withoutCompanion(entry))}><span class="name">${baseName(entry.name)}</span>${icon("close")}</button>`,
  );
  return companions.length > 0 ? html`<p class="hint companions">with ${buttons}</p>` : nothing;
}

function slotView(page: InputsPage, slot: keyof typeof SLOTS): TemplateResult {
  const filled = content(page, slot);
  const [name, detail] = filled ?? ["", SLOTS[slot].hint];
  return html`<li class="card slot ${slot}" data-slot=${slot}>
    <div class="row">
      <span class="role">${SLOTS[slot].title}</span>
      <button class="quiet" aria-label="Files for the ${slot}" @click=${picker(page, slot, false)}>Files</button>
      <button class="quiet" aria-label="Folder for the ${slot}" @click=${picker(page, slot, true)}>Folder</button>
      ${filled && html`<button class="quiet" aria-label="Remove the ${slot}" @click=${() => page.edit(page.slots.without(slot))}>${icon("close")}</button>`}
    </div>
    ${typeof name === "string" ? html`<p class="name" title=${name}>${name}</p>` : name}
    <p class="hint">${detail}</p>
    ${slot === "model" ? companionsView(page) : nothing}
  </li>`;
}

export function slotsView(page: InputsPage): TemplateResult {
  return html`<ul class="columns slots" part="inputs">
    ${(["model", "target", "reference"] as const).map((slot) => (slot === "target" && page.view === "camera" ? nothing : slotView(page, slot)))}
  </ul>`;
}

function urlForm(page: InputsPage): TemplateResult {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const slot = `${form.get("slot")}`;
    const text = `${form.get("url")}`.trim();
    page.take({ [slot]: urlsIn(text).length > 1 ? urlsIn(text) : text });
  };
  return html`<form class="row url" @submit=${submit}>
    <select name="slot" aria-label="What the address leads to">
      ${Object.entries(SLOTS).map(([slot, { title }]) => html`<option value=${slot}>${title}</option>`)}
    </select>
    <input type="text" inputmode="url" name="url" required aria-label="Address" placeholder="https://example.org/model.onnx" />
    <button>Load</button>
  </form>`;
}

export function dropView(page: InputsPage): TemplateResult {
  const { target } = page.slots;
  // A model that was refused stays in its slot, where a companion file may still mend it.
  const model = !page.problem && page.slots.model;
  const open = page.picks.panel === "url";
  const wanted = target
    ? "Now drop a reference or an ONNX model"
    : model || page.slots.reference
      ? "Now drop the data to check"
      : "Drop your data, with or without an ONNX model";
  return html`<section class="card drop" part="drop">
    ${icon("drop")}
    <h2>${wanted}</h2>
    <p>Images, videos, folders, archives, texts, tables or arrays. A reference gives a test and the causes of any drift, and a model tells whether it does harm.</p>
    <div class="row">
      <button class="primary" @click=${picker(page, "any", false)}>Choose files</button>
      <button @click=${picker(page, "any", true)}>Choose a folder</button>
      <button aria-expanded=${open} @click=${() => page.pick({ panel: open ? undefined : "url" })}>From a URL</button>
      <button @click=${() => page.show(target ? "timeline" : "camera")}>${target ? "Follow it over time" : "Use the camera"}</button>
    </div>
    ${open ? urlForm(page) : nothing}
    <p class="hint privacy">${icon("lock")}Everything runs in this browser. Your files never leave your device.</p>
  </section>`;
}

export function samplesView(samples: Sample[], page: Pick<Page, "sample">): unknown {
  if (samples.length === 0) return nothing;
  const items = samples.map(
    (sample) => html`<li><button @click=${() => page.sample(sample.files, sample.view ?? "check", sample.options)}>
      ${icon(sample.icon ?? sample.view ?? "check")}
      <strong>${sample.title}</strong>
      <span class="hint">${sample.description}</span>
      <span class="hint">${sample.bytes ? bytes(sample.bytes) : nothing}</span>
    </button></li>`,
  );
  return html`<h2 class="try">Or try a sample</h2><ul class="columns samples" part="samples">${items}</ul>`;
}
