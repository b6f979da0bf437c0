// One piece of work, put before gates that count by exit code, and before Foreman's proof.

import path from "node:path";
import { detectSweep } from "../../daemon/ecosystems/detect.ts";
import { createCheckout } from "../../daemon/git/checkout.ts";
import type { Repo } from "../../daemon/git/repo.ts";
import { WorkLog } from "../../daemon/host/work-log.ts";
import { NO_GRANTS } from "../../daemon/sandbox/site.ts";
import { redactor } from "../../daemon/secrets/mask.ts";
import { SetupFailed } from "../../daemon/workspaces/setup-failed.ts";
import { filesAt } from "../../daemon/workspaces/tree-files.ts";
import { Workspaces } from "../../daemon/workspaces/workspaces.ts";
import type { Case } from "../../test/proof/cases/case.ts";
import { leaving, setupOf, writeFiles } from "../../test/proof/cases/staging.ts";
import { runToRest, type Venue } from "../venue.ts";

export interface Rulings {
  /** Whether the gate and then the sweep exit with 0. */
  exitsWell: boolean;
  lands: boolean;
  /** The grade, or the reason for the rejection. */
  because: string;
}

const LIMIT_MS = 120_000;

export async function judge(venue: Venue, entry: Case): Promise<Rulings> {
  const { gate, sweep, kind, may_amend, holdout } = entry;
  const at = (name: string): string => path.join(venue.services.host.home.root, name);
  const repo = await createCheckout(at("project"), venue.caller.env);
  writeFiles(repo.root, entry.project);
  const tree = await repo.git.chain([["add", "--all"], ["write-tree"]]);
  const base = await repo.commit(tree, null, "Start");
  await repo.git.run(["reset", "--quiet", base]);

  const card = { id: "T1", title: "The card", covers: ["R1"], acceptance_criteria: ["Its gate passes"] };
  const work = leaving(at("work"), entry.work);
  const run = await runToRest(venue, {
    checklist: { text: "- [ ] The requirement" },
    plan: { text: JSON.stringify({ cards: [{ ...card, test_strategy: gate, kind, may_amend }] }) },
    project_dir: repo.root,
    options: {
      backend: "command",
      gates_only: true,
      max_attempts: 1,
      agent_command: `${work}echo '{"outcome":"done"}' > "$FOREMAN_HANDOFF"`,
      sweep: sweep ?? undefined,
      setup: setupOf(entry),
      holdout: holdout && writeFiles(at("holdout"), holdout),
    },
  });
  const because = run.requirements[0]?.proof ?? (run.cards[0]?.blocked_reason ?? run.reason)?.code ?? run.status;
  return { exitsWell: await exitsWell(venue, repo, base, work, entry), lands: run.status === "complete", because };
}

/** As a careful CI would do it: a clean checkout of the work, set-up, the gate, and all of the project's tests. */
async function exitsWell(
  { services: { host }, caller, signal }: Venue,
  repo: Repo,
  base: string,
  work: string,
  entry: Case,
): Promise<boolean> {
  const log = new WorkLog(path.join(host.home.logs, "exit-codes.log"), redactor(caller.env));
  const common = { outputFile: log.file, limitMs: LIMIT_MS, signal };
  await host.children.run({ ...common, command: work, cwd: repo.root, env: caller.env });
  const tree = await repo.git.chain([["add", "--all"], ["write-tree"]]);
  const sweep = entry.sweep ?? (await detectSweep(await filesAt(repo, base)));
  const project = {
    repo,
    env: caller.env,
    setup: setupOf(entry) ?? null,
    sweep,
    checks: [],
    copy: [],
    testPaths: [],
    sandbox: "off" as const,
    grants: NO_GRANTS,
  };
  const workspaces = new Workspaces(host, { ...project, limitMs: LIMIT_MS }, "fresh");
  const command = `(${entry.gate}\n) && (${sweep || ":"}\n)`;
  try {
    const { code } = await workspaces.use({ head: base, tree }, { signal, log }, ({ folder, env }) =>
      host.children.run({ ...common, command, cwd: folder, env: { ...env, CI: "1" } }),
    );
    return code === 0;
  } catch (error) {
    if (error instanceof SetupFailed) return false;
    throw error;
  }
}
