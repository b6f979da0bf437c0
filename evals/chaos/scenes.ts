// What the daemon is doing when it is killed, and what must hold afterwards.
import assert from "node:assert/strict";
import { chmodSync, existsSync, rmSync } from "node:fs";
import path from "node:path";
import type { Client } from "../../client/rpc/client.ts";
import { integrityOf } from "../../daemon/ledger/damage.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { RunEvent } from "../../shared/protocol/events.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { isActive, reduce } from "../../shared/view/run-view.ts";
import type { Lab } from "../bench/lab.ts";
import { runArgs } from "../bench/runs.ts";
import { writeSession } from "../bench/transcripts.ts";
import type { Havoc } from "./havoc.ts";

type Scene = (lab: Lab, havoc: Havoc, round: number) => Promise<void>;

function git(lab: Lab, cwd: string, ...args: string[]): string {
  return lab.exec("git", { args, cwd }).trim();
}

function checkRepo(lab: Lab, repo: string): void {
  git(lab, repo, "fsck", "--strict");
  assert.equal(git(lab, repo, "status", "--porcelain"), "", "The user's checkout was touched.");
  assert.equal(git(lab, repo, "worktree", "list").split("\n").length, 1, "A worktree was left behind.");
}

export function checkIntegrity(lab: Lab): void {
  assert.deepEqual(integrityOf(lab.home.ledger), []);
}

/** Waits until the run looks like this, or is no longer active. */
async function until(client: Client, id: string, holds: (run: Run) => boolean = () => false): Promise<Run> {
  let { run, seq } = await client.call("run/read", { run: id });
  const isThere = (): boolean => holds(run) || !isActive(run);
  if (isThere()) return run;
  const reached = new Promise<null>((resolve) =>
    client.on("event", ({ event }) => {
      if (!isThere()) run = reduce(run, event);
      if (isThere()) resolve(null);
    }),
  );
  await client.call("events/subscribe", { run: id, after_seq: seq });
  if (await Promise.race([reached, client.closed])) throw new ForemanError("daemon_unreachable", "It was killed.");
  return run;
}

/** Its gate passes, and its file fails the sweep. */
const BREAKER = "T3";
/** Slow once it has a card's work to test, so that cards gather into batches and kills fall inside them. */
const SWEEP = `ls T*.txt && sleep 0.6; test -d src -a ! -f ${BREAKER}.txt`;

/** With one attempt a card, a charge for an interruption would block it. Each agent leaves a process behind. */
const run: Scene = async (lab, havoc, round) => {
  const repo = lab.repo(`run-${round}`, { "src/start.txt": "" });
  const load = { cards: 6, workers: 3, before: "sleep 600 & sleep 0.2", sweep: SWEEP };
  const { id } = lab.foreman<{ run: Run }>([...runArgs(lab, repo, load), "--max-attempts", "1", "--detach"]).run;
  const isSweeping = ({ cards }: Run): boolean => cards.some(({ phase }) => phase === "sweeping");
  await havoc.during(600, 2, (client) => until(client, id, isSweeping));
  await havoc.after(600, (client) => until(client, id, isSweeping));
  const { status, reason, cards, branch } = await havoc.during(3000, 5, (client) => until(client, id));
  assert.deepEqual(
    cards.map(({ id, proof, blocked_reason, attempts }) => [
      id,
      proof ?? blocked_reason?.code,
      ...attempts.map(({ outcome }) => outcome).filter((outcome) => outcome !== "interrupted"),
    ]),
    cards.map(({ id }) => (id === BREAKER ? [id, "regression", "rejected"] : [id, "proven", "passed"])),
  );
  assert.equal(status, "blocked", JSON.stringify(reason));
  const landed = cards.filter(({ id }) => id !== BREAKER);
  assert.deepEqual(
    git(lab, repo, "rev-list", `HEAD..${branch}`).split("\n").sort(),
    landed.map(({ commit }) => commit).sort(),
  );
  assert.deepEqual(
    git(lab, repo, "diff", "--name-only", `HEAD..${branch}`).split("\n"),
    landed.map(({ id }) => `${id}.txt`),
  );
  const tips = lab
    .foreman<{ events: RunEvent[] }>(["run", "logs", id])
    .events.flatMap((event) => (event.type === "run_changed" ? (event.state.head_commit ?? []) : []));
  const published = git(lab, repo, "rev-list", "--walk-reflogs", `refs/heads/${branch}`).split("\n");
  const held = git(lab, repo, "rev-list", ...tips, ...published, "--", `${BREAKER}.txt`);
  assert.equal(held, "", "The tip has held the card that breaks the sweep.");
  checkRepo(lab, repo);
};

