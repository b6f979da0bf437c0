// Stands in for a program whose runner takes no plugin. A shim is started as `node SHIM PROGRAM ARGUMENTS…`.
import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { type Orders, takeOrders } from "./orders.ts";
import { openRecords } from "./records.ts";
import type { Rewrite } from "./rewrite.ts";

/** `rewriteOf` gets the arguments and a free path for a report, and gives null for a command that runs no tests. */
export function runShim(runner: string, rewriteOf: (args: string[], report: string) => Rewrite | null): void {
  const [program = "", ...args] = process.argv.slice(2);
  const rewrite = rewriteOf(args, path.join(import.meta.dirname, `${process.pid}.xml`));
  const orders = rewrite && takeOrders(process.env);
  const child =
    rewrite && orders ? runObserved(runner, program, rewrite, orders) : spawn(program, args, { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  child.on("close", (code, signal) => {
    process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 1);
  });
}

function runObserved(runner: string, program: string, rewrite: Rewrite, orders: Orders): ChildProcess {
  const record = openRecords<string | { report: string }>(orders, runner);
  // One pipe for both streams keeps a runner's headings in order with the results below them.
  const child = spawn("/bin/sh", ["-c", 'exec "$@" 2>&1', "sh", program, ...rewrite.args], {
    stdio: ["inherit", "pipe", "inherit"],
    env: { ...process.env, ...rewrite.env },
  });
  createInterface({ input: child.stdout, crlfDelay: Number.POSITIVE_INFINITY }).on("line", (line) => {
    record(line);
    process.stdout.write(rewrite.show(line));
  });
  child.on("close", () => {
    if (rewrite.report && existsSync(rewrite.report)) record({ report: readFileSync(rewrite.report, "utf8") });
  });
  // A reader that stops early, such as `grep -q`, must not end the recording.
  process.stdout.on("error", () => {});
  return child;
}
