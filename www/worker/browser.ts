import type { Handle } from "../engine/driftloupe.js";
import { answer } from "./answer.ts";
import { inBlocks } from "./blocks.ts";

const take = answer(
  // In a browser, all content is a Blob.
  (entry) => inBlocks(entry as Handle),
  (reply, transfer) => postMessage(reply, { transfer }),
);
addEventListener("message", ({ data }) => take(data));
