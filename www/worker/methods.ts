// What a worker can be asked. One holds the job itself, and each of the others a model with its data.
import { build } from "../api/build.ts";
import type { Modules } from "../api/engine.ts";
import type { Fault } from "../api/error.ts";
import type { Entry } from "../api/sources.ts";
import * as engine from "../engine/driftloupe.js";
import { withPrefetched } from "./blobs.ts";
import { offerParts } from "./parts.ts";
import type { FileSet, StreamSample, Turn } from "./protocol.ts";

export type ToHandle = (entry: Entry) => engine.Handle;
type ByName = Map<string, engine.Handle>;

function byName(handles: engine.Handle[] = []): ByName {
  return new Map(handles.map((handle) => [handle.name, handle]));
}

function present<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("a request came out of order");
  return value;
}

export function methods(toHandle: ToHandle) {
  const handles = (files: FileSet): engine.Handle[] => files.entries.map(toHandle);
  const set = (files: FileSet): engine.HandleSet => ({ id: files.id, handles: handles(files) });
  let recruit: engine.Recruit | undefined;
  let labourer: engine.Labourer | undefined;
  let held: { files: string; extent: engine.Extent; byName: Record<engine.Side, ByName> } | undefined;
  let stream: engine.Stream | undefined;
  let lookout: engine.Lookout | undefined;
  let desk: engine.Desk | undefined;
  const given: Modules = {};

  return {
    async start(modules: Modules, callersBuild: string): Promise<void> {
      if (callersBuild !== build) {
        const cause = "was updated after this page was opened";
        throw { subject: "driftloupe", cause, remedy: "Reload the page" } satisfies Fault;
      }
      Object.assign(given, modules);
      offerParts(given, () => exports as unknown as WebAssembly.ModuleImports);
      const exports = await engine.default({ module_or_path: modules["driftloupe.wasm"] as WebAssembly.Module });
      desk = new engine.Desk();
    },

    supply: (modules: Modules) => void Object.assign(given, modules),

    open({ request, number, name, model, target, reference, encoder }: Turn): engine.Extent {
      const files = JSON.stringify([name, model?.id, target.id, reference?.id, encoder?.id]);
      if (held?.files === files && labourer?.serve(request, number)) return held.extent;
      // Freed first, so that two models are never in memory at once.
      labourer?.free();
      recruit?.free();
      labourer = recruit = undefined;
      const sides = { target: set(target), reference: reference && set(reference) };
      recruit = new engine.Recruit(request, number, {
        name,
        model: model && set(model),
        encoder: encoder && set(encoder),
        ...sides,
      });
      const named = { target: byName(sides.target.handles), reference: byName(sides.reference?.handles) };
      held = { files, extent: recruit.extent(), byName: named };
      return held.extent;
    },

    /** Builds the model that was opened last. */
    build(): void {
      const unbuilt = recruit;
      recruit = undefined;
      labourer = unbuilt?.build() ?? labourer;
    },

    survey: () => present(labourer).survey(),
    follow: (survey: string) => present(labourer).follow(survey),
    begin: (work: string) => present(labourer).begin(work),
    observe(...args: Parameters<engine.Labourer["observe"]>): Promise<Uint8Array> {
      const [work, positions] = args;
      const side = present(held).byName[(JSON.parse(work) as engine.Work).side];
      const names = present(labourer).names(work, positions);
      return withPrefetched(
        names.flatMap((name) => side.get(name) ?? []),
        () => present(labourer).observe(...args),
      );
    },
    attribute: (...args: Parameters<engine.Labourer["attribute"]>) => present(labourer).attribute(...args),
    look: (work: string, position: number) => present(labourer).look(work, position),
    repaired: (statistics: string) => present(labourer).repaired(statistics),
    count: () => present(labourer).count(),

    stream(options: string, model: FileSet | undefined, reference: Uint8Array | undefined, window: string): void {
      stream = new engine.Stream(options, model && handles(model), reference, window);
    },

    watch(options: string, model: FileSet | undefined, name: string | undefined, reference?: Uint8Array): void {
      lookout = new engine.Lookout(options, model && handles(model), name, reference);
    },

    frame: ({ width, height, data }: Pick<ImageData, "width" | "height" | "data">, seconds: number) =>
      present(lookout).frame(width, height, new Uint8Array(data.buffer), seconds),

    async push(name: string, sample: StreamSample): Promise<engine.TimelineWindow | null> {
      const open = present(stream);
      if (typeof sample === "string") return open.text(name, sample);
      if (sample instanceof Float32Array) return open.tensor(name, sample);
      if (sample instanceof Uint8Array) return open.file(name, sample);
      if (sample instanceof Blob) return open.file(name, new Uint8Array(await sample.arrayBuffer()));
      return open.pixels(name, sample.width, sample.height, new Uint8Array(sample.data));
    },

    startJob: (request: string) => present(desk).start(request),
    orders: (model: number, survey: string) => present(desk).begin(model, survey),
    more: () => present(desk).more(),
    add: (order: number, part: Uint8Array) => present(desk).add(order, part),
    close: (order: number) => present(desk).close(order),
    fail: (model: number, fault: string) => present(desk).fail(model, fault),
    early: () => present(desk).early(),
    verdict: () => present(desk).verdict(),
    finish: (): unknown => present(desk).finish(),

    merge: (profiles: FileSet) => engine.merge(handles(profiles)),
    usualCompanions: engine.usualCompanions,
    inventory: (entries: Entry[]) => engine.inventory(entries.map(toHandle)),
    inspect: (files: FileSet, name: string) => engine.inspect(handles(files), name),
    openReport: (entry: Entry) => engine.openReport(toHandle(entry)),
    html: engine.html,
    csv: engine.csv,
    samplesCsv: engine.samplesCsv,
    recipeOptions: engine.recipeOptions,
  };
}
