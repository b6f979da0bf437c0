import { Box } from "ink";
import { type ReactNode, useState } from "react";
import { type FeedItem, useFeed, useLive, useLiveState, useRunning } from "../client/rpc/live-hooks.ts";
import type { Card, Run } from "../shared/protocol/run.ts";
import { oneLine } from "../shared/util/text.ts";
import {
  describeCost,
  describeFollowing,
  describeMerged,
  describeProgress,
  describeRebase,
  standingOf,
} from "../shared/view/describe.ts";
import { nextSteps } from "../shared/view/next-steps.ts";
import { describePull } from "../shared/view/pull-request.ts";
import { withSection } from "../shared/view/requirement.ts";
import { isActive, liveCards } from "../shared/view/run-view.ts";
import { describeRunning, toneOfRunning } from "../shared/view/running.ts";
import {
  cellOf,
  describeLanding,
  needOf,
  stateOfRequirement,
  toneOfRequirement,
  toneOfRun,
} from "../shared/view/standing.ts";
import { CardPage, DiffPage } from "./card.tsx";
import { changeActions } from "./changes.ts";
import { type Cursor, useCursor } from "./cursor.ts";
import { Screen, useFrame } from "./frame.tsx";
import type { Actions } from "./keys.ts";
import { aligned, type Line, Lines, pointed, rule, windowed } from "./lines.tsx";
import { Empty, type TabProps } from "./list.tsx";
import { orderActions } from "./orders.ts";
import { legend, SIGNS, wallLines, wallShape } from "./wall.ts";

const SHOWN_COMMANDS = 3;
const PANES = ["runs", "cards", "requirements", "events"] as const;
type Pane = (typeof PANES)[number];

export function RunsTab({ cover }: TabProps): ReactNode {
  const runs = useLiveState().runs?.filter(({ archived }) => !archived);
  // By id, so that a new run at the top does not move the choice.
  const [chosen, choose] = useState<string>();
  const [pane, setPane] = useState<Pane>("runs");
  const run = runs?.find(({ id }) => id === chosen) ?? runs?.[0];
  if (run && run.id !== chosen) choose(run.id);
  if (!runs || !run) {
    const advice = [
      "No runs yet. Start one in another terminal:",
      "",
      "  foreman demo",
      "  foreman run checklist.md --project-dir .",
    ];
    return cover ?? <Empty lines={runs ? advice : []} />;
  }
  const step = (by: number) => (): void =>
    choose((now) => runs[Math.max(Math.min(runs.findIndex(({ id }) => id === now) + by, runs.length - 1), 0)]?.id);
  const actions = { up: step(-1), down: step(1), top: step(-runs.length), bottom: step(runs.length) };
  return (
    <RunScreen key={run.id} runs={runs} run={run} pane={pane} setPane={setPane} cover={cover} runMoves={actions} />
  );
}

interface RunScreenProps extends TabProps {
  runs: Run[];
  run: Run;
  pane: Pane;
  setPane(pane: Pane): void;
  runMoves: Actions;
}

function RunScreen({ runs, run, pane, setPane, runMoves, cover }: RunScreenProps): ReactNode {
  const live = useLive();
  const frame = useFrame();
  const { width, height } = frame;
  const cards = liveCards(run.cards);
  const feed = useFeed(run);
  const running = useRunning(run.id).slice(0, SHOWN_COMMANDS);
  const [page, open] = useState<"card" | "diff">();

  const listRows = Math.min(runs.length, Math.max(Math.floor(height / 7), 2));
  const shape = wallShape(cards, width, Math.max(Math.floor(height / 3), 1));
  const lowerRows = Math.max(height - listRows - shape.rows - running.length - 6, 1);
  const isStuck = (one: Card): boolean => cellOf(one, run) === "blocked";
  const wall = useCursor(cards.length, shape.perRow * shape.rows, cards.findIndex(isStuck));
  const requirements = useCursor(run.requirements.length, lowerRows);
  const events = useCursor(Math.max(feed.length - lowerRows + 1, 1), lowerRows, "end");
  const card = cards[wall.index];
  const pointedAt = pane === "requirements" && page !== "card" ? run.requirements[requirements.index] : undefined;
  const requirement = pointedAt ?? run.requirements.find(({ id }) => id === card?.covers[0]);
  const orders = { ...orderActions(live, frame, run, card), ...changeActions(live, frame, { run, card, requirement }) };
  const back = (): void => open(undefined);
  if (cover) return cover;
  if (page === "diff") return <DiffPage run={run} of={pointedAt?.id} actions={{ ...orders, back }} />;
  if (page && card) return <CardPage run={run} card={card} actions={{ ...orders, ...stepping(wall), back }} />;

  const seek = (holds: (card: Card) => boolean): void => {
    const order = cards.map((_, index) => (wall.index + 1 + index) % cards.length);
    const found = order.find((index) => holds(cards[index] as Card));
    if (found === undefined) frame.say(["quiet", "No card matches."]);
    else wall.moveTo(found);
  };
  const moves = {
    runs: runMoves,
    cards: { ...wall.actions, up: wall.moveBy(-shape.perRow), down: wall.moveBy(shape.perRow) },
    requirements: requirements.actions,
    events: events.actions,
  };
  const actions: Actions = {
    ...moves[pane],
    ...stepping(wall),
    ...orders,
    pane: () => setPane(PANES[(PANES.indexOf(pane) + 1) % PANES.length] as Pane),
    open: card && (() => open("card")),
    diff: run.head_commit !== run.base_commit && (() => open("diff")),
    stuck: cards.some(isStuck) && (() => seek(isStuck)),
    search: () =>
      frame.ask({
        text: "Find a card:",
        isOpen: true,
        onAnswer: (text) => seek(({ id, title }) => `${id} ${title}`.toLowerCase().includes(text.toLowerCase())),
      }),
  };
  const upper = [
    rule(runs.length > listRows ? `Runs · ${runs.indexOf(run) + 1} of ${runs.length}` : "Runs", width, pane === "runs"),
    ...pointed(aligned(runs.map(runLine)), runs.indexOf(run), listRows),
    verdictLine(run),
    rule(`Cards  ${legend(run)}`, width, pane === "cards"),
    ...(card ? [...wallLines(run, cards, wall.index, shape), cardLine(run, card)] : [[], []]),
    landingLine(run),
    ...running.map((command): Line => [[toneOfRunning(command), ` ${describeRunning(command)}`]]),
  ];
  return (
    <Screen actions={actions}>
      <Lines lines={upper} />
      <LowerPanes
        run={run}
        pane={pane}
        rows={lowerRows}
        requirement={requirements.index}
        news={feed.slice(events.index, events.index + lowerRows)}
      />
    </Screen>
  );
}

