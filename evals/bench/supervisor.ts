// Hooks, imports, and listings over a large backlog.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { programOnPath } from "../../daemon/host/programs.ts";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import type { Cost, Session } from "../../shared/protocol/sessions.ts";
import { lineCutter } from "../../shared/util/lines.ts";
import { type Benchmark, FOREMAN, type Lab, median } from "./lab.ts";
import { type writeCapturedSession, writeSession } from "./transcripts.ts";

const HOOK = path.join(PACKAGE_ROOT, "dist", "hooks", "foreman-hook-stop-claude-code");

function requireEqual(what: string, actual: unknown, expected: unknown): void {
  if (actual !== expected) throw new Error(`${what}: ${actual}, where ${expected} was expected.`);
}

export const hook: Benchmark = async (lab) => {
  const small = writeSession(lab, 10_000);
  const large = writeSession(lab, 100e6);
  const call = ({ id, file }: typeof small): { args: string[]; input: string } => ({
    args: [HOOK],
    input: JSON.stringify({ session_id: id, transcript_path: file, cwd: lab.root }),
  });
  const spooled = lab.inNodeStarts("Stop hook, daemon down", call(small), 1.7);
  const caughtUp = (): void => void lab.foreman(["session", "last"]);
  return [
    spooled,
    lab.inNodeStarts("Stop hook, 10 KB transcript", call(small), 1.7, caughtUp),
    lab.inNodeStarts("Stop hook, 100 MB transcript", call(large), 1.7, caughtUp),
  ];
};

/** The floor: one thread that parses every line, and does nothing with it. */
function parsingSeconds(lab: Lab): number {
  const folder = path.join(lab.root, ".claude/projects/bench");
  const start = performance.now();
  for (const name of readdirSync(folder)) lineCutter(JSON.parse)(readFileSync(path.join(folder, name)));
  return (performance.now() - start) / 1000;
}

/** One session of 50 MB, and 300 of 0.5 MB. */
export function importOf(shape: string, write: typeof writeCapturedSession): Benchmark {
  return async (lab) => {
    const sessions = [50e6, ...Array<number>(300).fill(500_000)].map((bytes) => write(lab, bytes));
    const total = (key: "bytes" | "outputTokens"): number => sessions.reduce((sum, session) => sum + session[key], 0);
    // A user's transcripts are on disk already, and writing these would share it with the ledger.
    lab.exec("sync", { args: [] });
    lab.foreman(["daemon", "start"]);
    const seconds = lab.timeNode({ args: [FOREMAN, "session", "import"] }) / 1000;
    const peak = lab.daemonMegabytes("VmHWM");
    const stored = lab.foreman<{ sessions: Session[] }>(["session", "list"]).sessions;
    requireEqual(
      "Output tokens",
      stored.reduce((sum, { usage }) => sum + (usage?.output_tokens ?? 0), 0),
      total("outputTokens"),
    );
    const megabytes = total("bytes") / 1e6;
    const detail = `${megabytes.toFixed(0)} MB in ${seconds.toFixed(1)} s; parsing alone takes ${parsingSeconds(lab).toFixed(1)} s`;
    return [
      { name: `Import, ${shape}`, value: megabytes / seconds, unit: "MB/s", target: { least: 50 }, detail },
      { name: "The daemon's peak in that import", value: peak, unit: "MB", target: { most: 250 } },
    ];
  };
}

/** Needs `ccusage` on PATH. It reads the transcripts on every call, and Foreman has imported them. */
export const ccusage: Benchmark = async (lab) => {
  const name = "`session cost` over 200 MB, against `ccusage`";
  if (!(await programOnPath("ccusage", lab.env)))
    return [{ name, value: Number.NaN, unit: "", detail: "ccusage is not on PATH" }];
  for (let index = 0; index < 400; index++) writeSession(lab, 500_000);
  lab.foreman(["session", "import"]);
  const timed = (program: string, args: string[]): number =>
    median(
      Array.from({ length: 5 }, () => {
        const start = performance.now();
        lab.exec(program, { args });
        return performance.now() - start;
      }),
    );
  const theirs = timed("ccusage", ["claude", "daily", "--offline", "--json"]);
  const ours = timed(process.execPath, [FOREMAN, "session", "cost", "--by", "day", "--json"]);
  return [
    { name, value: theirs / ours, unit: "times as fast", detail: `${theirs.toFixed(0)} ms / ${ours.toFixed(0)} ms` },
  ];
};

function taskText(id: string): string {
  const times = (margin: string): string =>
    `${margin}created_at: 2026-03-02T09:00:00Z\n${margin}updated_at: 2026-03-02T09:00:00Z\n`;
  const chunk = (name: string): string =>
    `  - id: ${name}\n    title: The ${name} part\n    spec: ${"Compare in UTC. ".repeat(12)}\n${times("    ")}`;
  return `schema_version: 1\nid: ${id}\ntitle: Task ${id}\n${times("")}chunks:\n${["first", "second", "third"].map(chunk).join("")}`;
}

export const listings: Benchmark = async (lab) => {
  const ids = Array.from({ length: 1000 }, (_, index) => `SHOP-${index}`);
  const cwd = lab.repo("shop", Object.fromEntries(ids.map((id) => [`.foreman/tasks/${id}.yaml`, taskText(id)])));
  for (let index = 0; index < 10_000; index++) writeSession(lab, 0, cwd);
  lab.foreman(["session", "import"]);
  const firstMs = lab.timeNode({ args: [FOREMAN, "task", "list"], cwd });
  requireEqual("Tasks", lab.foreman<{ tasks: unknown[] }>(["task", "list"], cwd).tasks.length, 1000);
  requireEqual("Sessions", lab.foreman<{ cost: Cost }>(["session", "cost"]).cost.overall.session_count, 10_000);
  return [
    lab.inNodeStarts("`task list`, 1,000 tasks", { args: [FOREMAN, "task", "list"], cwd }, 5),
    { name: "The same, the first time after a daemon starts", value: firstMs, unit: "ms" },
    lab.inNodeStarts("`session cost`, 10,000 sessions", { args: [FOREMAN, "session", "cost"] }, 5),
    lab.inNodeStarts("`session cost --by chunk`", { args: [FOREMAN, "session", "cost", "--by", "chunk"] }, 5),
    lab.inNodeStarts("`session cost --by day`", { args: [FOREMAN, "session", "cost", "--by", "day"] }, 5),
  ];
};
