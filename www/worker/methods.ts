// What a worker can be asked. One that observes holds a job, and the one that analyses holds tallies.
import type { Entry } from "../api/sources.ts";
import * as engine from "../engine/driftloupe.js";
import { withPrefetched } from "./prefetch.ts";
import type { FileSet, JobSpec, StreamSample } from "./protocol.ts";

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
  const tallies = new Map<number, engine.Tally>();
  const tally = (id: number): engine.Tally => present(tallies.get(id));
  const drop = (id: number): void => {
    tally(id).free();
    tallies.delete(id);
  };
  let opened: engine.Opened | undefined;
  let job: engine.Job | undefined;
  let stream: engine.Stream | undefined;
  let windows: engine.Windows | undefined;
  let held: { files: string; extent: engine.Extent; byName: Record<engine.SideName, ByName> } | undefined;

  return {
    async start(module: WebAssembly.Module): Promise<void> {
      await engine.default({ module_or_path: module });
    },

    open({ request, model, target, reference, encoder }: JobSpec): engine.Extent {
      const files = [model, target, reference, encoder].map((set) => set?.id).join();
      if (held?.files === files && job?.serves(request)) return held.extent;
      // Freed first, so that two models are never in memory at once.
      job?.free();
      opened?.free();
      job = opened = undefined;
      const [targets, references] = [handles(target), reference && handles(reference)];
      opened = new engine.Opened(request, handles(model), targets, references);
      held = { files, extent: opened.extent(), byName: { target: byName(targets), reference: byName(references) } };
      return held.extent;
    },

    /** Builds the model that was opened last, and returns the job's key. */
    build(request: string, encoder?: FileSet): string {
      const draft = opened;
      opened = undefined;
      job = draft ? draft.build(encoder && handles(encoder)) : job;
      return present(job).key(request);
    },

    begin: (...args: Parameters<engine.Job["begin"]>) => present(job).begin(...args),
    observe(...args: Parameters<engine.Job["observe"]>): Promise<Uint8Array> {
      const [samples, positions] = args;
      const side = present(held).byName[(JSON.parse(samples) as engine.Samples).side];
      const names = present(job).names(samples, positions);
      return withPrefetched(
        names.flatMap((name) => side.get(name) ?? []),
        () => present(job).observe(...args),
      );
    },
    attribute: (...args: Parameters<engine.Job["attribute"]>) => present(job).attribute(...args),
    look: (samples: string, position: number) => present(job).look(samples, position),
    stressPlan: (options: string, stress: string) => present(job).stressPlan(options, stress),
    rankPositions: (options: string) => present(job).rankPositions(options),
    timelinePlan: (windows: string) => present(job).timelinePlan(windows),

    stream(options: string, model: FileSet, reference: Uint8Array | undefined, window: string): void {
      stream = new engine.Stream(options, handles(model), reference, window);
    },

    async push(name: string, sample: StreamSample): Promise<engine.TimelineWindow | null> {
      const open = present(stream);
      if (typeof sample === "string") return open.text(name, sample);
      if (sample instanceof Float32Array) return open.tensor(name, sample);
      if (sample instanceof Uint8Array) return open.file(name, sample);
      if (sample instanceof Blob) return open.file(name, new Uint8Array(await sample.arrayBuffer()));
      return open.pixels(name, sample.width, sample.height, new Uint8Array(sample.data));
    },

    /** Merges a part into a tally, and returns the blank for the next part. */
    add(id: number, part: Uint8Array): Uint8Array {
      if (tallies.has(id)) tally(id).merge(part);
      else tallies.set(id, new engine.Tally(part));
      return tally(id).blank();
    },

    load(id: number, files: FileSet, all: boolean): void {
      tallies.set(id, engine.Tally.saved(handles(files), all));
    },

    drop,
    retain(ids: number[]): void {
      for (const id of tallies.keys()) if (!ids.includes(id)) drop(id);
    },

    save: (id: number) => tally(id).save(),
    bytes: (id: number) => tally(id).bytes(),
    check: (options: string, target: number, reference?: number) =>
      reference === undefined ? tally(target).check(options) : tally(target).checkAgainst(tally(reference), options),
    stressPoint: (options: string, reference: number, clean: number, perturbed: number, perturbation: string) =>
      engine.stressPoint(options, tally(reference), tally(clean), tally(perturbed), perturbation),
    stress: (options: string, reference: number, clean: number, points: string) =>
      engine.stress(options, tally(reference), tally(clean), points),
    candidate: (options: string, name: string, id: number) => engine.candidate(options, name, tally(id)),
    rank: engine.rank,

    watch(options: string, plan: string, reference?: number): void {
      const fresh = new engine.Windows(options, plan, reference === undefined ? undefined : tally(reference).bytes());
      windows?.free();
      windows = fresh;
    },
    watchWindow: (name: string, id: number) => present(windows).add(name, tally(id)),
    timeline(models: string): engine.Timeline {
      const whole = present(windows);
      windows = undefined;
      return whole.finish(models);
    },

    inventory: (entries: Entry[]) => engine.inventory(entries.map(toHandle)),
    inspect: (files: FileSet, name: string) => engine.inspect(handles(files), name),
    openReport: (entry: Entry) => engine.openReport(toHandle(entry)),
    html: engine.html,
    csv: engine.csv,
    recipeOptions: engine.recipeOptions,
  };
}
