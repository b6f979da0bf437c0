import type { MeteredJob, RoleClient } from "../../agents/role-client.ts";
import type { Repo } from "../../git/repo.ts";
import type { WorkLog } from "../../host/work-log.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { AttemptRecord, CardRecord, Progress, RunRecord, Support } from "../../ledger/records.ts";
import type { Worker } from "../../workers/worker.ts";
import { fenced, type Lease } from "../scheduler/leases.ts";
import { attemptsOfWork } from "../state/handoff.ts";
import type { Ask } from "./ask.ts";

export interface AttemptParts {
  ledger: Ledger;
  repo: Repo;
  worker: Worker;
  roles: RoleClient;
  ask: Ask;
  /** Its spending is booked to the executor. */
  job: MeteredJob;
  /** For the second executor of a race. */
  rivalLog(): WorkLog;
  /** The folder in which the run keeps them. */
  pictures: string;
}

/** The attempt as a phase finds it. */
export interface Current {
  run: RunRecord;
  card: CardRecord;
  progress: Progress;
  builtOn: Support[];
  attempt: AttemptRecord;
  /** The attempts that its work goes on from. */
  earlier: AttemptRecord[];
  /** Those whose code was left behind by a clean start. */
  abandoned: AttemptRecord[];
}

export function currentOf(ledger: Ledger, lease: Lease): Promise<Current> {
  return fenced(ledger, lease, async (tx, { run_id, card_id, progress, built_on }) => {
    const card = await tx.cards.get(lease.card);
    const before = await tx.attempts.list(run_id, card_id);
    const attempt = before.pop() as AttemptRecord;
    const earlier = attemptsOfWork(card, before);
    const abandoned = before.filter((one) => !earlier.includes(one));
    return { run: await tx.runs.get(run_id), card, progress, builtOn: built_on, attempt, earlier, abandoned };
  });
}
