import { html, nothing, svg, type TemplateResult } from "lit";
import { REMEMBERED } from "../camera.ts";
import { across, curve, limit, type Point, plot, upward } from "../charts/plot.ts";
import { icon } from "../icons.ts";
import type { Page, Watched } from "../page.ts";
import { card } from "./parts.ts";
import { lead } from "./shown.ts";

/** A fault begins at 1. Anything above this is drawn at the top. */
const HIGHEST = 3;

function chart(changes: Watched["changes"]): TemplateResult {
  const now = changes.at(-1)?.seconds ?? 0;
  const x = across(-REMEMBERED, 0, { format: (seconds) => (seconds === 0 ? "now" : `${-seconds} s ago`), marks: 3 });
  const y = upward([HIGHEST], { marks: 3 });
  const points = changes.map(({ seconds, change }): Point => [x(seconds - now), y(Math.min(change, HIGHEST))]);
  const edges = changes.flatMap(({ alarm, seconds }, i) =>
    alarm === (changes[i - 1]?.alarm ?? false) ? [] : [x(seconds - now)],
  );
  const alarms = edges.map((from, i) =>
    i % 2 === 1
      ? nothing
      : svg`<rect class="window alarm" x="${from}%" width="${(edges[i + 1] ?? 100) - from}%" height="100%"></rect>`,
  );
  const frame = {
    description: "Change from the reference over the last two minutes",
    size: "tall",
    x,
    y,
    yTitle: "Change",
  } as const;
  return plot(frame, [alarms, limit(y(1), "fault"), curve("target", points)]);
}

export function cameraView(page: Pick<Page, "camera" | "watch" | "slots" | "progress">): TemplateResult {
  const { camera, slots } = page;
  const privacy = html`<p class="hint privacy">${icon("lock")}No frame is stored, and none leaves this device.</p>`;
  if (!camera) {
    const against = slots.reference ? "your reference" : "its first seconds, or a reference that you give";
    const hint = `It is compared with ${against}, and alarms when the lens is covered or smeared, or the light changes.`;
    return card(
      "Watch a camera",
      hint,
      html`<button class="primary" @click=${() => page.watch(true)}>Start the camera</button>`,
      privacy,
    );
  }
  const { sighting, picture, changes } = camera;
  const { tone = "open", headline = "Starting", summary = "Waiting for the camera.", answer } = sighting ?? {};
  return html`${lead({ tone, headline, figures: [] }, summary)}
    ${card(
      "Live",
      "A change that stays above the line for two seconds raises the alarm.",
      html`<button @click=${() => page.watch(false)}>Stop the camera</button>`,
      html`<div class="columns watched">
          <div class="stack">${picture}${answer ? html`<p class="hint">The model sees: ${answer}</p>` : nothing}</div>
          ${chart(changes)}
        </div>${privacy}`,
    )}`;
}
