import type { Command } from "commander";
import { EXIT_INCOMPLETE } from "../../../shared/protocol/errors.ts";
import type { Result } from "../../../shared/protocol/methods.ts";
import { plain, shellWord } from "../../../shared/util/text.ts";
import { describeMerge, describeTidying } from "../../../shared/view/orders.ts";
import type { Invocation } from "../invocation.ts";
import { longCall } from "../long-call.ts";
import { confirm, paint, paragraphs, suggestion } from "../terminal.ts";
import { onRun } from "./run-orders.ts";

interface Tidying {
  clear?: boolean;
  tick?: boolean;
}

export function addMerge(run: Command, cli: Invocation): void {
  onRun(run, "merge", "merge into the checked-out branch, once the merged tree has passed the gates and the sweep")
    .option("--clear", "then remove the run's branch and its private refs")
    .option("--tick", "then tick what has a grade in the checklist")
    .action(async (id: string, flags: Tidying) => {
      const result = await longCall(cli, "run/merge", { run: id, caller: cli.caller, ...flags });
      const { merge, run } = result;
      const rebase = suggestion(
        "Have the executor mend it",
        `foreman run rebase ${run.id} --onto ${shellWord(merge.into)}`,
      );
      cli.print(result, () =>
        paragraphs(paint(merge.merged ? "good" : "bad", describeMerge(run, merge)), !merge.merged && rebase),
      );
      if (!merge.merged) process.exitCode = EXIT_INCOMPLETE;
      else if (!cli.json && !flags.clear && !flags.tick) await offerTidying(cli, result);
    });
}

async function offerTidying(cli: Invocation, { run, merge: { into } }: Result<"run/merge">): Promise<void> {
  const isComplete = run.status === "complete";
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    const purpose = `To tick the checklist${isComplete ? " and remove the run's branch and refs" : ""}`;
    return cli.print({}, () =>
      suggestion(purpose, `foreman run merge ${run.id} --tick${isComplete ? " --clear" : ""}`),
    );
  }
  const tick = await confirm(`What is done can be ticked in ${run.checklist_file ?? "the task"}.`);
  const clear = isComplete && (await confirm(`${run.branch} and the run's private refs can be removed.`));
  if (tick || clear)
    await cli.show("run/merge", { run: run.id, caller: cli.caller, into, tick, clear }, ({ merge }) =>
      plain(describeTidying(merge)),
    );
}
