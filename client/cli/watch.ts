import { EXIT_INCOMPLETE } from "../../shared/protocol/errors.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { isActive } from "../../shared/view/run-view.ts";
import { followRun } from "../rpc/follow.ts";
import { hostedDaemon } from "../rpc/hosted.ts";
import { estimateBeforeApproval } from "./commands/estimate.ts";
import type { Invocation } from "./invocation.ts";
import { followRunning } from "./long-call.ts";
import { IS_LIVE, paint, paragraphs } from "./terminal.ts";
import { eventLine } from "./views/event-line.ts";
import { openProgress } from "./views/progress.ts";
import { openingCommands, runHeader, runOutcome } from "./views/run.ts";

const EXIT_INTERRUPTED = 130;

/** Follows a run until it ends or needs a person, prints it, and sets the exit status. Ctrl-C only stops following. */
export async function watchRun(cli: Invocation, start: Run, replay: boolean, moreJson: object = {}): Promise<void> {
  const progress = await openProgress(cli.json);
  process.once("SIGINT", () => {
    progress.end();
    console.error(
      `\nThe run goes on.\n  Follow it:  foreman run wait ${start.id}\n  Stop it:    foreman run stop ${start.id}`,
    );
    process.exit(EXIT_INTERRUPTED);
  });
  progress.say(`${runHeader(start)}\n`);
  let isOpening = replay;
  const showCommands = (current: Run): void => {
    const commands = isOpening ? openingCommands(current) : null;
    if (commands) progress.say(`${commands}\n`);
    isOpening &&= !commands;
  };
  showCommands(start);
  progress.show(start);
  const { run, client } = await followRun(cli.home, await cli.client(), start.id, {
    replay,
    onConnect: (connected) => followRunning(connected, progress, start.id),
    onEvent(current, event) {
      showCommands(current);
      progress.show(current);
      // The outcome says the one, and on a terminal the live summary shows the other.
      const isShownElsewhere =
        event.type === "run_changed" ? !isActive(current) : IS_LIVE && event.type === "attempt_started";
      const line = !isShownElsewhere && eventLine(current, event);
      if (line) progress.say(line);
    },
    onDisconnect: (onPurpose) => progress.say(paint("notable", disconnectionNote(onPurpose))),
  }).finally(() => progress.end());
  cli.adopt(client);
  const estimate = await estimateBeforeApproval(cli, run);
  cli.print({ run, ...moreJson }, () => `\n${paragraphs(runOutcome(run), estimate)}`);
  if (run.status !== "complete") process.exitCode = EXIT_INCOMPLETE;
}

function disconnectionNote(onPurpose: boolean): string {
  if (hostedDaemon()) return "The connection to the daemon was lost. Waiting for it.";
  return onPurpose
    ? "The daemon was stopped. The run goes on after `foreman daemon start`."
    : "The daemon is gone. Starting it again.";
}
