import type { Reply, Request } from "../worker/protocol.ts";
import type { EngineFile, Part } from "./engine.ts";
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
  /** The parts of the engine that cost so little here that every worker gets them. */
  parts: readonly Part[];
  compile(file: EngineFile): Promise<WebAssembly.Module>;
  spawn(listeners: Listeners): Port;
  /** The files that a URL or a path stands for. */
  locate(location: string | URL, beside?: Companions, signal?: AbortSignal): Promise<Entry[]>;
  /** Puts content into a form that every worker can read without a copy of its own. */
  share(content: Blob | Uint8Array): Promise<Entry["content"]>;
  /** A set of data with its videos as frames, where they can be decoded. */
  unroll(entries: Entry[], signal?: AbortSignal): Promise<Entry[]>;
}
