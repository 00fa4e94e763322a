// The engine's files, each compiled once for every worker of every session.
import { DriftloupeError, messageOf } from "./error.ts";
import type { Platform } from "./platform.ts";

/** Code that is fetched when it is first needed, by the numbers that the engine asks for it with. */
export const PARTS = ["driftloupe-text.wasm", "driftloupe-formats.wasm", "driftloupe-operators.wasm"] as const;
export type Part = (typeof PARTS)[number];
export type EngineFile = "driftloupe.wasm" | Part;

export type Modules = Partial<Record<EngineFile, WebAssembly.Module>>;

const compiled = new WeakMap<Platform, Map<EngineFile, Promise<WebAssembly.Module>>>();

/** These files, and all that were asked for before. */
export async function modules(platform: Platform, wanted: EngineFile[]): Promise<Modules> {
  const known = compiled.get(platform) ?? new Map<EngineFile, Promise<WebAssembly.Module>>();
  compiled.set(platform, known);
  const compile = (file: EngineFile): Promise<WebAssembly.Module> =>
    platform.compile(file).catch((error) => {
      known.delete(file);
      throw new DriftloupeError({
        subject: "the engine",
        cause: `did not load (${messageOf(error)})`,
        remedy: `Check the connection, that ${file} lies beside the script, and that script-src allows 'wasm-unsafe-eval'`,
      });
    });
  for (const file of wanted) known.set(file, known.get(file) ?? compile(file));
  const all = Array.from(known, async ([file, module]) => [
    file,
    await (wanted.includes(file) ? module : module.catch(() => undefined)),
  ]);
  return Object.fromEntries(await Promise.all(all));
}
