// Fields that are typed into, and the names by which the page calls options.
import { html, noChange, nothing, type TemplateResult } from "lit";
import { Directive, directive, type PropertyPart } from "lit/directive.js";
import type { Page, Typed } from "../page.ts";
import { typed } from "./parts.ts";

export type FieldsPage = Pick<Page, "refusal" | "refuse">;

/** The engine's messages name options as flags. */
const LABELS: Record<string, string> = {
  "--text-column": "“Text column” in Settings",
  "--pair-column": "“Second text column” in Settings",
  "--task": "“The model gives” in Settings",
  "--label-column": "“Label column” in Settings",
  "--feature-columns": "“Feature columns” in Settings",
  "--max-tokens": "“Most tokens” in Settings",
  "--size": "“Height, width” in Settings",
  "--with-rows": "the box for rows under Export",
};

export function inPageWords(message: string): string {
  return message.replace(/--[a-z-]+/g, (flag) => LABELS[flag] ?? flag);
}

/** Sets a field's text, unless the user is typing in it. */
const unlessTyping = directive(
  class extends Directive {
    #shown?: string;

    render(_: string): unknown {
      return noChange;
    }

    override update({ element }: PropertyPart, [text]: [string]): unknown {
      const input = element as HTMLInputElement;
      if (!input.matches(":focus") || input.value === this.#shown) {
        if (input.value !== text) input.value = text;
        this.#shown = text;
      }
      return noChange;
    }
  },
);

export function field(name: string, control: unknown): TemplateResult {
  return html`<label class="field">${name}${control}</label>`;
}

interface Input<T> {
  name: string;
  value: unknown;
  /** What an empty field stands for. */
  placeholder?: string;
  /** The id of a list of suggestions. */
  list?: string;
  /** May throw, with a message for the field. */
  read(text: string): T;
  set(value: T, typed: Typed): void;
}

export function input<T>(
  page: FieldsPage,
  { name, value, placeholder = "automatic", list, read, set }: Input<T>,
): TemplateResult {
  const refusal = page.refusal?.field === name ? page.refusal : undefined;
  const shown = refusal?.text ?? (Array.isArray(value) ? value.join(", ") : `${value ?? ""}`);
  const change = (event: Event): void => {
    const given = { field: name, text: typed(event).trim() };
    let parsed: T;
    try {
      parsed = read(given.text);
    } catch (error) {
      page.refuse(given, (error as Error).message);
      return;
    }
    set(parsed, given);
  };
  const control = html`<input type="text" .value=${unlessTyping(shown)} placeholder=${placeholder} list=${list ?? nothing}
    aria-invalid=${refusal !== undefined} aria-describedby=${refusal ? "refusal" : nothing} @change=${change} />`;
  const message =
    refusal && html`<p id="refusal" class="refusal" role="alert">Not changed: ${inPageWords(refusal.message)}.</p>`;
  return html`${field(name, control)}${message}`;
}
