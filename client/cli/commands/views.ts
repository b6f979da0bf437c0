import type { Command } from "commander";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Caller } from "../../../shared/protocol/methods/params.ts";
import type { Result } from "../../../shared/protocol/methods.ts";
import type { Home } from "../../../shared/util/paths.ts";
import { isDisconnection } from "../../rpc/daemon.ts";
import { reconnect } from "../../rpc/follow.ts";
import { loadBundle } from "../bundle.ts";
import type { Invocation } from "../invocation.ts";
import { IS_LIVE, paint } from "../terminal.ts";

interface UiFlags {
  host?: string;
  port?: string;
  browser: boolean;
}

export function addViews(program: Command, cli: Invocation): void {
  program
    .command("tui")
    .description("watch and steer everything, in this terminal")
    .action(() => showTui(cli));
  program
    .command("ui")
    .description("the same in a browser; it serves until it is ended")
    .option("--host <host>", "default: 127.0.0.1")
    .option("--port <port>", "default: 8787, or a free one if that is taken")
    .option("--no-browser", "only print the address")
    .action((flags: UiFlags) => serveConsole(cli, flags));
}

async function showTui(cli: Invocation): Promise<void> {
  if (!IS_LIVE || !process.stdin.isTTY || cli.json)
    throw new ForemanError("invalid_input", "The TUI needs a terminal. In a script, use `foreman run list --json`.");
  const { home, caller } = cli;
  // A daemon that cannot start says why here, and not behind a screen.
  await cli.client();
  // Ink reads these as it loads. Its colours do not know NO_COLOR, and under CI it draws only the last frame.
  if (process.env.NO_COLOR) process.env.FORCE_COLOR = "0";
  process.env.CI = "false";
  process.env.CONTINUOUS_INTEGRATION = "false";
  const tui: { showWall(home: Home, caller: Caller): Promise<void> } = await loadBundle("tui.js");
  await tui.showWall(home, caller);
  // It may still be waiting for a daemon that was stopped.
  process.exit(0);
}

/** The daemon listens for as long as this connection lasts, so after a restart it is asked again. */
async function serveConsole(cli: Invocation, { host, port, browser }: UiFlags): Promise<never> {
  const { caller } = cli;
  const { ui } = await cli.call("ui/open", {
    caller,
    host,
    port: port === undefined ? undefined : /^\d+$/.test(port) ? Number(port) : -1,
  });
  let shown = "";
  // A restart makes a new token if the old one was removed.
  const showIfNew = ({ ui }: Result<"ui/open">): void => {
    if (ui.url === shown) return;
    shown = ui.url;
    if (IS_LIVE)
      cli.print({ ui }, () => `The console is at ${paint("command", ui.url)}\nCtrl-C closes it. Runs go on.`);
    else console.log(JSON.stringify({ schema_version: 1, ui }));
  };
  showIfNew({ ui });
  if (browser) await openBrowser(ui);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(0));
  for (;;) {
    cli.adopt(await reconnect(cli.home, await (await cli.client()).closed));
    await cli
      .call("ui/open", { caller, host: ui.host, port: ui.port })
      .then(showIfNew, (error: unknown) => isDisconnection(error) || Promise.reject(error));
  }
}

/** Through a private file, as any user of the machine can read a command's arguments, and the address holds the token. */
async function openBrowser({ launcher }: Result<"ui/open">["ui"]): Promise<void> {
  const { spawn } = await import("node:child_process");
  const opener = process.env.BROWSER || (process.platform === "darwin" ? "open" : "xdg-open");
  spawn(opener, [launcher], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
