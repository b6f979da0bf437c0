// What Foreman itself costs a run. The agent and the gates take no time, or a known time.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { findDaemon } from "../../client/rpc/daemon.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { type Benchmark, type Figure, FOREMAN, type Lab } from "./lab.ts";
import { writeSession } from "./transcripts.ts";

export interface Load {
  cards: number;
  workers?: number;
  /** Shell that the agent runs before it writes its file. */
  before?: string;
  sweep?: string;
  /** Whether a verifier takes part. */
  isJudged?: boolean;
  flags?: string[];
  /** For each card, the numbers of those that it depends on. */
  parents?: readonly (readonly number[])[];
}

export function repoOf(lab: Lab, files: number, more: Record<string, string> = {}): string {
  const names = Array.from({ length: files }, (_, index) => `src/part-${Math.floor(index / 50)}/file-${index}.txt`);
  return lab.repo(`repo-${files}`, { ...Object.fromEntries(names.map((name) => [name, `${name}\n`])), ...more });
}

/** Each card is proven by a file of its own. */
export function runArgs(
  lab: Lab,
  repo: string,
  { cards: length, workers = 1, before = ":", sweep = "test -d src", isJudged = false, flags = [], parents = [] }: Load,
): string[] {
  const cards = Array.from({ length }, (_, index) => ({
    id: `T${index + 1}`,
    title: `Card ${index + 1}`,
    covers: [`R${index + 1}`],
    depends_on: (parents[index] ?? []).map((number) => `T${number}`),
    acceptance_criteria: ["It is there"],
    test_strategy: `test -f T${index + 1}.txt`,
  }));
  return [
    "run",
    lab.write(`list-${length}.md`, cards.map(({ title }) => `- [ ] ${title}\n`).join("")),
    "--project-dir",
    repo,
    "--plan",
    lab.write(`plan-${length}.json`, JSON.stringify({ cards })),
    "--sweep",
    sweep,
    ...(isJudged ? [] : ["--gates-only"]),
    "--workers",
    String(workers),
    "--agent-command",
    `${before}; echo done > $FOREMAN_CARD_ID.txt`,
    ...flags,
  ];
}

/** From the run's start to its end: worktrees, proof, sweep, landing and the closing check. */
export function timeRun(lab: Lab, repo: string, load: Load): number {
  const { run } = lab.foreman<{ run: Run }>(runArgs(lab, repo, load));
  if (run.requirements.some(({ proof }) => proof !== "proven")) throw new Error(`${run.id} is not proven.`);
  return Date.parse(run.ended_at ?? "") - Date.parse(run.created_at);
}

export function ratio(name: string, over: number, under: number, target: Figure["target"], unit = "times"): Figure {
  return { name, value: over / under, unit, target, detail: `${over.toFixed(0)} ms / ${under.toFixed(0)} ms` };
}

export const command: Benchmark = async (lab) => {
  lab.foreman(["daemon", "start"]);
  return [lab.inNodeStarts("A command: `run list`", { args: [FOREMAN, "run", "list"] }, 2.2)];
};

export const card: Benchmark = async (lab) => [
  ratio(
    "A card, in a repo of 100 files",
    timeRun(lab, repoOf(lab, 100), { cards: 50 }) / 50,
    lab.nodeStartMs(),
    { most: 15 },
    "Node starts",
  ),
];

export const largeRepo: Benchmark = async (lab) => {
  const [small = 0, large = 0] = [100, 20_000].map((files) => timeRun(lab, repoOf(lab, files), { cards: 20 }) / 20);
  return [ratio("A card with 20,000 files, against 100", large, small, { most: 5 })];
};

export const manyCards: Benchmark = async (lab) => {
  const repo = repoOf(lab, 100);
  const compare = (name: string, sweep?: string): Figure => {
    const [few = 0, many = 0] = [50, 500].map((cards) => timeRun(lab, repo, { cards, sweep }) / cards);
    return ratio(name, many, few, { most: 1.5 });
  };
  return [compare("A card among 500, against among 50"), compare("The same with no sweep", "")];
};

export const workers: Benchmark = async (lab) => {
  const repo = repoOf(lab, 100);
  const [one = 0, eight = 0] = [1, 8].map((workers) => timeRun(lab, repo, { cards: 24, workers, before: "sleep 3" }));
  return [ratio("24 cards of 3 seconds, 8 workers against 1", one, eight, { least: 6 }, "times as fast")];
};

export const latency: Benchmark = async (lab) => {
  for (let index = 0; index < 400; index++) writeSession(lab, 500_000);
  const { run } = lab.foreman<{ run: Run }>([...runArgs(lab, repoOf(lab, 100), { cards: 50, workers: 3 }), "--detach"]);
  const client = (await findDaemon(lab.home))?.client;
  let isImporting = true;
  const imported = promisify(execFile)(process.execPath, [FOREMAN, "session", "import"], { env: lab.env }).finally(
    () => {
      isImporting = false;
    },
  );
  const timesMs: number[] = [];
  while (client && isImporting) {
    const start = performance.now();
    await client.call("daemon/status", {});
    timesMs.push(performance.now() - start);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  await imported;
  client?.close();
  lab.foreman(["run", "cancel", run.id]);
  const at = (share: number): number =>
    timesMs.toSorted((a, b) => a - b)[Math.floor(timesMs.length * share)] ?? Number.NaN;
  const detail = `${timesMs.length} calls, median ${at(0.5).toFixed(1)} ms`;
  return [{ name: "RPC p99 during an import and a run", value: at(0.99), unit: "ms", target: { most: 50 }, detail }];
};

export const idle: Benchmark = async (lab) => {
  // V8 gives memory back only after some seconds without work.
  const settled = async (seconds: number): Promise<number> => {
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    return lab.daemonMegabytes("VmRSS");
  };
  const repo = repoOf(lab, 100);
  lab.foreman(["daemon", "start"]);
  const fresh = await settled(30);
  const wakeUps = await lab.daemonWakeUps(5000);
  const after = async (runs: number): Promise<number> => {
    for (let count = 0; count < runs; count++) timeRun(lab, repo, { cards: 1 });
    return settled(30);
  };
  const warm = await after(40);
  const last = await after(160);
  return [
    { name: "An idle daemon", value: fresh, unit: "MB", target: { most: 110 } },
    { name: "Its wake-ups in 5 seconds", value: wakeUps, unit: "", target: { most: 0 } },
    {
      name: "Idle after 200 runs, against after 40",
      value: last / warm,
      unit: "times",
      target: { most: 1.05 },
      detail: `${last.toFixed(0)} MB / ${warm.toFixed(0)} MB`,
    },
  ];
};
