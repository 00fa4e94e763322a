// The views: what each draws.
import type { Page, Results, ViewName } from "./page.ts";
import { cameraView } from "./views/camera.ts";
import { checkView } from "./views/check.ts";
import { rankingControls, rankingView } from "./views/ranking.ts";
import { stressControls, stressView } from "./views/stress.ts";
import { timelineControls, timelineView } from "./views/timeline.ts";

interface Tab<Result> {
  title: string;
  controls?(page: Page): unknown;
  draw(result: Result, page: Page): unknown;
}

export const TABS: { [View in ViewName]: Tab<Results[View]> } = {
  check: { title: "Check", draw: checkView },
  stress: { title: "Stress test", controls: stressControls, draw: stressView },
  rank: { title: "Ranking", controls: rankingControls, draw: rankingView },
  timeline: { title: "Timeline", controls: timelineControls, draw: timelineView },
  camera: { title: "Camera", draw: (_, page) => cameraView(page) },
};

export function draw<View extends ViewName>(view: View, result: Results[View], page: Page): unknown {
  return TABS[view].draw(result, page);
}