const transcripts: Scene = async (lab, havoc) => {
  const written = [3e6, 2e6, 1e6, ...Array<number>(20).fill(50_000)].map((bytes) => writeSession(lab, bytes));
  await havoc.during(700, 4, (client) => client.call("session/import", { caller: { cwd: lab.root, env: lab.env } }));
  await havoc.during(0, 0, async (client) => {
    const { sessions } = await client.call("session/list", { caller: { cwd: lab.root, env: lab.env } });
    for (const { id, outputTokens } of written) {
      const found = sessions.filter(({ source_session_id }) => source_session_id === id);
      assert.deepEqual(
        found.map(({ usage }) => usage?.output_tokens),
        [outputTokens],
      );
      const { prompts, tool_calls } = (await client.call("session/read", { session: found[0]?.id ?? "", full: true }))
        .session;
      const turns = outputTokens / 200;
      assert.deepEqual(
        [prompts?.length, tool_calls?.filter(({ result_json }) => result_json).length],
        [Math.ceil(turns / 10), turns],
      );
    }
  });
  for (const { file } of written) rmSync(file);
};

const AGENT = `#!/bin/sh
echo "{\\"session_id\\": \\"$FOREMAN_DISPATCH_RUN_ID\\"}"
sleep 0.3
echo done >> work.txt && git add -A && git -c user.name=Agent -c user.email=agent@example.test commit -qm Work
`;

const dispatch: Scene = async (lab, havoc, round) => {
  const times = { created_at: "2026-03-02T09:00:00Z", updated_at: "2026-03-02T09:00:00Z" };
  const clearance = {
    status: "ready",
    risk_level: "low",
    approval_required: "none",
    allowed_actions: [],
    blocked_actions: [],
  };
  const chunks = [{ id: "a", title: "A", spec: "Work.", stage: "implement", dispatch: clearance, ...times }];
  const repo = lab.repo(`shop-${round}`, {
    ".foreman/tasks/T.yaml": JSON.stringify({ schema_version: 1, id: "T", title: "T", ...times, chunks }),
  });
  git(lab, repo, "remote", "add", "origin", `git@example.test:acme/shop-${round}.git`);
  const agent = lab.write("agents/claude", AGENT);
  chmodSync(agent, 0o755);
  const caller = { cwd: repo, env: { ...lab.env, PATH: `${path.dirname(agent)}:${lab.env.PATH}` } };

  const started = await havoc.during(0, 0, (client) =>
    client.call("dispatch/start", { caller, ref: "T/a", tool: "claude-code" }),
  );
  const order = { caller, run: started.dispatch_run.id };
  await havoc.during(400, 1, (client) => client.call("dispatch/wait", order));
  await havoc.during(10, 1, (client) => client.call("dispatch/finish", { ...order, status: "succeeded" }));
  await havoc.during(300, 3, (client) => client.call("dispatch/merge", order));
  const { dispatch_run } = await havoc.during(300, 2, (client) => client.call("dispatch/cleanup", order));
  const once = ["agent_launched", "session_attached", "agent_exited", "succeeded", "merged", "cleaned_up"];
  assert.deepEqual(
    dispatch_run.events.map(({ type }) => type).filter((type) => once.includes(type)),
    once,
  );
  assert.deepEqual(
    [git(lab, repo, "show", "HEAD:work.txt"), git(lab, repo, "rev-list", "--count", "--all")],
    ["done", "2"],
  );
  assert.equal(existsSync(started.workspace.workspace_path), false);
  checkRepo(lab, repo);
};

export const SCENES: Record<string, Scene> = { runs: run, imports: transcripts, dispatches: dispatch };
