// How fast a run is when the agent, the suite and the verifier take time. All three only sleep, so cores count for little.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { Run } from "../../shared/protocol/run.ts";
import { type Benchmark, FOREMAN } from "./lab.ts";
import { repoOf, runArgs } from "./runs.ts";

const CARDS = 16;
const WORKERS = 8;
const AGENT_S = 12;
const SUITE_S = 6;
const VERIFIER_S = 3;
/** No worker ever pauses, and the last cards are then judged and swept once. */
const LEAST_S = (CARDS / WORKERS) * AGENT_S + VERIFIER_S + SUITE_S;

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

export const throughput: Benchmark = async (lab) => {
  const server = scriptedVerifier();
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const env = { ...lab.env, OPENAI_BASE_URL: url, OPENAI_API_KEY: "invented", FOREMAN_PLANNER_MODEL: "scripted" };
  const tally = lab.write("sweeps", "");
  const args = runArgs(lab, repoOf(lab, 100), {
    cards: CARDS,
    workers: WORKERS,
    before: `sleep ${AGENT_S}`,
    isJudged: true,
    sweep: `printf . >> ${tally}; sleep ${SUITE_S}; test -d src`,
    // The least has no time for an examiner, and the script has no answer for one.
    flags: ["--examiner", "off"],
  });
  const start = performance.now();
  // Not `lab.foreman`, which would block the verifier.
  const { stdout } = await promisify(execFile)(process.execPath, [FOREMAN, ...args, "--json"], { env, cwd: lab.root });
  const seconds = (performance.now() - start) / 1000;
  server.close();
  const { run } = JSON.parse(stdout) as { run: Run };
  if (run.cards.some(({ proof, attempts }) => proof !== "proven" || !attempts.at(-1)?.verdict))
    throw new Error(`${run.id} is not proven and judged.`);
  return [
    {
      name: `${CARDS} cards on ${WORKERS} workers, with a slow suite and a scripted verifier`,
      value: seconds / LEAST_S,
      unit: "times the least",
      target: { most: 1.6 },
      detail: `${seconds.toFixed(0)} s / ${LEAST_S} s, ${readFileSync(tally).length} sweeps`,
    },
  ];
};
