// Every Node process of an observed command loads this first. It does nothing until the process proves to be a runner.
import { isMainThread } from "node:worker_threads";
import { ORDERS_VARIABLE } from "../../common/probes/orders.ts";
import { observeAva } from "./ava.ts";
import { observeJest } from "./jest.ts";
import { mayBeMocha, observeMocha } from "./mocha.ts";
import { observeNodeTest } from "./node-test.ts";
import { programPackage } from "./program.ts";
import { runIfStep } from "./steps.ts";
import { observeTap } from "./tap.ts";
import { isVitest, observeVitest } from "./vitest.ts";

if (isMainThread && process.env[ORDERS_VARIABLE]) {
  runIfStep();
  if (isVitest()) observeVitest();
  else if (programPackage() === "ava") observeAva();
  else {
    if (mayBeMocha()) observeMocha();
    observeTap();
    observeNodeTest();
    observeJest();
  }
}
