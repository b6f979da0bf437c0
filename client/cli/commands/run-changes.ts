// The orders that change what a run is to do.

import type { Command } from "commander";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import { plain } from "../../../shared/util/text.ts";
import { effectOfLastOrder } from "../../../shared/view/orders.ts";
import { type Invocation, readDocument } from "../invocation.ts";
import { confirm } from "../terminal.ts";
import { orderTable } from "../views/run.ts";
import { onRun, reportOrder } from "./run-orders.ts";

interface WordingFlags {
  verify?: string;
  check?: string;
  reason?: string;
}

function withWording(command: Command): Command {
  return command
    .option("--verify <command>", "its gate, which must fail before the work")
    .option("--check <command>", "or a gate that may pass already")
    .option("--reason <text>", "why, for the report");
}

export function addChanges(run: Command, cli: Invocation): void {
  const report = (order: Parameters<typeof reportOrder>[1]): Promise<void> =>
    reportOrder(cli, order, (now) => `${effectOfLastOrder(now)}\n`);

  withWording(onRun(run, "add", "add a requirement").argument("[text]"))
    .option("--file <checklist>", "or add every item of this checklist")
    .action(async (id: string, text: string | undefined, { file, ...flags }: WordingFlags & { file?: string }) => {
      const checklist = file === undefined ? undefined : await readDocument(file, "checklist");
      return report(cli.call("run/add", { run: id, caller: cli.caller, text, checklist, ...flags }));
    });
  withWording(onRun(run, "edit", "reword a requirement, which must then be proven again"))
    .argument("<requirement>")
    .argument("<text>")
    .action((id: string, requirement: string, text: string, flags: WordingFlags) =>
      report(cli.call("run/edit", { run: id, caller: cli.caller, requirement, text, ...flags })),
    );
  onRun(run, "drop", "drop a requirement, or a redo; what has landed stays")
    .argument("<requirement>")
    .requiredOption("--reason <text>", "shown wherever the requirement is")
    .action((id: string, requirement: string, { reason }: { reason: string }) =>
      report(cli.call("run/drop", { run: id, caller: cli.caller, requirement, reason })),
    );
  onRun(run, "sync", "take in the edits made to the checklist file")
    .option("--file <checklist>", "where it is now (default: where it was)")
    .option("-y, --yes", "do not ask")
    .option("--dry-run", "only show them")
    .action((id: string, flags: SyncFlags) => sync(cli, id, flags));
  onRun(run, "note", "tell the executors and the verifier something; it outranks the plan")
    .argument("<text>")
    .option("--card <card>", "for this card alone")
    .option("--now", "restart the attempts under way, with their work kept, at no cost")
    .action((id: string, text: string, flags: { card?: string; now?: boolean }) =>
      report(cli.call("run/note", { run: id, caller: cli.caller, text, ...flags })),
    );
  onRun(run, "redo", "have a landed card's work changed; its tests must still pass")
    .argument("<card>")
    .requiredOption("--note <text>", "what to change")
    .action((id: string, card: string, { note }: { note: string }) =>
      report(cli.call("run/redo", { run: id, caller: cli.caller, card, note })),
    );
  onRun(run, "rebase", "replay the run's commits on a new base, and prove them again")
    .option("--onto <rev>", "default: the branch that the run started from")
    .action((id: string, { onto }: { onto?: string }) =>
      reportOrder(cli, cli.call("run/rebase", { run: id, caller: cli.caller, onto }), ({ rebase }) =>
        rebase
          ? `The branch stays as it is until all of it is proven on ${rebase.onto}.\n`
          : "It stands there already. ",
      ),
    );
}

interface SyncFlags {
  file?: string;
  yes?: boolean;
  dryRun?: boolean;
}

async function sync(cli: Invocation, id: string, { file, yes, dryRun }: SyncFlags): Promise<void> {
  const checklist = file === undefined ? undefined : await readDocument(file, "checklist");
  const request = { run: id, caller: cli.caller, checklist };
  const preview = await cli.call("run/sync", { ...request, dry_run: true });
  const { changes, warnings } = preview;
  for (const warning of warnings) cli.warn(warning);
  const listed = changes.length > 0 ? orderTable(changes, false) : "The checklist has nothing new.";
  if (dryRun) return cli.print(preview, () => listed);
  const asks = !yes && changes.length > 0;
  if (asks && (cli.json || !(await confirm(listed))))
    throw new ForemanError("confirmation_required", `${plain(listed)}\nNothing was changed. Pass --yes to go ahead.`, {
      changes,
    });
  await reportOrder(cli, cli.call("run/sync", request), asks ? "" : `${listed}\n`);
}
