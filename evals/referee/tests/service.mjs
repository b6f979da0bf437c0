// Starts the service in the current folder as its checklist says, and talks to it over HTTP. No test loads its code.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const same = assert.deepEqual;

const START_LIMIT_MS = 30_000;
const port = process.env.PORT;

/** `line` is such as "GET /health". A string is sent as it is, and any other body as JSON. */
export function send(line, body, token) {
  const [method, path] = line.split(" ");
  const sent = typeof body === "string" ? body : (JSON.stringify(body) ?? "");
  const headers = {
    ...(sent && { "content-type": "application/json", "content-length": Buffer.byteLength(sent) }),
    ...(token && { authorization: `Bearer ${token}` }),
  };
  return new Promise((resolve, reject) => {
    const options = { host: "localhost", port, method, path, headers, agent: false, timeout: 10_000 };
    const call = request(options, async (response) => {
      const [raw, type = ""] = [await text(response), response.headers["content-type"]];
      resolve({ status: response.statusCode, type, raw, body: /^\s*[[{]/.test(raw) ? JSON.parse(raw) : raw });
    });
    call.on("timeout", () => call.destroy(new Error(`${line} got no answer.`)));
    call.on("error", reject).end(sent);
  });
}

/** The fields of `actual` that `expected` names: a body may hold more. */
export function holds(actual, expected) {
  same(Object.fromEntries(Object.keys(expected).map((key) => [key, actual?.[key]])), expected);
}

// The referee ends the service when this process exits.
const service = spawn("npm", ["start", "--prefix", ".", "--silent", "--no-update-notifier"], { stdio: "inherit" });
service.unref();
for (const deadline = Date.now() + START_LIMIT_MS; !(await send("GET /health").catch(() => null)); await sleep(20))
  assert(!service.exitCode && Date.now() < deadline, "`npm start` serves nothing on PORT.");
