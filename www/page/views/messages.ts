// What the page has to say beside a result: a problem, a question, and what can be undone.
import { html, nothing, type TemplateResult } from "lit";
import { DriftloupeError } from "../../api/error.ts";
import { icon } from "../icons.ts";
import type { Page } from "../page.ts";
import { inPageWords } from "./fields.ts";

type MessagesPage = Pick<Page, "problem" | "question" | "undo" | "answer" | "restore" | "dismiss">;

function closer(what: string, close: () => void): TemplateResult {
  return html`<button class="quiet close" aria-label="Close the ${what}" @click=${close}>${icon("close")}</button>`;
}

function problemView(problem: Error, close: () => void): TemplateResult {
  const known = problem instanceof DriftloupeError;
  const remedy = known ? inPageWords(problem.remedy).split("`") : [];
  return html`<section class="card problem" role="alert" part="card error">
    <h2 class="row">${icon("high")}${known ? inPageWords(`${problem.subject}: ${problem.cause}`) : problem.message}${closer("message", close)}</h2>
    ${known ? html`<p>${remedy.map((part, i) => (i % 2 ? html`<code>${part}</code>` : part))}.</p>` : nothing}
  </section>`;
}

export function messagesView({ problem, question, undo, answer, restore, dismiss }: MessagesPage): TemplateResult {
  const asked =
    question &&
    html`<section class="card question" role="alert" tabindex="-1" part="card">
    <p class="row"><strong>${question.text}</strong>${closer("question", () => answer())}</p>
    <div class="row">${question.answers.map((one) => html`<button @click=${() => answer(one)}>${one.label}</button>`)}</div>
  </section>`;
  const undone =
    undo &&
    html`<p class="row undo" role="status">
    <span>${undo.text}</span><button class="quiet" @click=${restore}>Undo</button>${closer("note", () => dismiss("undo"))}
  </p>`;
  return html`${problem && problemView(problem, () => dismiss("problem"))}${asked}${undone}`;
}
