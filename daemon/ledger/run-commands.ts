import type { RunCommand } from "../../shared/protocol/run.ts";
import type { RunRecord } from "./records.ts";

/** A run's set-up, sweep, checks and app, each with where it came from. The first release did not record that. */
export function commandsView({ settings, commands }: RunRecord): RunCommand[] {
  const { author = "unknown", sweep: ofSweep = "unknown" } = commands?.sources ?? {};
  const entry = (
    kind: RunCommand["kind"],
    command: string | null | undefined,
    source: RunCommand["source"],
  ): RunCommand[] => (command ? [{ kind, command, source }] : []);
  const given = (kind: "setup" | "sweep"): RunCommand[] | null =>
    settings[kind] === undefined ? null : entry(kind, settings[kind], settings.sources?.[kind] ?? "unknown");
  const setup =
    typeof commands?.setup === "string"
      ? entry("setup", commands.setup, author)
      : entry("setup", commands?.found_setup, "project");
  return [
    ...(given("setup") ?? setup),
    ...entry("setup", commands?.extra_setup, author),
    ...(given("sweep") ?? entry("sweep", commands?.sweep, ofSweep)),
    ...entry("sweep", commands?.extra_sweep, author),
    ...settings.checks.flatMap((check) => entry("check", check, settings.sources?.checks ?? "unknown")),
    ...(commands?.bar?.jobs ?? []).flatMap(({ commands: checks, from, paths }) =>
      checks.map((command): RunCommand => ({ kind: "check", command, source: "project", from, paths })),
    ),
    ...(settings.app && settings.app !== "off" ? entry("app", settings.app.start, "config") : []),
    ...entry("app", commands?.found_app?.start, "project").map((app) => ({ ...app, from: commands?.found_app?.from })),
  ];
}
