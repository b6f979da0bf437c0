import type { EventEmitter } from "node:events";
import { format } from "node:util";
import type { Outcome } from "../../common/outcomes.ts";
import { takeOrders } from "../../common/probes/orders.ts";
import { describeError, openRecords, type Recorder } from "../../common/probes/records.ts";
import type { TestStatus } from "../../common/report.ts";
import { OUTSIDE_TESTS, SUITE_SEPARATOR } from "../../common/test-names.ts";
import { afterEachEvent } from "./emitted.ts";

/** A test or a hook. Under --parallel it is a plain copy. */
interface Runnable {
  file?: string;
  parent?: { file?: string };
  titlePath(): string[];
}

interface Suite {
  suites: Suite[];
  bail(stops: boolean): unknown;
}

type Runner = EventEmitter & { suite: Suite };

/** Whether this process may be Mocha, perhaps behind a loader such as ts-node. */
export function mayBeMocha(): boolean {
  return process.argv.slice(1, 4).some((word) => word.includes("mocha"));
}

/**
 * Listens to Mocha's own events, as it takes only one reporter. The orders are taken when the first file loads:
 * given a flag for Node, Mocha's command only starts a second process.
 */
export function observeMocha(): void {
  if (process.env.MOCHA_WORKER_ID !== undefined) return void takeOrders(process.env);
  let record: Recorder<Outcome> | undefined;
  let loading: { file: string; message: string } | undefined;
  let state: "loading" | "running" | "ended" = "loading";

  const claim = (): void => {
    const orders = takeOrders(process.env);
    if (!orders) return;
    record = openRecords(orders, "mocha");
    // Mocha prints why a file does not load, and exits.
    const { error: print } = console;
    console.error = (...args: unknown[]): void => {
      if (loading) loading.message = format(...args).replace(/^\s*Exception during run: /, "");
      print(...args);
    };
    process.on("uncaughtExceptionMonitor", (error) => {
      if (loading) loading.message = describeError(error);
    });
    process.on("exit", () => {
      if (loading) record?.({ kind: "unloadable", ...loading });
      if (state === "running")
        record?.({ kind: "test", file: null, name: OUTSIDE_TESTS, status: "failed", message: "The run ended early." });
    });
  };

  afterEachEvent((emitter, event, [, file]) => {
    // Whatever comes after the start is a run that a test makes.
    if (state !== "loading") return;
    if (event === "pre-require" && typeof file === "string") {
      claim();
      loading = { file, message: "The run ended while this file was loading." };
    }
    if (event === "post-require") loading = undefined;
    if (event !== "start" || !("suite" in emitter)) return;
    claim();
    state = "running";
    loading = undefined;
    emitter.once("end", () => {
      state = "ended";
    });
    if (record) follow(emitter as Runner, record);
  });
}

function follow(runner: Runner, record: Recorder<Outcome>): void {
  // One test that fails already must not hide the others.
  const suites = [runner.suite];
  for (const suite of suites) {
    suite.bail(false);
    suites.push(...suite.suites);
  }
  const listener =
    (status: TestStatus) =>
    (test: Runnable, error?: unknown): void => {
      const file = test.file ?? test.parent?.file ?? null;
      const name = test.titlePath().join(SUITE_SEPARATOR);
      record({ kind: "test", file, name, status, message: status === "failed" ? describeError(error) : null });
    };
  runner.on("pass", listener("passed")).on("fail", listener("failed")).on("pending", listener("skipped"));
}
