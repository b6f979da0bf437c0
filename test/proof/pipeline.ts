// Puts a case's work through the proof in the test's own process, with real Git and real commands, and no run.

import path from "node:path";
import { pino } from "pino";
import { settingsFrom } from "../../daemon/config/settings.ts";
import { Repo } from "../../daemon/git/repo.ts";
import { WorkLog } from "../../daemon/host/work-log.ts";
import { verifyWith } from "../../daemon/proof/pipeline.ts";
import { standingFailures } from "../../daemon/proof/tree-check.ts";
import { redactor } from "../../daemon/secrets/mask.ts";
import { servicesAt } from "../../daemon/wiring.ts";
import { LocalWorker } from "../../daemon/workers/local/worker.ts";
import { foundCommands, projectOf } from "../../daemon/workspaces/project.ts";
import { filesAt } from "../../daemon/workspaces/tree-files.ts";
import type { Evidence, Grade, Reason } from "../../shared/protocol/run.ts";
import { homeAt } from "../../shared/util/paths.ts";
import type { World } from "../support/world.ts";
import type { Case } from "./cases/case.ts";
import { setupOf } from "./cases/staging.ts";

export interface Outcome {
  /** The first reason for a refusal. */
  reason: Reason | null;
  proof: Grade | null;
  evidence: Evidence | null;
  /** False where the gate was refused before anyone looked at the work. */
  wasAttempted: boolean;
}

/** A repository, the commit that a card starts from, and the card's work as a commit on top of it. */
export interface Change {
  repo: string;
  base: string;
  commit: string;
}

/** The steps are those of a run with one card: baseline, vet, prove, sweep, and the closing check. */
export async function throughPipeline(world: World, entry: Case, { repo, base, commit }: Change): Promise<Outcome> {
  const { gate, kind = "change", may_amend = [] } = entry;
  const folder = world.folder();
  const home = homeAt(path.join(folder, "home"), world.env);
  const { host, ledger } = servicesAt({ ...home, ledger: ":memory:" }, pino({ enabled: false }));
  const settings = await settingsFrom({ sweep: entry.sweep ?? undefined, setup: setupOf(entry) }, {}, repo);
  const commands = await foundCommands(await filesAt(new Repo(repo, world.env), base), settings);
  const project = projectOf({ repo_path: repo, settings, commands }, world.env);
  const worker = new LocalWorker({ host, project, folder, holdout: null });
  const job = { signal: new AbortController().signal, log: new WorkLog(path.join(folder, "log"), redactor({})) };
  try {
    await worker.baseline({ commit: base }, job);
    const badGate = await worker.vet({ base, gate }, job);
    if (badGate) return { reason: badGate, proof: null, evidence: null, wasAttempted: false };

    const { passed, reasons, proof, evidence } = await verifyWith(
      {
        prove: (order) => worker.prove(order, job),
        sweep: (batch) => worker.sweep({ ...batch, completes: [] }, job),
      },
      { base, commit, gate, kind, may_amend, earlierGates: [], waivers: [] },
    );
    if (!passed) return { reason: reasons[0]!, proof, evidence, wasAttempted: true };

    const { witnesses } = evidence!;
    const gates = [{ card: "T1", gate, since: commit, witnesses, namesakes: [], isInBase: false }];
    const holdout = { requirements: null, dropped: [] };
    const order = { base, commit, namedAt: commit, gates, examinations: [], holdout, traces: false };
    const [failure] = standingFailures(await worker.checkTree(order, job));
    return { reason: failure?.finding ?? null, proof, evidence, wasAttempted: true };
  } finally {
    await worker.close(job.log);
    await ledger.close();
  }
}
