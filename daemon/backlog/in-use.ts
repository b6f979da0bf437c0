// The ledger names tasks and chunks by their ids.
import { ForemanError } from "../../shared/protocol/errors.ts";
import { isTerminal } from "../../shared/view/dispatch-view.ts";
import { isActive } from "../../shared/view/run-view.ts";
import type { Tx } from "../ledger/ledger.ts";
import type { TaskKey } from "../ledger/supervised-records.ts";

type Key = TaskKey & { chunk_id?: string };

function nameOf({ task_id, chunk_id }: Key): string {
  return chunk_id ? `${task_id}/${chunk_id}` : task_id;
}

/** Under a new id, its cost and proofs would be gone from view. */
export async function refuseIfOnRecord(tx: Tx, key: Key): Promise<void> {
  const records = {
    "linked sessions": await tx.links.of(key),
    dispatches: await tx.dispatches.list({ of: key }),
    runs: await tx.chunks.inRuns(key),
    proofs: await tx.chunks.proofs(key),
  };
  const kinds = Object.entries(records).flatMap(([kind, all]) => (all.length > 0 ? kind : []));
  if (kinds.length > 0)
    throw new ForemanError(
      "invalid_state",
      `${nameOf(key)} has ${kinds.join(" and ")} under this id, so only its title can change.`,
    );
}

export async function refuseIfInWork(tx: Tx, key: Key): Promise<void> {
  const dispatch = (await tx.dispatches.list({ of: key })).find((one) => !isTerminal(one));
  if (dispatch)
    throw new ForemanError(
      "invalid_state",
      `${nameOf(key)} has an open dispatch, ${dispatch.short_id}. End that first.`,
    );
  for (const { run_id } of await tx.chunks.inRuns(key))
    if (isActive(await tx.runs.get(run_id)))
      throw new ForemanError("invalid_state", `The run ${run_id} is working on ${nameOf(key)}. Stop it first.`);
}
