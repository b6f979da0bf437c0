import type { ReactNode } from "react";
import type { Order, Run } from "../../../shared/protocol/run.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { countProven, describePlaceholders, describeTally, describeTime } from "../../../shared/view/describe.ts";
import { describeEstimate } from "../../../shared/view/estimate.ts";
import { nextSteps } from "../../../shared/view/next-steps.ts";
import { isActive } from "../../../shared/view/run-view.ts";
import { describeRunning } from "../../../shared/view/running.ts";
import { needOf, stuckCards } from "../../../shared/view/standing.ts";
import { useAnswer, useFeed, useLiveState, useRunning } from "../../rpc/live-hooks.ts";
import {
  BUTTON,
  Chip,
  Code,
  Columns,
  Empty,
  Facts,
  Heading,
  Inline,
  KINDS,
  Link,
  Notice,
  Panel,
  Prose,
} from "../parts/basics.tsx";
import { Tabs } from "../parts/controls.tsx";
import { useKept } from "../parts/kept.ts";
import { inConsoleWords } from "../parts/wording.ts";
import { go, href } from "../route.ts";
import { CardDrawer } from "./card.tsx";
import { commandFacts, Figures } from "./figures.tsx";
import { Graph } from "./graph.tsx";
import { OrderList } from "./order-list.tsx";
import { RunOrders } from "./orders.tsx";
import { PlanEditor } from "./plan-editor.tsx";
import { PullRequestPanel } from "./pull-request.tsx";
import { Requirements, RunDiff } from "./requirements.tsx";
import { RunChips } from "./runs.tsx";
import { LandingQueue, Legend, Wall } from "./wall.tsx";

const LAYOUTS = { wall: Wall, graph: Graph, "whole diff": RunDiff };

export function RunPage({ id, cardId }: { id: string; cardId?: string }): ReactNode {
  const run = useLiveState().runs?.find((known) => known.id.startsWith(id));
  const [layout, setLayout] = useKept<keyof typeof LAYOUTS>(`layout ${id}`, "wall");
  if (!run) return <Empty title="There is no such run." />;
  const Layout = LAYOUTS[layout];
  const card = run.cards.find((known) => known.id === cardId);
  return (
    <>
      <Heading title={run.title} above={[["Runs", href()]]} here={run.id} chips={<RunChips run={run} />}>
        {run.cards.some(({ attempts }) => attempts.length > 0) && (
          <a href={href("report", run.id)} className={`${BUTTON} ${KINDS[isActive(run) ? "plain" : "primary"]}`}>
            Read the report
          </a>
        )}
        <RunOrders run={run} />
      </Heading>
      <Outlook run={run} />
      <PullRequestPanel run={run} />
      {run.status === "awaiting_approval" && !run.archived && <EstimatePanel run={run} />}
      {run.status === "awaiting_approval" && !run.archived ? <PlanEditor run={run} /> : <Figures run={run} />}
      <Panel
        title="Cards"
        aside={
          <div className="flex flex-wrap items-center gap-4">
            <Legend run={run} />
            <Tabs names={["wall", "graph", "whole diff"]} chosen={layout} onChoose={setLayout} />
          </div>
        }
      >
        <Layout run={run} />
        <LandingQueue run={run} />
        <Running run={run} />
      </Panel>
      <Columns
        main={<Feed run={run} />}
        side={
          <>
            <Requirements run={run} />
            <Changes run={run} />
            <Panel title="About">
              <Facts
                values={{
                  Project: run.repo_path,
                  Branch: run.branch && <Code>{run.branch}</Code>,
                  Note: run.branch_note,
                  Roles: run.passed_over ? `${run.cast}. ${inConsoleWords(run.passed_over)}` : run.cast,
                  ...commandFacts(run),
                }}
              />
            </Panel>
          </>
        }
      />
      {card && <CardDrawer key={card.id} run={run} card={card} onClose={() => go("run", run.id)} />}
    </>
  );
}

function EstimatePanel({ run }: { run: Run }): ReactNode {
  const estimate = useAnswer("run/estimate", { run: run.id }, run.cards.length).value?.estimate;
  if (!estimate) return null;
  return (
    <Panel title="Estimate">
      <p className="font-medium">{describeEstimate(estimate)}</p>
      <Prose text={estimate.basis} />
    </Panel>
  );
}

