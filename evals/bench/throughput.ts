// How fast a run is when the install, the agent, the verifier and the suite take time. All four only sleep, so cores count for little.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { Run } from "../../shared/protocol/run.ts";
import { type Figure, FOREMAN, type Lab } from "./lab.ts";
import { repoOf, runArgs } from "./runs.ts";

interface Shape {
  name: string;
  /** For each card, the numbers of those that it depends on. */
  parents: number[][];
  workers: number;
  seconds: Record<"install" | "agent" | "suite", number>;
  /** The cards whose first attempts fail the sweep. */
  faulty?: number[];
  /** What a sweep that fails gives beside its exit code. */
  names?: keyof typeof SWEEP_ENDINGS;
}

const SWEEP_ENDINGS = {
  test: "node --test",
  file: "test -d src && ! ls *.bad",
  nothing: "test -d src && ! ls *.bad >/dev/null",
};

const VERIFIER_S = 3;
const SLOW_PROJECT = { install: 6, agent: 10, suite: 20 };

function independent(length: number): number[][] {
  return Array.from({ length }, () => []);
}

const TWO_FAULTS = { parents: independent(12), workers: 4, seconds: SLOW_PROJECT, faulty: [3, 10] };

const NO_BAD_FILE = {
  "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
  "test/files.test.js": `require("node:test")("no file is bad", () =>
  require("node:assert").doesNotMatch(require("node:fs").readdirSync(".").join(), /\\.bad/));`,
};

export const SHAPES: Record<string, Shape> = {
  throughput: {
    name: "16 cards on 8 workers",
    parents: independent(16),
    workers: 8,
    seconds: { install: 0, agent: 12, suite: 6 },
  },
  layers: {
    name: "11 cards in 4 layers",
    parents: [[], [], [1], [1, 2], [2], [2], [3, 4], [4], [5, 6], [7, 8], [9]],
    workers: 4,
    seconds: SLOW_PROJECT,
  },
  chain: {
    name: "A chain of 10 cards",
    parents: Array.from({ length: 10 }, (_, index) => (index > 0 ? [index] : [])),
    workers: 3,
    seconds: SLOW_PROJECT,
  },
  wide: { name: "60 cards on 6 workers", parents: independent(60), workers: 6, seconds: SLOW_PROJECT },
  "failing-sweep": { ...TWO_FAULTS, name: "12 cards on 4 workers, of which 2 fail the sweep once", names: "nothing" },
  "failing-file": { ...TWO_FAULTS, name: "The same, where the sweep prints a file of the card", names: "file" },
  "failing-test": { ...TWO_FAULTS, name: "The same, where the sweep names the test", names: "test" },
};

/** One install; the longest chain or the busiest worker, with no pause; one sweep. A fault that only a sweep shows adds an attempt and a sweep. */
function leastSeconds({ parents, workers, seconds: { install, agent, suite }, faulty }: Shape): number {
  const depths: number[] = [];
  for (const own of parents) depths.push(1 + Math.max(0, ...own.map((number) => depths[number - 1] ?? 0)));
  const chain = Math.max(...depths) * (agent + VERIFIER_S);
  const busiest = Math.ceil(parents.length / workers) * agent + VERIFIER_S;
  return install + Math.max(chain, busiest) + suite + (faulty ? agent + VERIFIER_S + suite : 0);
}

/** It is satisfied with everything. */
function scriptedVerifier(): Server {
  return createServer(async (request, response) => {
    const { messages } = (await json(request)) as { messages: { content: string }[] };
    const ids = /^Score: (.*)\.$/m.exec(messages[1]?.content ?? "")?.[1]?.split(", ") ?? [];
    const content = JSON.stringify({ scores: ids.map((id) => ({ id, score: "satisfied" })) });
    await sleep(VERIFIER_S * 1000);
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] }));
  });
}

export async function timeShape(lab: Lab, shape: Shape): Promise<Figure[]> {
  const { parents, workers, faulty = [], names = "file" } = shape;
  const { install, agent, suite } = shape.seconds;
  const server = scriptedVerifier();
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const env = { ...lab.env, OPENAI_BASE_URL: url, OPENAI_API_KEY: "invented", FOREMAN_PLANNER_MODEL: "scripted" };
  const [sweeps, installs] = [lab.write("sweeps", ""), lab.write("installs", "")];
  const setup = `printf . >> ${installs}; sleep ${install}; mkdir node_modules; touch node_modules/package`;
  const faults = faulty.map((number) => `T${number}.1) touch T${number}.bad;; T${number}.*) rm T${number}.bad;;`);
  const args = runArgs(lab, repoOf(lab, 100, names === "test" ? NO_BAD_FILE : {}), {
    cards: parents.length,
    parents,
    workers,
    before: `sleep ${agent}; case $FOREMAN_CARD_ID.$FOREMAN_ATTEMPT in ${faults.join(" ")} esac`,
    isJudged: true,
    sweep: `printf . >> ${sweeps}; sleep ${suite}; ${SWEEP_ENDINGS[names]}`,
    // The script has no answer for an examiner.
    flags: ["--examiner", "off", ...(install > 0 ? ["--setup", setup] : [])],
  });
  const start = performance.now();
  // Not `lab.foreman`, which would block the verifier.
  const { stdout } = await promisify(execFile)(process.execPath, [FOREMAN, ...args, "--json"], { env, cwd: lab.root });
  const seconds = (performance.now() - start) / 1000;
  server.close();
  const { run } = JSON.parse(stdout) as { run: Run };
  if (run.cards.some(({ proof, attempts }) => proof !== "proven" || !attempts.at(-1)?.verdict))
    throw new Error(`${run.id} is not proven and judged.`);
  const least = leastSeconds(shape);
  const counts = `${readFileSync(sweeps).length} sweeps, ${readFileSync(installs).length} installs`;
  return [
    {
      name: shape.name,
      value: seconds / least,
      unit: "times the least",
      target: { most: 1.35 },
      detail: `${seconds.toFixed(0)} s / ${least} s, ${counts}`,
    },
  ];
}
