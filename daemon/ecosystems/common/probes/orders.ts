/** The variable that switches the probes on. Its value is `Orders`, as JSON. */
export const ORDERS_VARIABLE = "FOREMAN_PROBE";

/** Beside the probes, for a task runner that passes on what loads them, and drops the variable. */
export const ORDERS_FILE = "orders.json";

/** What the daemon tells the probes. */
export interface Orders {
  /** The folder to write records to. */
  records: string;
  /** The folder to write a test script's steps to, if they are to be told apart. */
  steps?: string;
  /** What was put into the environment's lists so that the probes get loaded. */
  added: { variable: string; separator: string; text: string }[];
}

/**
 * Returns the orders in `env`, and removes them together with all that they added. The first runner on each
 * branch of the process tree does this, so that whatever its tests start is neither observed nor disturbed.
 */
export function takeOrders(env: Record<string, string | undefined>): Orders | null {
  const json = env[ORDERS_VARIABLE];
  if (!json) return null;
  delete env[ORDERS_VARIABLE];
  const orders: Orders = JSON.parse(json);
  for (const { variable, separator, text } of orders.added) {
    const padded = separator + (env[variable] ?? "") + separator;
    const rest = padded.replace(separator + text + separator, separator).slice(1, -1);
    if (rest) env[variable] = rest;
    else delete env[variable];
  }
  return orders;
}
