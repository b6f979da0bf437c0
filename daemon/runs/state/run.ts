import type { RunStatus } from "../../../shared/protocol/run.ts";
import { isActive } from "../../../shared/view/run-view.ts";
import type { RunRecord } from "../../ledger/records.ts";

const WORKING = ["planning", "running", "waiting"] as const;
const AT_REST = ["awaiting_approval", "stopped", "blocked", "failed"] as const;

/** Every way in which a run's status can change. `work` is whichever status `workingStatus` gives. */
export const TRANSITIONS = {
  plan: { from: ["planning"], to: "work" },
  failPlanning: { from: ["planning"], to: "failed" },
  approve: { from: ["awaiting_approval"], to: "work" },
  wait: { from: ["planning", "running"], to: "waiting" },
  wake: { from: ["waiting"], to: "work" },
  beginStop: { from: [...WORKING, "stopping"], to: "stopping" },
  stop: { from: ["stopping", "awaiting_approval"], to: "stopped" },
  cancel: { from: ["stopping", ...AT_REST], to: "canceled" },
  complete: { from: ["running"], to: "complete" },
  block: { from: ["running"], to: "blocked" },
  resume: { from: [...WORKING, "stopping", ...AT_REST, "canceled"], to: "work" },
  reopen: { from: ["complete"], to: "work" },
} as const satisfies Record<string, { from: readonly RunStatus[]; to: RunStatus | "work" }>;

export type RunMove = keyof typeof TRANSITIONS;

/** What may come with a move. A run keeps no reason and no wake-up time from its last status. */
export type RunChange = Partial<Omit<RunRecord, "status" | "ended_at">>;

export function canMoveRun({ status }: RunRecord, name: RunMove): boolean {
  return (TRANSITIONS[name].from as readonly RunStatus[]).includes(status);
}

export function runAfter(
  run: RunRecord,
  name: RunMove,
  change: RunChange,
  { now, isPlanned }: { now: string; isPlanned: boolean },
): RunChange & Pick<RunRecord, "status" | "ended_at"> {
  if (!canMoveRun(run, name)) throw new Error(`${run.id} is ${run.status}, and cannot ${name}.`);
  const { to } = TRANSITIONS[name];
  const status = to === "work" ? workingStatus({ ...run, ...change }, isPlanned) : to;
  const hasEnded = !isActive({ status }) && status !== "awaiting_approval";
  const waits = name === "resume" && { waits: 0 };
  return {
    reason: null,
    wake_at: null,
    ...waits,
    ...change,
    status,
    ended_at: hasEnded ? (run.ended_at ?? now) : null,
  };
}

/** A plan that is to be reviewed must be whole first. */
function workingStatus({ commands, settings }: RunRecord, isPlanned: boolean): RunStatus {
  if (commands === null) return "planning";
  if (!settings.review_plan) return "running";
  return isPlanned ? "awaiting_approval" : "planning";
}
