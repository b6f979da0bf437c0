// A backlog task as a checklist: one requirement for each open chunk that is ready.
import type { Blocker } from "../../shared/protocol/backlog.ts";
import type { Checklist } from "../../shared/protocol/checklist.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Caller } from "../../shared/protocol/methods/params.ts";
import { oneLine } from "../../shared/util/text.ts";
import { describeLeftOut, readinessOf } from "../../shared/view/readiness.ts";
import type { Parts } from "../ledger/parts.ts";
import type { RunChunkRecord } from "../ledger/supervised-records.ts";
import { briefingOf } from "./briefing.ts";
import { controlRepo } from "./control-repo.ts";
import { TaskFolder } from "./task-folder.ts";

export interface TaskChecklist {
  repo_root: string;
  checklist: Checklist;
  chunks: Omit<RunChunkRecord, "run_id">[];
  left_out: { chunk_id: string; blockers: Blocker[] }[];
}

export async function checklistOfTask(parts: Parts, task_id: string, caller: Caller): Promise<TaskChecklist> {
  const { repo_root, repo_key } = await controlRepo(parts, caller);
  const task = await new TaskFolder(parts.host, repo_root).read(task_id);
  const open = task.chunks.filter(({ status }) => status !== "done").map((chunk) => readinessOf(task_id, chunk));
  const ready = open.filter((one) => one.ready).map(({ chunk }, index) => ({ chunk, id: `R${index + 1}` }));
  const left_out = open.filter((one) => !one.ready).map(({ chunk_id, blockers }) => ({ chunk_id, blockers }));
  const warnings = left_out.map(({ chunk_id, blockers }) => describeLeftOut(`${task_id}/${chunk_id}`, blockers));
  if (ready.length === 0) {
    const advice = `\`foreman chunk ready ${task_id}/${left_out[0]?.chunk_id}\` says what to do.`;
    const lines =
      open.length > 0 ? [`No chunk of ${task_id} is ready.`, ...warnings, advice] : [`${task_id} has no open chunk.`];
    throw new ForemanError("empty_checklist", lines.join("\n"), { left_out });
  }
  const requirements = ready.map(({ chunk, id }, index) => ({
    id,
    text: oneLine(chunk.title),
    details: briefingOf(chunk),
    verify: chunk.verify,
    keep: false,
    manual: false,
    line: index + 1,
  }));
  const context = `# ${task_id}: ${oneLine(task.title)}\n\n${task.description ?? ""}`.trim();
  return {
    repo_root,
    left_out,
    checklist: { context, requirements, skipped: [], warnings },
    chunks: ready.map(({ chunk, id }) => ({ requirement_id: id, repo_root, repo_key, task_id, chunk_id: chunk.id })),
  };
}
