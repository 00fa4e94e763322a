import type { Reply, Request } from "../worker/protocol.ts";
import type { Companions, Entry } from "./sources.ts";

export interface Port {
  post(request: Request): void;
  terminate(): void;
}

export interface Listeners {
  reply(reply: Reply): void;
  crash(message: string): void;
}

/** All that differs between a browser and Node. */
export interface Platform {
  cores: number;
  /** The bytes that all workers together may take. */
  memory: number;
  compile(): Promise<WebAssembly.Module>;
  spawn(listeners: Listeners): Port;
  /** The files that a URL or a path stands for. */
  locate(location: string | URL, beside?: Companions, signal?: AbortSignal): Promise<Entry[]>;
  /** Puts content into a form that every worker can read without a copy of its own. */
  share(content: Blob | Uint8Array): Promise<Entry["content"]>;
}
