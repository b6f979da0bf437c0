import Module from "node:module";
import { takeOrders } from "../../common/probes/orders.ts";
import { openRecords } from "../../common/probes/records.ts";
import { jestReporter } from "./jest-reporter.ts";
import { publishReporter } from "./reporter.ts";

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

/** Kept, because a wrapper may read the configuration before Jest does. */
let ours: string | undefined;

function withReporter(jestConfig: JestConfig): JestConfig {
  const readConfigs: JestConfig["readConfigs"] = async (...args) => {
    const orders = takeOrders(process.env);
    if (orders) ours = publishReporter("reporter.cjs", jestReporter(openRecords(orders, "jest")));
    const configs = await jestConfig.readConfigs(...args);
    if (!ours) return configs;
    const reporters = [...(configs.globalConfig.reporters ?? [["default", {}]]), [ours, {}]];
    return { ...configs, globalConfig: Object.freeze({ ...configs.globalConfig, reporters }) };
  };
  return Object.create(jestConfig, { readConfigs: { value: readConfigs, enumerable: true } });
}
