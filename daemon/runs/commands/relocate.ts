// A run follows its repository when that is moved or renamed.

import { existsSync } from "node:fs";
import path from "node:path";
import type { Caller } from "../../../shared/protocol/methods/params.ts";
import { nullIfNoRepo, openCheckout } from "../../git/checkout.ts";
import { isInside } from "../../host/files.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { RunRecord } from "../../ledger/records.ts";

/** If the run's repository is gone from its place, and the caller's holds the run's tip, the run is there from now on. */
export async function relocated(ledger: Ledger, run: RunRecord, caller: Caller): Promise<RunRecord> {
  const from = run.repo_path;
  if (run.settings.computer_mode || existsSync(path.join(from, ".git"))) return run;
  const here = await openCheckout(caller.cwd, caller.env).catch(nullIfNoRepo);
  if (!here || !(await here.resolve(run.head_commit))) return run;
  const to = here.root;
  const moved = (file: string): string => (isInside(from, file) ? path.join(to, path.relative(from, file)) : file);
  return ledger.transact(async (tx) => {
    const { settings, checklist_file } = await tx.runs.get(run.id);
    await tx.chunks.moveRepository(run.id, from, to);
    await tx.emit(run.id, {
      type: "notice",
      card_id: null,
      message: `Its repository has moved from ${from} to ${to}.`,
    });
    return tx.runs.update(run.id, {
      repo_path: to,
      checklist_file: checklist_file && moved(checklist_file),
      settings: { ...settings, holdout: settings.holdout && moved(settings.holdout) },
    });
  });
}
