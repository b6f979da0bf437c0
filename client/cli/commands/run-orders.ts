// The orders that start, stop and unblock a run's work.

import type { Command } from "commander";
import type { Run } from "../../../shared/protocol/run.ts";
import { plain } from "../../../shared/util/text.ts";
import { type Invocation, readDocument } from "../invocation.ts";
import { longCall } from "../long-call.ts";
import { stepLines } from "../views/run.ts";

/** A subcommand that acts on one run. */
export function onRun(parent: Command, name: string, description: string): Command {
  return parent.command(name).description(description).argument("<run>");
}

/** Says what an order did, how the run stands, and what to do next. */
export async function reportOrder(
  cli: Invocation,
  order: Promise<{ run: Run }>,
  done: string | ((run: Run) => string) = "",
): Promise<void> {
  const result = await order;
  const { id, status, archived } = result.run;
  const steps = archived ? [] : stepLines(result.run);
  const lead = plain(typeof done === "string" ? done : done(result.run));
  cli.print(result, () =>
    [`${lead}${id} is ${archived ? "archived. Its branch stays" : status.replace("_", " ")}.`, ...steps].join("\n"),
  );
}

export function addOrders(run: Command, cli: Invocation): void {
  const report = reportOrder.bind(null, cli);
  const onCard = (name: string, description: string): Command => onRun(run, name, description).argument("<card>");

  onRun(run, "stop", "stop once the attempts under way have finished").action((id: string) =>
    report(cli.call("run/stop", { run: id })),
  );
  onRun(run, "cancel", "end the attempts under way now; their work is kept").action((id: string) =>
    report(cli.call("run/cancel", { run: id })),
  );
  onRun(run, "archive", "hide a run from the list").action((id: string) =>
    report(cli.call("run/archive", { run: id })),
  );
  onRun(run, "approve", "approve the plan of a run started with --review-plan")
    .option("--plan <file>", "use this plan instead")
    .action(async (id: string, flags: { plan?: string }) => {
      const plan = flags.plan ? await readDocument(flags.plan, "plan") : undefined;
      return report(cli.call("run/approve", { run: id, caller: cli.caller, plan }), "Approved. ");
    });
  onCard("answer", "answer a card's question")
    .argument("<text>")
    .action((id: string, card: string, answer: string) =>
      report(cli.call("run/answer", { run: id, card, answer, caller: cli.caller }), "Answered. "),
    );
  onCard("retry", "give a card fresh attempts; one under way is ended, and its work kept")
    .option("--note <text>", "tell the executor something")
    .option("--gate <command>", "replace the card's gate")
    .option("--may-amend <glob...>", "let it change these existing tests too")
    .option("--model, --executor-model <model>", "the executor's model for this card")
    .action(
      (
        id: string,
        card: string,
        {
          mayAmend: may_amend,
          executorModel: model,
          ...flags
        }: { note?: string; gate?: string; mayAmend?: string[]; executorModel?: string },
      ) =>
        report(
          cli.call("run/retry", { run: id, card, ...flags, may_amend, model, caller: cli.caller }),
          "It has fresh attempts. ",
        ),
    );
  onCard("accept", "overrule what a card was refused for, and land its last work")
    .requiredOption("--reason <text>", "recorded in the commit and the report")
    .action((id: string, card: string, { reason }: { reason: string }) =>
      report(longCall(cli, "run/accept", { run: id, card, reason, caller: cli.caller }), "Accepted. "),
    );
}
