// The parts of the engine that this worker was given. The engine asks for one when it first runs its code.
import { type Modules, PARTS, type Part } from "../api/engine.ts";

export class Lacking extends Error {
  readonly part: Part;

  constructor(part: Part) {
    super(`${part} is not loaded`);
    this.part = part;
  }
}

/** `given` may grow later. */
export function offerParts(given: Modules, engine: () => WebAssembly.ModuleImports): void {
  const driftloupePart = (number: number): void => {
    const part = PARTS[number] as Part;
    const module = given[part];
    if (!module) throw new Lacking(part);
    try {
      new WebAssembly.Instance(module, { engine: engine() });
    } catch (error) {
      throw new Error(`${part} is of another version: reload the page`, { cause: error });
    }
  };
  Object.assign(globalThis, { driftloupePart });
}
