// `npm test`: builds everything, then runs the tests of Rust, of Python, and in Node and the browsers.
import "./build.js";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { profile } from "./engine.js";
import { installPackage } from "./python.js";
import { root, run, WASM } from "./setup.js";

// With the whole workspace's features, the wheel is linked from the same compiled library.
run("cargo", ["test", "--release", "--locked", "--workspace", "--tests"], "The Rust tests failed.");

installPackage();
run("pytest", ["--quiet"], "The tests in tests/python failed.");

const kernelChecks = ["build", "--profile", profile, "--locked", "--example", "kernel_checks", "--target", WASM];
run("cargo", kernelChecks, "Could not compile the kernels' checks to WebAssembly.");

const files = readdirSync(join(root, "tests/web")).filter((name) => name.endsWith(".test.js"));
// A test often waits for one thread, so a second file fills the gaps. More would starve those that run in real time.
const flags = ["--test", "--test-concurrency=2", "--test-reporter=spec"];
run(process.execPath, [...flags, ...files.map((name) => `tests/web/${name}`)], "The tests in tests/web failed.");
