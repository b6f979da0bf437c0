import fs from "node:fs";
import path from "node:path";
import type { Orders } from "./orders.ts";

// Taken now, before a test can mock them.
const { openSync, writeSync } = fs;
const { stringify } = JSON;
const cwd = process.cwd();

/** Writes one record at once, so that it survives an exit or a kill. */
export type Recorder<Item> = (item: Item) => void;

/** Starts this process's file of records. The file alone tells the daemon that `runner` took part. */
export function openRecords<Item>(orders: Pick<Orders, "records">, runner: string): Recorder<Item> {
  const file = openSync(path.join(orders.records, `${process.pid}-${process.hrtime.bigint()}.jsonl`), "a");
  const record = (item: unknown): void => void writeSync(file, `${stringify(item)}\n`);
  record({ runner, cwd });
  return record;
}

/** The text of anything that was thrown. */
export function describeError(error: unknown): string {
  if (typeof error !== "object" || error === null || !("message" in error)) return String(error);
  return "name" in error ? `${error.name}: ${error.message}` : String(error.message);
}
