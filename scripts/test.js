// `npm test`: builds everything, then runs the Rust tests and those in Node and the browsers.
import "./build.js";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./setup.js";

run("cargo", ["test", "--release", "--locked"], "The Rust tests failed.");

const files = readdirSync(join(root, "tests/web")).filter((name) => name.endsWith(".test.js"));
// One file at a time, since each uses all cores.
const flags = ["--test", "--test-concurrency=1", "--test-reporter=spec"];
run(process.execPath, [...flags, ...files.map((name) => `tests/web/${name}`)], "The tests in tests/web failed.");
