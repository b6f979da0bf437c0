import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";

interface Reporter {
  onInit?(vitest: Vitest): unknown;
}
type ReporterClass = new (options: object) => Reporter;
type Entry = string | [name: string, options?: object] | Reporter;

interface ViteConfig {
  configFile?: string;
  mode?: string;
  test?: { reporters?: Entry | Entry[] };
}

/** What the probe uses of a running Vitest. Some of it was renamed in version 3. */
export interface Vitest {
  reporters: Reporter[];
  config: object;
  vite?: { config: ViteConfig };
  server?: Vitest["vite"];
  runner: Partial<Record<"import" | "executeId", (id: string) => Promise<{ default: ReporterClass }>>>;
}

/** Starts the reporters that the project's configuration names, which a `--reporter` flag switches off. */
export async function restoreConfiguredReporters(vitest: Vitest): Promise<void> {
  const configured = (await writtenConfig(vitest))?.test?.reporters ?? [];
  for (const entry of Array.isArray(configured) ? configured : [configured]) {
    const [source, options = {}] = Array.isArray(entry) ? entry : [entry];
    if (source === "default") continue;
    const Class = typeof source === "string" ? await classOf(source, vitest) : undefined;
    const reporter = Class ? new Class(options) : (source as Reporter);
    await reporter.onInit?.(vitest);
    vitest.reporters.push(reporter);
  }
}

/** From version 5 on, the resolved settings take the place of the written ones, and name the flag's reporters instead. */
async function writtenConfig(vitest: Vitest): Promise<ViteConfig | undefined> {
  const config = (vitest.vite ?? vitest.server)?.config;
  if (config?.test !== vitest.config) return config;
  if (!config.configFile) return undefined;
  const vite = createRequire(realpathSync(process.argv[1] ?? "")).resolve("vite");
  const { loadConfigFromFile } = await import(pathToFileURL(vite).href);
  return (await loadConfigFromFile({ command: "serve", mode: config.mode }, config.configFile))?.config;
}

async function classOf(name: string, { runner }: Vitest): Promise<ReporterClass | undefined> {
  const builtIn = async (module: string): Promise<Record<string, ReporterClass> | undefined> => {
    const folder = realpathSync(process.argv[1] ?? "").replace(/(vitest\.mjs|dist\/cli\.js)$/, "");
    return (await import(pathToFileURL(path.join(folder, "dist", module)).href)).ReportersMap;
  };
  const Class = ((await builtIn("node.js")) ?? (await builtIn("reporters.js")))?.[name];
  const id = name === "html" ? "@vitest/ui/reporter" : name;
  return Class ?? (await (runner.import ?? runner.executeId)?.call(runner, id))?.default;
}
