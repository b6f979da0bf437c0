import type { Caller } from "../../shared/protocol/methods/params.ts";
import type { Params } from "../../shared/protocol/methods.ts";
import type { Run } from "../../shared/protocol/run.ts";
import type { RunRecord } from "../ledger/records.ts";
import { runView } from "../ledger/views.ts";
import { accept } from "../runs/commands/accept.ts";
import { answer, retry } from "../runs/commands/card.ts";
import { sync } from "../runs/commands/checklist-file.ts";
import { merge } from "../runs/commands/merge.ts";
import { note, redo } from "../runs/commands/notes.ts";
import { takeTypedAnswers } from "../runs/commands/questions.ts";
import { rebase } from "../runs/commands/rebase.ts";
import { relocated } from "../runs/commands/relocate.ts";
import { add, drop, edit } from "../runs/commands/requirements.ts";
import { approve, archive, resume, stop } from "../runs/commands/run.ts";
import { startRun } from "../runs/commands/start.ts";
import type { Services } from "../runs/services.ts";
import type { Handlers, Session } from "./session.ts";

/** A command that is given in a run's repository finds the run there, even if the repository has moved. */
export async function find({ ledger }: Services, reference: string, caller?: Caller): Promise<RunRecord> {
  const run = await ledger.transact((tx) => tx.runs.find(reference));
  return caller ? relocated(ledger, run, caller) : run;
}

export function snapshot({ ledger }: Services, reference: string): Promise<{ run: Run; seq: number }> {
  return ledger.transact(async (tx) => {
    const run = await runView(tx, await tx.runs.find(reference));
    return { run, seq: await tx.events.lastSeq(run.id) };
  });
}

type Verb =
  | ("start" | "stop" | "cancel" | "resume" | "approve" | "archive" | "retry" | "answer" | "accept")
  | ("add" | "edit" | "drop" | "sync" | "note" | "redo" | "rebase" | "merge");

/** Each gives an order to a run, and answers with the run as it then is. */
export function orderHandlers(services: Services): Pick<Handlers, `run/${Verb}`> {
  const view = async (id: string): Promise<{ run: Run }> => ({ run: (await snapshot(services, id)).run });
  const order =
    <P extends { run: string; caller?: Caller }, More>(
      give: (services: Services, runId: string, params: P, signal: AbortSignal) => Promise<More>,
    ) =>
    async (params: P, { signal }: Session): Promise<More & { run: Run }> => {
      const { id } = await find(services, params.run, params.caller);
      return { ...(await give(services, id, params, signal)), ...(await view(id)) };
    };
  return {
    "run/start": async (params) => {
      const { id, left_out } = await startRun(services, params);
      return { ...(await view(id)), left_out };
    },
    "run/stop": order((_, id) => stop(services.ledger, id, false)),
    "run/cancel": order((_, id) => stop(services.ledger, id, true)),
    "run/resume": order(async (_, id, params: Params<"run/resume">) => {
      await resume(services, id, params);
      await takeTypedAnswers(services, id, params.caller);
    }),
    "run/approve": order(approve),
    "run/archive": order(archive),
    "run/retry": order(retry),
    "run/answer": order(answer),
    "run/accept": order(accept),
    "run/add": order(add),
    "run/edit": order(edit),
    "run/drop": order(drop),
    "run/sync": order(sync),
    "run/note": order(note),
    "run/redo": order(redo),
    "run/rebase": order(rebase),
    "run/merge": order(async (...args: Parameters<typeof merge>) => ({ merge: await merge(...args) })),
  };
}
