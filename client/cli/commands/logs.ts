import type { Command } from "commander";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { RunEvent } from "../../../shared/protocol/events.ts";
import type { LogPage } from "../../../shared/protocol/methods/params.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { parseCount } from "../../../shared/util/numbers.ts";
import { plain } from "../../../shared/util/text.ts";
import { followRun } from "../../rpc/follow.ts";
import type { Invocation } from "../invocation.ts";
import { paint } from "../terminal.ts";
import { eventLine } from "../views/event-line.ts";
import { LogFilter } from "../views/log-filter.ts";

export function addLogs(run: Command, cli: Invocation): void {
  run
    .command("logs")
    .description("show a run's events, or all that happened to one card")
    .argument("<run>")
    .argument("[card]")
    .option("-f, --follow", "go on until it ends; with --json, one object a line")
    .option("--attempt <n>", "of a card's log, only this attempt")
    .option("--step <name>", "of a card's log, only the steps with this in their name, such as gate, sweep or verifier")
    .action(
      (
        id: string,
        card: string | undefined,
        { follow = false, attempt, step }: { follow?: boolean; attempt?: string; step?: string },
      ) => {
        if (attempt === undefined && step === undefined)
          return card ? cardLog(cli, id, card, follow) : runLog(cli, id, follow);
        if (!card)
          throw new ForemanError("invalid_input", `--attempt and --step need a card: foreman run logs ${id} CARD`);
        const number = attempt === undefined ? undefined : parseCount("--attempt", attempt);
        return cardLog(cli, id, card, follow, new LogFilter({ attempt: number, step }));
      },
    );
}

async function runLog(cli: Invocation, id: string, follow: boolean): Promise<void> {
  const events: RunEvent[] = [];
  const onEvent = (run: Run, event: RunEvent): void => {
    if (cli.json && !follow) events.push(event);
    else {
      const time = `${new Date(event.ts).toTimeString().slice(0, 8)}  `;
      const line = eventLine(run, event, time.length);
      cli.print({ event }, () => (line ? paint("quiet", time) + line : ""));
    }
  };
  cli.adopt(
    (await followRun(cli.home, await cli.client(), id, { replay: true, until: () => !follow, onEvent })).client,
  );
  if (!follow) cli.print({ events }, () => "");
}

async function cardLog(cli: Invocation, id: string, card: string, follow: boolean, filter?: LogFilter): Promise<void> {
  const run = (await cli.call("run/read", { run: id })).run.id;
  let offset = 0;
  let whole = "";
  let isEmpty = true;
  const take = (page: LogPage): void => {
    offset = page.offset;
    const text = filter ? filter.take(page.text) : page.text;
    isEmpty &&= !text;
    if (!cli.json) process.stdout.write(plain(text));
    else if (follow && text) cli.print({ log: text }, () => "");
    else whole += text;
  };
  if (follow) {
    const { client } = await followRun(cli.home, await cli.client(), run, {
      until: ({ cards }) =>
        cards.some((known) => known.id.toLowerCase() === card.toLowerCase() && known.status === "done"),
      async onConnect(connected) {
        connected.on("log", take);
        await connected.call("log/subscribe", { subscription: "log", run, card, offset });
      },
    });
    client.on("log", () => {});
    cli.adopt(client);
  }
  await readToEnd(() => cli.call("log/read", { run, card, offset }), take);
  if (!follow) cli.print({ log: whole }, () => (isEmpty ? whyEmpty(offset > 0 ? filter : undefined) : ""));
}

function whyEmpty(filter: LogFilter | undefined): string {
  if (!filter) return "Nothing has been done on this card yet.";
  if (filter.steps.size === 0) return "The card has had no such attempt.";
  return plain(`There is no such step. There are: ${[...filter.steps].join("; ")}.`);
}

/** `take` moves the offset from which `next` reads. */
export async function readToEnd(next: () => Promise<LogPage>, take: (page: LogPage) => void): Promise<void> {
  for (let page = await next(); page.text; page = await next()) take(page);
}