function Running({ run }: { run: Run }): ReactNode {
  return useRunning(run.id).map((command) => (
    <p key={command.id} className={`truncate font-mono text-xs ${command.stalled ? "text-notable" : "text-quiet"}`}>
      {describeRunning(command)}
    </p>
  ));
}

const SHOWN_STUCK = 5;

/** What needs the reader, or what they can do with the result. */
function Outlook({ run }: { run: Run }): ReactNode {
  const need = needOf(run);
  const stuck = run.archived ? [] : stuckCards(run);
  if (run.status === "complete") {
    const isProven = countProven(run) === run.requirements.length;
    const title = isProven
      ? "Every requirement is proven."
      : (describePlaceholders(run) ?? `Complete. ${describeTally(run)}.`);
    return (
      <Notice tone={isProven ? "good" : "notable"} title={title}>
        <Facts
          values={Object.fromEntries(
            nextSteps(run).map(([purpose, command]) => [purpose, <Code key={purpose}>{command}</Code>]),
          )}
        />
      </Notice>
    );
  }
  if (!need && (!run.reason || run.reason.code.endsWith("_by_user"))) return null;
  const until = run.wake_at ? ` until ${describeTime(run.wake_at)}` : "";
  return (
    <Notice
      tone={need || until ? "notable" : "quiet"}
      title={need ? `Needs you: ${need}` : `It is ${run.status}${until}.`}
    >
      <Prose
        text={
          run.status === "awaiting_approval"
            ? "Read the commands, criteria and gates below, change what you like, and approve the plan."
            : inConsoleWords(run.reason?.message ?? "")
        }
      />
      {stuck.slice(0, SHOWN_STUCK).map(({ id, blocked_reason }) => (
        <p key={id}>
          <Link href={href("run", run.id, id)}>Open {id}</Link> ·{" "}
          <Inline text={oneLine(blocked_reason?.message ?? "", 240)} />
        </p>
      ))}
      {stuck.length > SHOWN_STUCK && <p>The wall shows {stuck.length - SHOWN_STUCK} more.</p>}
    </Notice>
  );
}

function Changes({ run: { orders = [] } }: { run: Run }): ReactNode {
  const time = ({ at }: Order): ReactNode => (
    <time className="whitespace-nowrap text-quiet text-xs tabular-nums leading-5">{describeTime(at).slice(5)}</time>
  );
  return (
    orders.length > 0 && (
      <Panel title="Changed since the start">
        <OrderList orders={orders} before={time} />
      </Panel>
    )
  );
}

function Feed({ run }: { run: Run }): ReactNode {
  const today = describeTime(new Date().toISOString()).slice(0, 10);
  return (
    <Panel title="Events" aside={<span className="text-quiet text-xs">Newest first</span>}>
      <ol className="-mx-2 flex max-h-[40rem] flex-col overflow-auto">
        {useFeed(run)
          .toReversed()
          .map(({ seq, ts, card_id, tone, label, text, detail = "" }) => (
            <li
              key={seq}
              className={`flex flex-wrap items-start gap-x-3 rounded-md px-2 py-1.5 ${/^[A-Z]/.test(label) ? "bg-notable/10" : ""}`}
            >
              <time className="text-quiet text-xs tabular-nums leading-5">
                {describeTime(ts).slice(0, 10) === today
                  ? new Date(ts).toTimeString().slice(0, 8)
                  : describeTime(ts).slice(5)}
              </time>
              <span className="min-w-8">{card_id && <Link href={href("run", run.id, card_id)}>{card_id}</Link>}</span>
              <span className="min-w-20">
                <Chip tone={tone}>{label}</Chip>
              </span>
              <span className={`min-w-48 flex-1 ${tone === "quiet" ? "text-quiet" : ""}`}>
                <Inline text={oneLine(card_id ? text : inConsoleWords(text), 400)} />
                <span className="text-quiet"> {oneLine(detail, 300)}</span>
              </span>
            </li>
          ))}
      </ol>
    </Panel>
  );
}
