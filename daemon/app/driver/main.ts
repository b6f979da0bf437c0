// The driver: starts the app, and then looks at it and walks through it as the daemon orders. It is a program of its
// own, so that the browser and the walkthrough share the app's sandbox and its loopback.

import { createInterface } from "node:readline";
import { look } from "./look.ts";
import type { DriverSetup, LookOrder, WalkOrder } from "./messages.ts";
import { startApp } from "./start.ts";
import { walk } from "./walk.ts";

function answer(value: object): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

async function main(): Promise<void> {
  const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const setup: DriverSetup = JSON.parse((await lines.next()).value);
  const start = await startApp(setup);
  answer(start);
  if (start.kind !== "started") return;
  for await (const line of lines) {
    const order: LookOrder | WalkOrder = JSON.parse(line);
    answer(await (order.kind === "look" ? look(order, start.url, setup) : walk(order, start.url, setup)));
  }
}

void main().then(() => process.stdout.end(() => process.exit()));
