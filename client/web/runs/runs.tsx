import type { ReactNode } from "react";
import type { Run } from "../../../shared/protocol/run.ts";
import { plain } from "../../../shared/util/text.ts";
import {
  describeCost,
  describeFollowing,
  describeMerged,
  describeProgress,
  describeRebase,
  describeTime,
} from "../../../shared/view/describe.ts";
import { needOf, toneOfRun } from "../../../shared/view/standing.ts";
import { useIsLive, useLiveState } from "../../rpc/live-hooks.ts";
import { BUTTON, Chip, Empty, Heading, INK, KINDS, Row, Rows } from "../parts/basics.tsx";
import { Checkbox } from "../parts/controls.tsx";
import { useKept } from "../parts/kept.ts";
import { href } from "../route.ts";
import { ProgressBar } from "./wall.tsx";

export function RunsPage(): ReactNode {
  const all = useLiveState().runs ?? [];
  const [showsArchived, showArchived] = useKept("archived runs", false);
  const runs = all.filter(({ archived }) => showsArchived || !archived);
  const start = (
    <a href={href("new")} className={`${BUTTON} ${KINDS.primary}`}>
      New run
    </a>
  );
  return (
    <>
      <Heading title="Runs">{runs.length > 0 && start}</Heading>
      {runs.length === 0 && (
        <Empty title="No runs yet">
          <p className="max-w-md">
            Give Foreman a checklist, and get a branch on which every item is proven by tests. Demo mode needs no key.
          </p>
          {start}
        </Empty>
      )}
      <Rows>
        {runs.map((run) => (
          <Row
            key={run.id}
            to={href("run", run.id)}
            title={run.title}
            detail={`${run.id} · ${describeTime(run.created_at)}${run.new_project ? "" : ` · ${run.repo_path}`}`}
          >
            <Chip tone="notable">{needOf(run) ? `Needs you: ${needOf(run)}` : ""}</Chip>
            <RunChips run={run} />
            <span className="w-44 text-xs">
              {describeProgress(run)}
              <ProgressBar run={run} />
            </span>
            <span className="w-16 text-right tabular-nums">{describeCost(run.usage)}</span>
          </Row>
        ))}
      </Rows>
      {all.some(({ archived }) => archived) && (
        <Checkbox checked={showsArchived} onChange={showArchived}>
          Show archived runs
        </Checkbox>
      )}
    </>
  );
}

export function RunChips({ run }: { run: Run }): ReactNode {
  const isLive = useIsLive();
  return (
    <>
      {run.mock && (
        <Chip tone="notable" title="The model is scripted">
          MOCK
        </Chip>
      )}
      <Chip tone="strong">{plain(describeRebase(run) ?? describeFollowing(run) ?? describeMerged(run) ?? "")}</Chip>
      {run.archived && <Chip tone="quiet">archived</Chip>}
      <span className={`${INK[toneOfRun(run)]} min-w-24 whitespace-nowrap font-medium`}>
        {isLive ? "●" : "○ was"} {run.status.replace("_", " ")}
      </span>
    </>
  );
}
