import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { handover, RECORDER } from "./handover.ts";
import { takeOrders } from "./orders.ts";
import { openRecords } from "./records.ts";

const RUNS_NO_TESTS = /^(bench|init|list|-v|--version|-h|--help)$/;

/** Whether this process is Vitest's command. */
export function isVitest(): boolean {
  const program = process.argv[1] ?? "";
  if (!program.includes("vitest") || !existsSync(program)) return false;
  return /\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(realpathSync(program));
}

/** Adds Foreman's reporter to the command line, which Vitest has yet to read. */
export function observeVitest(): void {
  const orders = takeOrders(process.env);
  if (!orders || RUNS_NO_TESTS.test(process.argv[2] ?? "")) return;
  handover[RECORDER] = openRecords(orders, "vitest");

  const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
  const namesReporter = process.argv.slice(0, end).some((argument) => /^--reporter(=|$)/.test(argument));
  const reporters = [...(namesReporter ? [] : ["default"]), path.join(import.meta.dirname, "vitest-reporter.cjs")];
  process.argv.splice(end, 0, ...reporters.map((reporter) => `--reporter=${reporter}`));
}
