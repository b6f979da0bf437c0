import { takeOrders } from "../../common/probes/orders.ts";
import { openRecords } from "../../common/probes/records.ts";
import { programFile } from "./program.ts";
import { publishReporter } from "./reporter.ts";
import { vitestReporter } from "./vitest-reporter.ts";

const RUNS_NO_TESTS = /^(bench|init|list|-v|--version|-h|--help)$/;

/** Whether this process is Vitest's command. */
export function isVitest(): boolean {
  return /\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(programFile());
}

/** Adds Foreman's reporter to the command line, which Vitest has yet to read. */
export function observeVitest(): void {
  const orders = takeOrders(process.env);
  if (!orders || RUNS_NO_TESTS.test(process.argv[2] ?? "")) return;

  const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
  const namesReporter = process.argv.slice(0, end).some((argument) => /^--reporter(=|$)/.test(argument));
  const ours = publishReporter("vitest-reporter.mjs", vitestReporter(openRecords(orders, "vitest"), !namesReporter));
  process.argv.splice(end, 0, ...(namesReporter ? [] : ["--reporter=default"]), `--reporter=${ours}`);
}
