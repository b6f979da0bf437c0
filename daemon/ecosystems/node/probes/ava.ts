import type { Outcome } from "../../common/outcomes.ts";
import { takeOrders } from "../../common/probes/orders.ts";
import { openRecords, type Recorder } from "../../common/probes/records.ts";
import { OUTSIDE_TESTS } from "../../common/test-names.ts";
import { afterEachEvent } from "./emitted.ts";

type Detail = { label?: string; formatted?: string };

/** What a worker tells AVA's main process. Version 6 renamed an error's `values`. */
interface AvaEvent {
  type: string;
  testFile?: string;
  title?: string;
  skip?: boolean;
  todo?: boolean;
  knownFailing?: boolean;
  err?: { name?: string; message?: string; formattedError?: string; formattedDetails?: Detail[]; values?: Detail[] };
}

const CRASHES = ["uncaught-exception", "unhandled-rejection", "internal-error", "process-exit"];

/** Listens to the messages of AVA's workers, as it takes no reporter. By then AVA has added each one's file. */
export function observeAva(): void {
  const orders = takeOrders(process.env);
  if (!orders) return;
  let record: Recorder<Outcome> | undefined;
  const loaded = new Set<string>();
  afterEachEvent((_emitter, name, [message]) => {
    const event = name === "message" ? (message as { ava?: AvaEvent } | null)?.ava : undefined;
    if (!event?.testFile) return;
    record ??= openRecords(orders, "ava");
    if (event.type === "selected-test") loaded.add(event.testFile);
    const outcome = outcomeOf(event, event.testFile, loaded.has(event.testFile));
    if (outcome) record(outcome);
  });
}

function outcomeOf(event: AvaEvent, file: string, isLoaded: boolean): Outcome | null {
  const { type, title: name = OUTSIDE_TESTS } = event;
  const test = { kind: "test", file, name, message: null } as const;
  if (type === "selected-test")
    return event.skip || event.todo ? { ...test, status: "skipped" } : { kind: "started", file, name };
  if (type === "test-passed") return { ...test, status: event.knownFailing ? "skipped" : "passed" };
  if (!["test-failed", "hook-failed", ...CRASHES].includes(type)) return null;
  const message = messageOf(event);
  return isLoaded ? { ...test, status: "failed", message } : { kind: "unloadable", file, message };
}

function messageOf({ type, err = {} }: AvaEvent): string {
  const details = (err.formattedDetails ?? err.values ?? []).flatMap(({ label, formatted }) => [label, formatted]);
  return [err.message, err.formattedError, ...details].filter(Boolean).join("\n") || type;
}
