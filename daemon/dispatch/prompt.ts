import type { Dispatch, DispatchPrompt } from "../../shared/protocol/dispatch.ts";
import { briefingOf } from "../backlog/briefing.ts";
import { chunkIn } from "../backlog/ref.ts";
import { TaskFolder } from "../backlog/task-folder.ts";
import type { Host } from "../host/host.ts";
import { attemptOf, eventData, type NamedRepo, refusal, standing } from "./context.ts";

const STAGES: Partial<Record<string, string>> = {
  plan: "Write a plan for this chunk. Do not implement it.",
  implement: "Implement this chunk, with tests.",
  review: "Review the work on this chunk against its spec, and report what you find.",
};

const CARRIES_ON =
  "The workspace holds earlier work that is not merged. See `git status` and `git log`, and go on from it.";

const RULES = `- Work only in the workspace, and only on this chunk.
- Keep to the allowed actions, if any are listed, and take none of the blocked ones.
- If you are unsure of something that matters, do not guess. Ask in your last message, and stop.
- Commit your work on the workspace's branch. If you cannot commit, leave it in place and say so. Do not push.
- Do not mark the chunk done, or edit .foreman/. A person reviews your work and decides.`;

/** The same dispatch and task file always give the same prompt. */
export async function promptFor(host: Host, dispatch: Dispatch, control: NamedRepo): Promise<DispatchPrompt> {
  const attempt = attemptOf(dispatch);
  if (dispatch.status !== "running" || !attempt?.workspace_path)
    throw refusal("dispatch_prompt_unavailable", dispatch)(
      "status_not_running",
      `${standing(dispatch)}. It has a prompt once it is prepared, and until it ends.`,
    );
  const { id: run_id, task_id, chunk_id, requested_stage } = dispatch;
  const { id: attempt_id, tool, workspace_path, worktree_branch } = attempt;
  const task = await new TaskFolder(host, control.repo_root).read(task_id);
  const chunk = chunkIn(task, chunk_id);
  const clearance = chunk.dispatch;

  const facts = [
    `Task: ${task_id}, ${task.title}`,
    `Chunk: ${chunk_id}, ${chunk.title} (status ${chunk.status}, stage ${chunk.stage})`,
    `Requested stage: ${requested_stage}`,
    `Workspace: ${workspace_path}, on the branch ${worktree_branch}, of ${control.repo_name}`,
    `Dispatch: ${run_id}, ${attempt_id}`,
    clearance &&
      `Clearance: ${clearance.status}, risk ${clearance.risk_level}, approval required: ${clearance.approval_required}`,
    chunk.verify && `Gate, which must fail without your change and pass with it: ${chunk.verify}`,
  ];
  const sections = [
    STAGES[requested_stage],
    eventData(dispatch, "attempt_prepared")?.carries_on && CARRIES_ON,
    facts.filter(Boolean).join("\n"),
    task.description?.trim() && `## The task\n\n${task.description.trim()}`,
    `## The chunk\n\n${briefingOf(chunk)}`,
    `## Rules\n\n${RULES}`,
  ];
  return {
    run_id,
    attempt_id,
    repo_name: control.repo_name,
    task_id,
    task_title: task.title,
    chunk_id,
    chunk_title: chunk.title,
    requested_stage,
    chunk_stage: chunk.stage,
    chunk_status: chunk.status,
    tool,
    workspace_path,
    worktree_branch,
    prompt: `${sections.filter(Boolean).join("\n\n")}\n`,
  };
}
