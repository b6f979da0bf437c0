import { existsSync, readFileSync } from "node:fs";
import type { Command } from "commander";
import { parseCount } from "../../../shared/util/numbers.ts";
import { plain } from "../../../shared/util/text.ts";
import { type Connection, findDaemon, reachDaemon, stopDaemon } from "../../rpc/daemon.ts";
import { hostedDaemon, refuseIfHosted } from "../../rpc/hosted.ts";
import type { Invocation } from "../invocation.ts";
import { addService } from "./service.ts";

export function addDaemon(program: Command, cli: Invocation): void {
  const { home } = cli;
  const report = (connection: Connection | null, otherwise = "The daemon is not running."): void => {
    connection?.client.close();
    const { pid = null, version = null } = connection?.daemon ?? {};
    const socket = hostedDaemon()?.url.href ?? home.socket;
    cli.print({ daemon: { running: connection !== null, pid, version, socket } }, () =>
      connection ? `The daemon is running: pid ${pid}, version ${version}, on ${socket}.` : otherwise,
    );
  };
  /** Says whether there was one to stop. */
  const stop = async (): Promise<boolean> => {
    const found = await findDaemon(home);
    if (found) await stopDaemon(found);
    return found !== null;
  };

  const daemon = program.command("daemon").description("look after foremand, which other commands start by themselves");
  daemon.hook("preSubcommand", (_, command) => void (command.name() === "status" || refuseIfHosted()));
  const add = (name: string, description: string, act: () => Promise<Connection | null>): Command =>
    daemon
      .command(name)
      .description(description)
      .action(async () => report(await act()));
  add("status", "say whether it is running; never starts it", () => findDaemon(home));
  add("start", "start it, if it is not running", () => reachDaemon(home));
  daemon
    .command("stop")
    .description("end it; the runs that this interrupts go on at the next start")
    .action(async () => report(null, (await stop()) ? "The daemon has stopped." : undefined));
  add("restart", "stop it, and start it again", () => stop().then(() => reachDaemon(home)));
  addService(daemon, cli, stop);

  daemon
    .command("logs")
    .description("print the end of its log, one JSON object a line")
    .option("-n, --lines <n>", "how many", "100")
    .action(({ lines }: { lines: string }) => {
      const count = parseCount("--lines", lines);
      const text = [`${home.log}.1`, home.log]
        .map((file) => (existsSync(file) ? readFileSync(file, "utf8") : ""))
        .join("");
      const last = text.split("\n").filter(Boolean).slice(-count);
      cli.print({ file: home.log, lines: last }, () => plain(last.join("\n")) || "The log is empty.");
    });
}
