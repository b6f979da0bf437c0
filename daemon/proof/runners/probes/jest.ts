import Module from "node:module";
import path from "node:path";
import { handover, RECORDER } from "./handover.ts";
import { takeOrders } from "./orders.ts";
import { openRecords } from "./records.ts";

interface JestConfig {
  readConfigs(...args: unknown[]): Promise<{ globalConfig: { reporters?: unknown[] } }>;
}

/**
 * Adds Foreman's reporter to Jest's configuration once that is resolved. Unlike a flag, this keeps the project's
 * own reporters, and reaches Jest inside wrappers such as react-scripts.
 */
export function observeJest(): void {
  const { require: load } = Module.prototype;
  Module.prototype.require = function (this: Module, id: string): unknown {
    const loaded = load.call(this, id);
    return id === "jest-config" ? withReporter(loaded) : loaded;
  } as typeof load;
}

function withReporter(jestConfig: JestConfig): JestConfig {
  const readConfigs: JestConfig["readConfigs"] = async (...args) => {
    const orders = takeOrders(process.env);
    if (orders) handover[RECORDER] = openRecords(orders, "jest");
    const configs = await jestConfig.readConfigs(...args);
    if (!handover[RECORDER]) return configs;
    const own = configs.globalConfig.reporters ?? [["default", {}]];
    const reporters = [...own, [path.join(import.meta.dirname, "jest-reporter.cjs"), {}]];
    return { ...configs, globalConfig: Object.freeze({ ...configs.globalConfig, reporters }) };
  };
  return Object.create(jestConfig, { readConfigs: { value: readConfigs, enumerable: true } });
}
