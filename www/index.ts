import { api } from "./api/api.ts";
import { browser } from "./api/browser.ts";

export * from "./api/exports.ts";
export const {
  check,
  profile,
  merge,
  attribute,
  stress,
  rank,
  timeline,
  monitor,
  repair,
  toHtml,
  toCsv,
  samplesToCsv,
} = api(browser);
