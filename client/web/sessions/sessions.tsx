import type { ReactNode } from "react";
import type { ImportProgress } from "../../../shared/protocol/sessions.ts";
import { localTimeZone } from "../../../shared/util/days.ts";
import { count } from "../../../shared/util/text.ts";
import { isImporting } from "../../../shared/view/board-view.ts";
import {
  describeImport,
  describeImportProgress,
  describeSessionCost,
  describeSpend,
  describeTime,
} from "../../../shared/view/describe.ts";
import { useAnswer, useLive, useLiveState } from "../../rpc/live-hooks.ts";
import { Button, Chip, Code, Empty, Failure, Heading, Notice, Panel, Row, Rows } from "../parts/basics.tsx";
import { Tabs, useSettled } from "../parts/controls.tsx";
import { useKept, useLast } from "../parts/kept.ts";
import { OrderButton } from "../parts/orders.tsx";
import { Listing } from "../parts/output.tsx";
import { href } from "../route.ts";
import { DayChart, ShareChart } from "./charts.tsx";

const PERIODS = { "7 days": 7, "30 days": 30, all: undefined };
const PAGE = 50;

export function SessionsPage(): ReactNode {
  const { sessionsVersion: version, lastImport } = useLiveState().board;
  const live = useLive();
  const [period, setPeriod] = useKept<keyof typeof PERIODS>("period", "all");
  const [search, setSearch] = useKept("session search", "");
  const [limit, setLimit] = useKept("session limit", PAGE);
  const within = { days: PERIODS[period], timezone: localTimeZone() };
  const text = useSettled(search).trim() || undefined;
  const days = useAnswer("session/cost", { ...within, by: "day" }, version);
  const models = useLast(
    `by model ${period}`,
    useAnswer("session/cost", { ...within, by: "model" }, version).value?.cost,
  );
  const tasks = useLast(`by task ${period}`, useAnswer("session/cost", { ...within, by: "task" }, version).value?.cost);
  const sessions = useLast(
    `sessions ${period}`,
    useAnswer("session/list", { ...within, text, limit }, version).value?.sessions,
  );
  const cost = useLast(`by day ${period}`, days.value?.cost);
  const total =
    cost &&
    `${describeSpend(cost.overall.total_cost_usd, cost.overall.unpriced_count === 0)} in ${count(cost.overall.session_count, "session")}, at list prices`;

  return (
    <>
      <Heading title="Sessions and cost">
        <Tabs names={["7 days", "30 days", "all"]} chosen={period} onChoose={setPeriod} />
        <OrderButton
          label="Import past sessions"
          disabled={isImporting(lastImport)}
          order={() => live.call("session/import", { wait: false })}
        />
      </Heading>
      {lastImport && <ImportNotice progress={lastImport} />}
      {!cost && !days.error && <p className="text-quiet">Adding up…</p>}
      <Failure error={days.error} />
      {cost?.groups.length === 0 && !isImporting(lastImport) && (
        <Empty title={within.days ? "No sessions in this time" : "No sessions yet"}>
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
            placeholder="Search prompts, replies, summaries, ids, folders and models"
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
            {linked_chunks.slice(0, 2).map(({ task_id, chunk_id, repo_root }) => (
              <Chip key={repo_root + task_id + chunk_id} tone="strong">{`${task_id}/${chunk_id}`}</Chip>
            ))}
            <span className="min-w-16 text-right tabular-nums">{describeSessionCost(usage)}</span>
          </Row>
        ))}
      </Rows>
      {sessions?.length === limit && <Button onClick={() => setLimit(limit * 2)}>Show more</Button>}
    </>
  );
}

function ImportNotice({ progress }: { progress: ImportProgress }): ReactNode {
  const { status, started_at, files, files_read, imported, warnings } = progress;
  const [dismissed, dismiss] = useKept("dismissed import", "");
  if (isImporting(progress))
    return (
      <Notice tone="strong" title={describeImportProgress(progress)}>
        <progress max={files} value={status === "reading" ? files_read : undefined} />
        <p>It goes on if you leave this page. The figures follow at its end.</p>
      </Notice>
    );
  if (dismissed === started_at) return null;
  const hasFailed = status === "failed";
  return (
    <Notice tone={hasFailed ? "bad" : "good"} title={hasFailed ? "The import failed." : describeImport(imported)}>
      {!hasFailed && warnings.length > 0 && <p>{count(warnings.length, "warning")}:</p>}
      {warnings.length > 0 && <Listing text={warnings.join("\n")} />}
      <div>
        <Button onClick={() => dismiss(started_at)}>Close</Button>
      </div>
    </Notice>
  );
}
