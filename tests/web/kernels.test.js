// The kernels against their naive twins, compiled to WebAssembly. The checks are in tests/kernels.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { profile } from "../../scripts/engine.js";
import { cargoTarget, WASM } from "../../scripts/setup.js";

test("the kernels equal their naive twins in WebAssembly", () => {
  const module = new WebAssembly.Module(readFileSync(join(cargoTarget, WASM, profile, "examples/kernel_checks.wasm")));
  // The crate's bindings are linked in, but the checks call none of them.
  const imports = {};
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    imports[from] = { ...imports[from], [name]: () => assert.fail(`${name} was called`) };
  }
  const { check_kernels } = new WebAssembly.Instance(module, imports).exports;
  for (let seed = 0; seed < 400; seed++) {
    assert.doesNotThrow(() => assert.ok(check_kernels(seed) > 0), `seed ${seed}`);
  }
});
