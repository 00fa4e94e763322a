// `npm run build`: installs what is missing, compiles the engine and bundles the rest.
import { resolve } from "node:path";
import { buildEngine } from "./engine.js";
import { root, setUp } from "./setup.js";

// npm also runs `prepare` on a bare install within the checkout, which should not cost a Rust build.
const { npm_lifecycle_event: script, npm_command: command = "", INIT_CWD: caller = "" } = process.env;
if (script === "prepare" && ["install", "ci"].includes(command) && resolve(caller) === resolve(root)) process.exit(0);

setUp();
buildEngine();
// Imported late, since it needs the packages that were just installed.
const { bundleAll } = await import("./bundle.js");
await bundleAll();
