import { EventEmitter } from "node:events";
import path from "node:path";
import { Readable } from "node:stream";
import { takeOrders } from "../../common/probes/orders.ts";
import { describeError, openRecords, type Recorder } from "../../common/probes/records.ts";
import type { NodeTestRecord } from "../node-test.ts";

const KINDS = ["test:enqueue", "test:start", "test:pass", "test:fail"] as const;
type Kind = (typeof KINDS)[number];

interface EventData {
  name: string;
  nesting: number;
  file?: string;
  skip?: boolean | string;
  todo?: boolean | string;
  details?: { type?: string; error?: { cause?: unknown } };
}

/**
 * Records the tests that node:test runs in this process. A second `--test-reporter` cannot do that: Node refuses
 * to start when the project names a reporter of its own without a destination.
 */
export function observeNodeTest(): void {
  const flags = process.execArgv.join(" ");
  const isTestChild = process.env.NODE_TEST_CONTEXT !== undefined;
  const runsAllFiles = !isTestChild && /test-isolation[= ]none/.test(`${flags} ${process.env.NODE_OPTIONS}`);
  const entry = runsAllFiles ? undefined : process.argv[1];
  let record = isTestChild || (runsAllFiles && process.execArgv.includes("--test")) ? claim(entry) : null;
  let own: Readable | undefined;

  onTestEvent((stream, kind, data) => {
    const nameAsPath = path.resolve(data.name);
    const isFile = data.nesting === 0 && nameAsPath === (data.file ?? entry ?? nameAsPath);
    // A process that starts with a file only hands files to child processes, which record them.
    if (!own && !record && !isFile) record = claim(entry);
    own ??= stream;
    if (stream !== own) return;
    const error = data.details?.error;
    record?.({
      kind,
      file: entry ?? data.file ?? nameAsPath,
      name: data.name,
      nesting: data.nesting,
      isSuite: data.details?.type === "suite",
      isSkipped: [data.skip, data.todo].some((mark) => mark !== undefined && mark !== false),
      isFile,
      message: error ? describeError(error.cause ?? error) : null,
    });
  });
}

function claim(entry: string | undefined): Recorder<NodeTestRecord> | null {
  const orders = takeOrders(process.env);
  if (!orders) return null;
  const record = openRecords<NodeTestRecord>(orders, "node:test");
  if (entry) record({ kind: "entry", file: entry });
  process.on("uncaughtExceptionMonitor", (error) => record({ kind: "crash", message: describeError(error) }));
  // Node emits beforeExit only when it runs out of work, never for process.exit().
  let wasCalled = true;
  process.once("beforeExit", () => {
    wasCalled = false;
  });
  process.on("exit", (code) => record({ kind: "exit", code: Number(code), wasCalled }));
  return record;
}

/** Node gives no handle on a process's `TestsStream`, but documents that it is a Readable that emits these events. */
function onTestEvent(listener: (stream: Readable, kind: Kind, data: EventData) => void): void {
  Object.defineProperty(Readable.prototype, "emit", {
    configurable: true,
    writable: true,
    value(this: Readable, event: string, ...args: unknown[]): boolean {
      if (KINDS.includes(event as Kind) && this.constructor.name === "TestsStream") {
        listener(this, event as Kind, args[0] as EventData);
      }
      return EventEmitter.prototype.emit.call(this, event, ...args);
    },
  });
}
