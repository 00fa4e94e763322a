// Pieces that several views share.
import { html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";

export function card(title: string, hint: string, controls: unknown, body: unknown, kind = ""): TemplateResult {
  return html`<section class="card ${kind}" part="card">
    <div class="row heading">
      <div><h2>${title}</h2><p class="hint">${hint}</p></div>
      ${controls}
    </div>
    ${body}
  </section>`;
}

export function typed(event: Event): string {
  return (event.target as HTMLInputElement).value;
}

export function select<T extends string>(
  choices: Iterable<readonly [value: T, label: string]>,
  chosen: T,
  choose: (value: T) => void,
): TemplateResult {
  const options = Array.from(
    choices,
    ([value, label]) => html`<option value=${value} .selected=${live(value === chosen)}>${label}</option>`,
  );
  return html`<select @change=${(event: Event) => choose(typed(event) as T)}>${options}</select>`;
}

export function checkbox(checked: boolean, toggle: (checked: boolean) => void, label?: string): TemplateResult {
  const change = (event: Event): void => toggle((event.target as HTMLInputElement).checked);
  return html`<input type="checkbox" aria-label=${label ?? nothing} .checked=${live(checked)} @change=${change} />`;
}

export interface Column<Row> {
  title: string;
  cell: (row: Row, index: number) => unknown;
  /** Words align with the start of the cell, and numbers with its end. */
  words?: boolean;
}

/** With more columns than this, a phone shows each row as a list. */
const NARROW = 4;

/** A table whose first column names the rows. It scrolls by keyboard where it does not fit. */
export function table<Row>(label: string, rows: Row[], columns: Column<Row>[]): TemplateResult {
  const style = ({ words }: Column<Row>): string => (words ? "words" : "");
  const cells = (row: Row, index: number): TemplateResult[] =>
    columns.map((column, i) =>
      i === 0
        ? html`<th scope="row">${column.cell(row, index)}</th>`
        : html`<td class=${style(column)} data-title=${column.title}><span>${column.cell(row, index)}</span></td>`,
    );
  return html`<div class="scroll" role="group" aria-label=${label} tabindex="0"><table class=${columns.length > NARROW ? "wide" : ""}>
    <thead><tr>${columns.map((column) => html`<th scope="col" class=${style(column)}>${column.title}</th>`)}</tr></thead>
    <tbody>${rows.map((row, index) => html`<tr>${cells(row, index)}</tr>`)}</tbody>
  </table></div>`;
}

export function entries<K extends string, V>(record: Record<K, V>): [K, V][] {
  return Object.entries(record) as [K, V][];
}
