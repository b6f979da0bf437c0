import type { Run } from "../../../shared/protocol/run.ts";
import type { RunningCommand } from "../../../shared/protocol/running.ts";
import { count, oneLine } from "../../../shared/util/text.ts";
import { describeRebase, describeUsage } from "../../../shared/view/describe.ts";
import { leftToPlan, liveCards } from "../../../shared/view/run-view.ts";
import { describeRunning, toneOfRunning } from "../../../shared/view/running.ts";
import { stuckCards } from "../../../shared/view/standing.ts";
import { columns, IS_LIVE, paint, table } from "../terminal.ts";
import { elapsed } from "./run.ts";

/** Lines that stay and, on a terminal, a live summary below them. */
export interface Progress {
  say(line: string): void;
  show(run: Run): void;
  showRunning(commands: readonly RunningCommand[]): void;
  end(): void;
}

const BAR_WIDTH = 16;
const SHOWN_CARDS = 8;
const SHOWN_COMMANDS = 6;
const FRAME_MS = 100;
const FIRST_LINE_MS = 10_000;

/** With `json`, a program may parse either stream whole, so long commands are told of only on a terminal. */
export async function openProgress(json: boolean): Promise<Progress> {
  const write = (line: string): void => {
    if (!json) process.stdout.write(`${line}\n`);
    else if (process.stderr.isTTY) process.stderr.write(`${line}\n`);
  };
  if (json || !IS_LIVE)
    return { say: json ? () => {} : write, show: () => {}, showRunning: occasionally(write), end: () => {} };

  const { default: live } = await import("log-update");
  let current: Run | undefined;
  let running: readonly RunningCommand[] = [];
  const draw = (): void => {
    const lines = [...(current ? ["", summary(current)] : []), ...running.slice(0, SHOWN_COMMANDS).map(runningLine)];
    if (lines.length > 0) live(lines.join("\n"));
    else live.clear();
  };
  const timer = setInterval(draw, FRAME_MS);
  return {
    say(line) {
      live.clear();
      write(line);
      draw();
    },
    show(run) {
      current = run;
    },
    showRunning(commands) {
      running = commands;
    },
    end() {
      clearInterval(timer);
      current = undefined;
      running = [];
      live.clear();
      live.done();
    },
  };
}

/** Tells of a command after ten seconds, whenever its time has doubled, and when it stalls. */
export function occasionally(write: (line: string) => void): Progress["showRunning"] {
  let told = new Map<number, RunningCommand | undefined>();
  return (commands) => {
    told = new Map(commands.map(({ id }) => [id, told.get(id)]));
    for (const command of commands) {
      const last = told.get(command.id);
      const isDue = command.elapsed_ms >= (last ? 2 * last.elapsed_ms : FIRST_LINE_MS);
      if (!isDue && (!command.stalled || last?.stalled)) continue;
      told.set(command.id, command);
      write(`${command.stalled ? "!" : "…"} ${describeRunning(command)}`);
    }
  };
}

function runningLine(command: RunningCommand): string {
  return paint(toneOfRunning(command), `  ${oneLine(describeRunning(command), columns() - 3)}`);
}

function summary(run: Run): string {
  const cards = liveCards(run.cards);
  const done = cards.filter(({ status }) => status === "done").length;
  const blocked = stuckCards(run).length;
  const busy = cards.filter(({ phase }) => phase);
  const filled = cards.length > 0 ? Math.round((BAR_WIDTH * done) / cards.length) : 0;
  const left = cards.length > 0 ? leftToPlan(run) : 0;
  const isClosing = run.status === "running" && left === 0 && cards.every(({ status }) => status === "done");
  const facts = [
    cards.length > 0 && `${done}/${cards.length} cards done`,
    blocked > 0 && `${blocked} blocked`,
    left > 0 && `${count(left, "requirement")} to plan`,
    describeRebase(run) ?? (isClosing ? "closing check" : run.status !== "running" && run.status),
    describeUsage(run.usage),
    elapsed(run),
  ];
  const bar = paint("good", "█".repeat(filled)) + paint("quiet", "░".repeat(BAR_WIDTH - filled));
  const rows = busy
    .slice(0, SHOWN_CARDS)
    .map((card) => [card.id, ["notable", (card.phase ?? "").padEnd(10)] as const, card.title]);
  const more = busy.length > SHOWN_CARDS && `  and ${busy.length - SHOWN_CARDS} more`;
  return [`${bar} ${oneLine(facts.filter(Boolean).join(" · "), columns() - BAR_WIDTH - 1)}`, table(rows, "  "), more]
    .filter(Boolean)
    .join("\n");
}
