import { html, type TemplateResult } from "lit";

const RING = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18";
const PATHS = {
  drop: "M12 3v12m-5-5 5 5 5-5M4 15v4a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-4",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  settings: "M4 7h9m4 0h3M4 17h3m4 0h9M15 4.5v5M9 14.5v5",
  close: "M6 6l12 12M18 6 6 18",
  low: `${RING}M8 12.5l2.8 2.7L16 9.5`,
  moderate: `${RING}M12 7.5v5.5m0 3.4v.1`,
  high: "M12 3.5 2.5 20h19zM12 10v4.5m0 2.9v.1",
  unknown: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.7m0 3v.1`,
  check: "M10.5 4a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13M15.5 15.5 21 21",
  stress: "M3 12h3l3-7 5 14 3-7h4",
  rank: "M4 6h16M4 12h11M4 18h6",
  camera: "M3 7h12v10H3zM15 11l6-3.5v9L15 13",
  timeline: "M3 4v16h18M6 16h5l3-3 2 1 4-7",
};

export type Icon = keyof typeof PATHS;

export function icon(name: Icon): TemplateResult {
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]}></path></svg>`;
}
