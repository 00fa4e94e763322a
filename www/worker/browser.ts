import { answer } from "./answer.ts";
import { blobHandle } from "./blobs.ts";

const take = answer(blobHandle, (reply, transfer) => postMessage(reply, { transfer }));
addEventListener("message", ({ data }) => take(data));
