import { type ReactNode, useState } from "react";
import { count } from "../../../shared/util/text.ts";
import { describeSessionCost, describeSpend, describeTime } from "../../../shared/view/describe.ts";
import { useAnswer, useLive, useLiveState } from "../../rpc/live-hooks.ts";
import { Button, Chip, Code, Empty, Failure, Heading, Panel, Row, Rows } from "../parts/basics.tsx";
import { Tabs, useSettled } from "../parts/controls.tsx";
import { OrderButton } from "../parts/orders.tsx";
import { href } from "../route.ts";
import { DayChart, ShareChart } from "./charts.tsx";

const PERIODS = { "7 days": "7d", "30 days": "30d", all: undefined };
const PAGE = 50;

export function SessionsPage(): ReactNode {
  const live = useLive();
  const { sessionsVersion: version } = useLiveState().board;
  const [period, setPeriod] = useState<keyof typeof PERIODS>("all");
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE);
  const [since, text] = [PERIODS[period], useSettled(search).trim() || undefined];
  const days = useAnswer("session/cost", { since, by: "day" }, version);
  const models = useAnswer("session/cost", { since, by: "model" }, version).value?.cost;
  const tasks = useAnswer("session/cost", { since, by: "task" }, version).value?.cost;
  const sessions = useAnswer("session/list", { since, text, limit }, version).value?.sessions;
  const cost = days.value?.cost;
  const total =
    cost &&
    `${describeSpend(cost.overall.total_cost_usd, cost.overall.unpriced_count === 0)} in ${count(cost.overall.session_count, "session")}, at list prices`;

  return (
    <>
      <Heading title="Sessions and cost">
        <Tabs names={["7 days", "30 days", "all"]} chosen={period} onChoose={setPeriod} />
        <OrderButton label="Import past sessions" order={() => live.call("session/import", {})} />
      </Heading>
      <Failure error={days.error} />
      {cost?.groups.length === 0 && (
        <Empty title={since ? "No sessions in this time" : "No sessions yet"}>
          <p>
            <Code>foreman install</Code> captures each Claude Code and Codex session from then on.
          </p>
        </Empty>
      )}
      {cost && cost.groups.length > 0 && (
        <>
          <Panel title="Cost by day" aside={<span className="text-quiet">{total}</span>}>
            <DayChart cost={cost} />
          </Panel>
          <div className="grid gap-4 md:grid-cols-2">
            <Panel title="Cost by model">{models && <ShareChart cost={models} />}</Panel>
            <Panel title="Cost by task">{tasks && <ShareChart cost={tasks} />}</Panel>
          </div>
          <input
            type="search"
            aria-label="Search sessions"
            placeholder="Search prompts and summaries"
            value={search}
            onChange={(event) => setSearch(event.target.value)}
          />
          {sessions?.length === 0 && <Empty title="No session matches" />}
        </>
      )}
      <Rows>
        {sessions?.map(({ id, title, source, started_at, project_path, usage, linked_chunks }) => (
          <Row
            key={id}
            to={href("session", id)}
            title={title || "(no prompt)"}
            detail={`${describeTime(started_at)} · ${source} · ${project_path}`}
          >
            {linked_chunks.slice(0, 2).map(({ task_id, chunk_id }) => (
              <Chip key={task_id + chunk_id} tone="strong">{`${task_id}/${chunk_id}`}</Chip>
            ))}
            <span className="min-w-16 text-right tabular-nums">{describeSessionCost(usage)}</span>
          </Row>
        ))}
      </Rows>
      {sessions?.length === limit && <Button onClick={() => setLimit(limit * 2)}>Show more</Button>}
    </>
  );
}
