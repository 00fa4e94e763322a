import type { Fault } from "../api/error.ts";
import { methods, type ToHandle } from "./methods.ts";
import { Lacking } from "./parts.ts";
import type { Reply, Request } from "./protocol.ts";

function failure(thrown: unknown): Reply {
  if (thrown instanceof Lacking) return { lacks: thrown.part };
  if (!(thrown instanceof Error)) return { fault: thrown as Fault };
  // Rust has no way to report a failed allocation other than by a trap.
  const trapped = thrown instanceof WebAssembly.RuntimeError && thrown.message.includes("unreachable");
  return { crash: trapped ? "out of memory" : thrown.message };
}

/** Returns the function that takes a worker's requests and answers each in turn. */
export function answer(
  toHandle: ToHandle,
  post: (reply: Reply, transfer: ArrayBuffer[]) => void,
): (request: Request) => void {
  const table = methods(toHandle);
  let turn = Promise.resolve();
  return ({ method, args }) => {
    turn = turn.then(async () => {
      try {
        const value = await (table[method] as (...args: unknown[]) => unknown)(...args);
        post({ value }, value instanceof Uint8Array ? [value.buffer as ArrayBuffer] : []);
      } catch (thrown) {
        post(failure(thrown), []);
      }
    });
  };
}
