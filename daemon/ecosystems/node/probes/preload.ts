// Every Node process of an observed command loads this first. It does nothing until the process proves to be a runner.

import { readFileSync } from "node:fs";
import path from "node:path";
import { isMainThread } from "node:worker_threads";
import { ORDERS_FILE, ORDERS_VARIABLE } from "../../common/probes/orders.ts";
import { observeAva } from "./ava.ts";
import { observeJest } from "./jest.ts";
import { mayBeMocha, observeMocha } from "./mocha.ts";
import { observeNodeTest } from "./node-test.ts";
import { isPlaywright, observePlaywright } from "./playwright.ts";
import { programPackage } from "./program.ts";
import { runIfStep } from "./steps.ts";
import { observeTap } from "./tap.ts";
import { isVitest, observeVitest } from "./vitest.ts";

// Whoever takes the orders takes this file out of NODE_OPTIONS too. So if only they are gone, they were dropped on the way.
if (isMainThread && !process.env[ORDERS_VARIABLE] && process.env.NODE_OPTIONS?.includes(import.meta.dirname))
  process.env[ORDERS_VARIABLE] = readFileSync(path.join(import.meta.dirname, ORDERS_FILE), "utf8");

if (isMainThread && process.env[ORDERS_VARIABLE]) {
  runIfStep();
  if (isVitest()) observeVitest();
  else if (isPlaywright()) observePlaywright();
  else if (programPackage() === "ava") observeAva();
  else {
    if (mayBeMocha()) observeMocha();
    observeTap();
    observeNodeTest();
    observeJest();
  }
}
