// The command that serves the built app, which lies in the same folder.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import sirv from "sirv";
import { messageOf } from "../api/error.ts";

const USAGE = "Usage: driftloupe-serve [--port N] [--host ADDRESS]\nServes the driftloupe page from this machine.";
const USUAL_PORT = 8417;
// A worker does not inherit the page's policy. This one leaves it no way to reach the network.
const WORKER_POLICY = "default-src 'none'; script-src 'wasm-unsafe-eval'";

function fail(message: string): never {
  console.error(message);
  process.exit(2);
}

function serve(): void {
  const { values } = parseArgs({
    options: { port: { type: "string" }, host: { type: "string" }, help: { type: "boolean", short: "h" } },
  });
  if (values.help) {
    console.log(USAGE);
    return;
  }
  const { host = "127.0.0.1", port = process.env.PORT } = values;
  const server = createServer(
    sirv(dirname(fileURLToPath(import.meta.url)), {
      dev: true,
      etag: true,
      setHeaders(response, path) {
        if (path === "/worker.js") response.setHeader("Content-Security-Policy", WORKER_POLICY);
      },
    }),
  );
  server.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EADDRINUSE" && port === undefined) server.listen(0, host);
    else fail(`Cannot listen (${error.message}). Give another --port or --host.`);
  });
  server.listen(Number(port ?? USUAL_PORT), host, () => {
    const name = host.includes(":") ? `[${host}]` : host;
    console.log(`driftloupe is at http://${name}:${(server.address() as AddressInfo).port}/ (Ctrl+C stops it)`);
  });
}

try {
  serve();
} catch (error) {
  fail(`${messageOf(error)}\n${USAGE}`);
}
