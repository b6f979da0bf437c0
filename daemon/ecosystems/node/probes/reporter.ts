import path from "node:path";

/** Makes `Reporter` the export of `module`, one of the files under copied/, and gives that module's path. */
export function publishReporter(module: string, Reporter: new () => object): string {
  Object.defineProperty(globalThis, Symbol.for("foreman.reporter"), { value: Reporter, configurable: true });
  return path.join(import.meta.dirname, module);
}
