import path from "node:path";
import type { Command } from "commander";
import type { ParamsIn } from "../../../shared/protocol/methods.ts";
import { localTimeZone } from "../../../shared/util/days.ts";
import { isImporting } from "../../../shared/view/board-view.ts";
import { describeImport, describeImportProgress } from "../../../shared/view/describe.ts";
import type { Invocation } from "../invocation.ts";
import { IS_LIVE, paint, paragraphs } from "../terminal.ts";
import { costTable, sessionPage, sessionTable } from "../views/sessions.ts";

type ListFlags = Omit<ParamsIn<"session/list">, "caller">;

const TEXT_LIMIT = 50;
const SINCE = ["--since <age>", "only those that started within this time, such as 7d"] as const;
const FULL = ["--full", "with the conversation and the tool calls"] as const;
const NONE = "No sessions. `foreman install` captures new ones, and `foreman session import` past ones.";

export function addSession(program: Command, cli: Invocation): void {
  const sessions = program.command("session").description("captured Claude Code and Codex sessions, and their cost");
  const filtered = (command: Command): Command =>
    command
      .option(...SINCE)
      .option("--project <path>", "only those in this repo")
      .option("--source <tool>", "claude-code or codex")
      .option("--unattached", "only those with no link to a chunk")
      .option("--limit <n>", `at most this many (default: ${TEXT_LIMIT}, or all with --json)`, Number);

  filtered(sessions.command("list").description("list sessions, newest first")).action((flags: ListFlags) =>
    list(cli, flags),
  );
  filtered(
    sessions
      .command("search")
      .description("find words in prompts, summaries, ids, folders and models")
      .argument("<text>"),
  ).action((text: string, flags: ListFlags) => list(cli, { ...flags, text }));
  sessions
    .command("show")
    .description("show a session")
    .argument("<session>", "an id or a unique prefix")
    .option(...FULL)
    .action((id: string, { full }: { full?: boolean }) =>
      cli.show("session/read", { session: id, full }, ({ session }) => sessionPage(session)),
    );
  sessions
    .command("last")
    .description("show the session that started last")
    .option(...FULL)
    .action(({ full }: { full?: boolean }) =>
      cli.show("session/last", { full }, ({ session }) => (session ? sessionPage(session) : NONE)),
    );
  sessions
    .command("cost")
    .description("add up what sessions cost, at list prices")
    .option(...SINCE)
    .option("--by <group>", "source, project, task, chunk, model or day", "source")
    .option("--days <n>", "only the requests of the last n days, today included", Number)
    .option("--timezone <zone>", "in which days are counted: local, or a name such as Europe/Oslo", "UTC")
    .action((flags: ParamsIn<"session/cost">) => {
      const timezone = flags.timezone === "local" ? localTimeZone() : flags.timezone;
      const none = flags.since || flags.days ? "No sessions in this time." : NONE;
      return cli.show("session/cost", { ...flags, timezone }, ({ cost }) =>
        cost.groups.length > 0 ? costTable(cost) : none,
      );
    });
  sessions
    .command("import")
    .description("read past transcripts of both tools; it may be repeated")
    .option(...SINCE)
    .action(async ({ since }: { since?: string }) => {
      const clearProgress = IS_LIVE && !cli.json ? await showImportProgress(cli) : undefined;
      const result = await cli.call("session/import", { caller: cli.caller, since }).finally(clearProgress);
      for (const warning of result.warnings) cli.warn(warning);
      cli.print(result, () => describeImport(result.imported));
    });
}

/** Gives a way to take it off the screen. */
async function showImportProgress(cli: Invocation): Promise<() => void> {
  const { default: live } = await import("log-update");
  let isShown = true;
  (await cli.client()).on("board", ({ change }) => {
    if (isShown && change.type === "import" && isImporting(change.progress))
      live(describeImportProgress(change.progress));
  });
  await cli.call("board/subscribe", { caller: cli.caller, subscription: "board" });
  return () => {
    isShown = false;
    live.clear();
    live.done();
  };
}

async function list(cli: Invocation, flags: ListFlags): Promise<void> {
  const isCut = flags.limit === undefined && !cli.json;
  const { sessions } = await cli.call("session/list", {
    ...flags,
    caller: cli.caller,
    project: flags.project && path.resolve(flags.project),
    limit: isCut ? TEXT_LIMIT + 1 : flags.limit,
  });
  cli.print({ sessions }, () => {
    if (sessions.length === 0) return Object.keys(flags).length > 0 ? "No session matches." : NONE;
    const more =
      isCut &&
      sessions.length > TEXT_LIMIT &&
      paint("quiet", `These are the newest ${TEXT_LIMIT}. See more with --limit.`);
    return paragraphs(sessionTable(isCut ? sessions.slice(0, TEXT_LIMIT) : sessions), more);
  });
}
