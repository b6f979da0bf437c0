// Remote workers, all on this machine, each with one slot and a home of its own. `temporal` must be on PATH.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { startTemporal } from "../temporal.ts";
import type { Benchmark, Figure, Lab } from "./lab.ts";
import { ratio, repoOf, runArgs, timeRun } from "./runs.ts";

interface Fleet {
  flags: string[];
  /** Starts workers until there are so many. */
  growTo(size: number): Promise<void>;
}

async function withFleet(lab: Lab, measure: (fleet: Fleet) => Promise<Figure[]>): Promise<Figure[]> {
  const temporal = await startTemporal();
  const workers: { child: ChildProcess; exited: Promise<unknown> }[] = [];
  const growTo = async (size: number): Promise<void> => {
    while (workers.length < size) {
      const name = `worker-${workers.length + 1}`;
      const args = ["worker", "--temporal", temporal.address, "--name", name, "--slots", "1"];
      const child = spawn(process.execPath, [path.join(PACKAGE_ROOT, "dist", "foremand.js"), ...args], {
        env: { ...lab.env, FOREMAN_HOME: path.join(lab.root, name) },
        stdio: ["ignore", "pipe", "inherit"],
      });
      workers.push({ child, exited: once(child, "exit") });
      await once(child.stdout, "data");
    }
  };
  lab.exec("git", { args: ["init", "-q", "--bare", "exchange.git"] });
  try {
    return await measure({ flags: ["--temporal", temporal.address, "--exchange", "exchange.git"], growTo });
  } finally {
    for (const { child } of workers) child.kill("SIGTERM");
    await Promise.all(workers.map(({ exited }) => exited));
    await temporal.stop();
  }
}

export const remoteWorkers: Benchmark = (lab) =>
  withFleet(lab, async ({ flags, growTo }) => {
    const repo = repoOf(lab, 100);
    const timeWith = async (workers: number): Promise<number> => {
      await growTo(workers);
      return timeRun(lab, repo, { cards: 12, workers, before: "sleep 10", flags });
    };
    const one = await timeWith(1);
    const two = await timeWith(2);
    const four = await timeWith(4);
    return [
      ratio("12 cards of 10 seconds, 2 remote workers against 1", one, two, undefined, "times as fast"),
      ratio("The same, 4 against 1", one, four, { least: 3 }, "times as fast"),
    ];
  });

export const takeover: Benchmark = (lab) =>
  withFleet(lab, async ({ flags, growTo }) => {
    await growTo(2);
    const killed = path.join(lab.root, "killed");
    const taken = path.join(lab.root, "taken");
    // The first agent kills its own worker, the first ancestor that is Node, which no sandbox would let it.
    const before = `if [ $FOREMAN_ATTEMPT = 1 ]; then
      pid=$$; until [ "$(readlink /proc/$pid/exe)" = ${process.execPath} ]; do pid=$(ps -o ppid= -p $pid | tr -d ' '); done
      date +%s%3N > ${killed}; kill -KILL $pid; exit
    fi; date +%s%3N > ${taken}`;
    const load = { cards: 1, before, flags: [...flags, "--max-attempts", "1", "--no-sandbox"] };
    const { run } = lab.foreman<{ run: Run }>(runArgs(lab, repoOf(lab, 100), load));
    const [from = 0, to = 0] = await Promise.all([killed, taken].map((file) => readFile(file, "utf8").then(Number)));
    const detail = run.cards.flatMap(({ attempts }) => attempts.map(({ worker, outcome }) => `${worker}: ${outcome}`));
    const name = "From a worker's death until another's agent has its card";
    return [{ name, value: (to - from) / 1000, unit: "s", target: { most: 30 }, detail: detail.join(", ") }];
  });
