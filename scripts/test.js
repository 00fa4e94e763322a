// `npm test`: builds everything, then runs the Rust tests and those in Node and the browsers.
import "./build.js";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { profile } from "./engine.js";
import { root, run, WASM } from "./setup.js";

run("cargo", ["test", "--release", "--locked"], "The Rust tests failed.");

const kernelChecks = ["build", "--profile", profile, "--locked", "--example", "kernel_checks", "--target", WASM];
run("cargo", kernelChecks, "Could not compile the kernels' checks to WebAssembly.");

const files = readdirSync(join(root, "tests/web")).filter((name) => name.endsWith(".test.js"));
// One file at a time, since each uses all cores.
const flags = ["--test", "--test-concurrency=1", "--test-reporter=spec"];
run(process.execPath, [...flags, ...files.map((name) => `tests/web/${name}`)], "The tests in tests/web failed.");
