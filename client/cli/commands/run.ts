import { writeFileSync } from "node:fs";
import path from "node:path";
import type { Command } from "commander";
import type { ParamsIn, Result } from "../../../shared/protocol/methods.ts";
import { plain } from "../../../shared/util/text.ts";
import { toneOfDiffLine } from "../../../shared/view/describe.ts";
import { downloadHosted, hostedDaemon } from "../../rpc/hosted.ts";
import type { Invocation } from "../invocation.ts";
import { paint, paragraphs, suggestion } from "../terminal.ts";
import { cardTable, commandTable, orderTable, pullRequestTable, runHeader, runList, runOutcome } from "../views/run.ts";
import { watchRun } from "../watch.ts";
import { addEstimate, estimateBeforeApproval } from "./estimate.ts";
import { addLogs } from "./logs.ts";
import { printPlan } from "./plan.ts";
import { addReport } from "./report.ts";
import { addChanges } from "./run-changes.ts";
import { addMerge } from "./run-merge.ts";
import { addOrders, onRun } from "./run-orders.ts";
import { addStart, START_EXAMPLES } from "./start.ts";
import { addAudit } from "./verify.ts";

export function addRun(program: Command, cli: Invocation): void {
  const run = program
    .command("run")
    .description("carry out a checklist, and look after runs")
    .addHelpText(
      "after",
      `\n<run> is an id, a unique prefix, or \`last\`. For the flags of a new run: foreman run start --help\n${START_EXAMPLES}`,
    );
  addStart(run, cli);
  addEstimate(run, cli);
  addResults(run, cli);
  addLogs(run, cli);
  addOrders(run, cli);
  addChanges(run, cli);
  addMerge(run, cli);
  addAudit(run, cli);
}

function addResults(run: Command, cli: Invocation): void {
  run
    .command("list")
    .description("list runs, newest first")
    .option("--all", "include archived runs")
    .action(async ({ all }: { all?: boolean }) => {
      const { runs } = await cli.call("run/list", { all });
      cli.print({ runs }, () => runList(runs));
    });
  onRun(run, "show", "show a run's cards and requirements").action(async (id: string) => {
    const shown = (await cli.call("run/read", { run: id })).run;
    const estimate = await estimateBeforeApproval(cli, shown);
    cli.print({ run: shown }, () =>
      paragraphs(
        runHeader(shown),
        commandTable(shown),
        shown.status !== "awaiting_approval" && cardTable(shown),
        orderTable(shown.orders ?? []),
        pullRequestTable(shown),
        runOutcome(shown),
        estimate,
      ),
    );
  });
  onRun(run, "wait", "follow a run until it ends or needs you").action(async (id: string) =>
    watchRun(cli, (await cli.call("run/read", { run: id })).run, false),
  );
  onRun(run, "plan", "print a run's plan, to edit it or use it again")
    .option("-o, --output <file>", "write it to a file")
    .action(async (id: string, { output }: { output?: string }) =>
      printPlan(cli, await cli.call("run/plan", { run: id }), output),
    );
  addReport(run, cli);
  onRun(run, "diff", "show what has landed: all of it, or for one card or requirement")
    .argument("[card-or-requirement]")
    .action((id: string, of: string | undefined) =>
      cli.show("run/diff", { run: id, of, caller: cli.caller }, ({ diff }) =>
        diff ? painted(diff) : "Nothing has changed yet.",
      ),
    );
  onRun(run, "pr", "push the branch, and open or update its pull request, through gh")
    .option("--remote <name>", "where to push (default: origin)")
    .option("--base <branch>", "what to merge into (default: the branch that the run started from)")
    .option("--draft", "open it as a draft, as one that is not complete always is")
    .option("--follow", "stay with it until it is merged or closed: mend red checks, answer reviews, rebase")
    .option("--no-follow", "only stop following it")
    .option("--merge", "follow it, and merge it once the checks are green and the required reviews are in")
    .action((id: string, flags: Pick<ParamsIn<"run/pr">, "remote" | "base" | "draft" | "follow" | "merge">) =>
      cli.show("run/pr", { run: id, caller: cli.caller, ...flags }, ({ pr }) => {
        if (flags.follow === false) return plain(`Foreman no longer follows ${pr.url}`);
        const following = `The daemon follows it until it is merged or closed, and ${flags.merge ? "merges it once it is green and approved" : "does not merge it"}.`;
        return paragraphs(
          plain(`${pr.created ? "Opened" : "Updated"} ${pr.url}\n${pr.warning ?? ""}`.trimEnd()),
          Boolean(flags.follow || flags.merge) &&
            `${following}\n${suggestion("See how it stands", `foreman run show ${pr.branch.replace("foreman/", "")}`)}`,
        );
      }),
    );
  onRun(run, "export", "write the files at the run's tip to a zip")
    .requiredOption("-o, --output <file>", "such as result.zip")
    .action(async (id: string, { output }: { output: string }) => {
      const result = await exportRun(cli, id, path.resolve(output));
      cli.print({ export: result }, () => plain(`Wrote ${result.commit.slice(0, 7)} to ${result.file}.`));
    });
}

function painted(diff: string): string {
  return diff.replace(/[^\n]+/g, (line) => {
    const tone = toneOfDiffLine(line);
    return tone ? paint(tone, line) : plain(line);
  });
}

async function exportRun(cli: Invocation, id: string, file: string): Promise<Result<"run/export">> {
  const hosted = hostedDaemon();
  if (!hosted) return cli.call("run/export", { run: id, file, caller: cli.caller });
  const { run } = await cli.call("run/read", { run: id });
  writeFileSync(file, await downloadHosted(hosted, run.id));
  return { file, commit: run.head_commit ?? "" };
}