interface LowerPanesProps {
  run: Run;
  pane: Pane;
  rows: number;
  requirement: number;
  news: readonly FeedItem[];
}

function LowerPanes({ run, pane, rows, requirement, news }: LowerPanesProps): ReactNode {
  const { width } = useFrame();
  const left = Math.floor(width * 0.42);
  const items = (pane === "requirements" ? pointed : windowed<Line>)(requirementLines(run), requirement, rows);
  return (
    <Box columnGap={1}>
      <Box width={left} flexShrink={0}>
        <Lines height={rows + 1} lines={[rule("Requirements", left, pane === "requirements"), ...items]} />
      </Box>
      <Box width={width - left - 1} flexShrink={0}>
        <Lines
          height={rows + 1}
          lines={[rule("Events", width - left - 1, pane === "events"), ...feedLines(news, width)]}
        />
      </Box>
    </Box>
  );
}

function stepping(wall: Cursor): Actions {
  return { left: wall.moveBy(-1), right: wall.moveBy(1) };
}

function runLine(run: Run): Line {
  const status = run.status === "awaiting_approval" ? "to approve" : run.status;
  return [
    [toneOfRun(run), `● ${status}`],
    ["notable", run.mock ? "MOCK" : ""],
    describeProgress(run),
    ["good", describeFollowing(run) ?? describeMerged(run)?.replace(/ into .*/, "") ?? ""],
    describeCost(run.usage),
    ["notable", needOf(run) ? "!" : ""],
    run.title,
  ];
}

/** The one line that says whether to act. */
function verdictLine(run: Run): Line {
  const need = needOf(run);
  const why = oneLine(run.reason?.message ?? "");
  if (need) return [["notable", `  ! Needs you: ${need}. `], why];
  if (why) return [`  ${why}`];
  if (run.rebase) return [["notable", `  It is ${describeRebase(run)}.`]];
  if (run.pull_request?.state === "following") return [`  ${describePull(run.pull_request)}`];
  const [, command] = nextSteps(run)[0] ?? [];
  return [["quiet", isActive(run) ? `  ${run.id} · ${run.cast}` : `  Next: ${command}`]];
}

function cardLine(run: Run, card: Card): Line {
  const [tone] = SIGNS[cellOf(card, run)];
  const about = card.blocked_reason ? `${card.blocked_reason.message} (${card.title})` : card.title;
  return [["strong", ` ${card.id} `], [tone, `${standingOf(run, card)} `], oneLine(about, 300)];
}

function landingLine(run: Run): Line {
  const landing = describeLanding(run);
  return landing ? [["quiet", " Landing: "], landing] : [];
}

function requirementLines({ requirements }: Run): Line[] {
  return aligned(
    requirements.map((item) => [
      item.id,
      [toneOfRequirement(item), stateOfRequirement(item)],
      withSection(item, requirements),
    ]),
  );
}

function feedLines(items: readonly FeedItem[], width: number): Line[] {
  return items.map(({ ts, card_id, tone, label, text }): Line => {
    const time = width >= 100 ? `${new Date(ts).toTimeString().slice(0, 8)} ` : "";
    const words = oneLine(text, 300);
    return [
      ["quiet", time],
      card_id ? `${card_id} ` : "",
      [tone, `${label} `],
      tone === "notable" ? [tone, words] : words,
    ];
  });
}
