import { takeOrders } from "../../common/probes/orders.ts";
import { describeError, openRecords, type Recorder } from "../../common/probes/records.ts";
import type { TapRecord } from "../tap.ts";
import { programFile, programPackage } from "./program.ts";

/** Records what a test file of node-tap prints, whether tap's command started it or `node` did. */
export function observeTap(): void {
  const file = programFile();
  if (!file || programPackage()) return;
  let record = process.env.TAP_CHILD_ID === undefined ? null : claim(file);
  if (!record && process.env.NODE_TEST_CONTEXT !== undefined) return;

  // Node opens the stream when it is first asked for, and that is left to the program.
  const lazy = Object.getOwnPropertyDescriptor(process, "stdout");
  if (!lazy?.get) return;
  const get = (): NodeJS.WriteStream => {
    const { stdout } = Object.defineProperty(process, "stdout", lazy);
    const { write } = stdout;
    stdout.write = function (this: unknown, ...args: Parameters<typeof write>): boolean {
      if (!record && String(args[0]).startsWith("TAP version") && isTapLoaded()) record = claim(file);
      record?.({ kind: "output", text: String(args[0]) });
      return write.apply(this, args);
    } as typeof write;
    return stdout;
  };
  Object.defineProperty(process, "stdout", { ...lazy, get });
}

/** From version 18 on, tap leaves a global. Earlier ones are CommonJS. */
function isTapLoaded(): boolean {
  return (
    Symbol.for("TAP private constructor") in globalThis ||
    Object.keys(require.cache).some((module) => /\/node_modules\/(lib)?tap\/lib\/tap\.js$/.test(module))
  );
}

function claim(file: string): Recorder<TapRecord> | null {
  const orders = takeOrders(process.env);
  if (!orders) return null;
  const record = openRecords<TapRecord>(orders, "tap");
  record({ kind: "entry", text: file });
  process.on("uncaughtExceptionMonitor", (error) => record({ kind: "crash", text: describeError(error) }));
  process.on("exit", (code) => record({ kind: "exit", text: String(code) }));
  return record;
}
