import type { Dispatch, Workspace } from "../../../shared/protocol/dispatch.ts";
import { plain } from "../../../shared/util/text.ts";
import { describeTime } from "../../../shared/view/describe.ts";
import { hasEvent, hasWorktree, nextCommands, stageOf, warningMark } from "../../../shared/view/dispatch-view.ts";
import { type Cell, facts, headed, paint, paragraphs, section, suggestion, table } from "../terminal.ts";
import { costOf } from "./sessions.ts";

export function dispatchTable(dispatches: readonly Dispatch[]): string {
  const rows = dispatches.map((dispatch): Cell[] => [
    dispatch.short_id,
    describeTime(dispatch.created_at),
    stageOf(dispatch),
    dispatch.attempts.at(-1)?.tool ?? "",
    dispatch.repo_name ?? "",
    `${dispatch.task_id}/${dispatch.chunk_id}`,
    ...(dispatch.warnings ? [["notable", warningMark(dispatch)] satisfies Cell] : []),
  ]);
  return headed(["DISPATCH", "CREATED", "STATE", "TOOL", "REPO", "CHUNK"], rows);
}

function header(dispatch: Dispatch): string {
  const attempt = dispatch.attempts.at(-1);
  const isKept = hasWorktree(dispatch);
  const about = facts({
    Tool: attempt?.tool,
    Worktree: isKept && attempt?.workspace_path,
    Branch: isKept && attempt?.worktree_branch,
    Session: attempt?.session && `${attempt.session.short_id}, ${costOf(attempt.session)}`,
    "Taken over by": !hasEvent(dispatch, "cleaned_up") && dispatch.taken_over_by,
    Error: attempt?.error_message,
  });
  const title = `${paint("strong", dispatch.short_id)}  ${plain(`${dispatch.task_id}/${dispatch.chunk_id} (${dispatch.requested_stage})`)}  ${paint(...stageOf(dispatch))}`;
  const warnings = (dispatch.warnings ?? []).map((warning) => paint("notable", plain(`Warning: ${warning}`)));
  return [title, about, ...warnings].filter(Boolean).join("\n");
}

function next(dispatch: Dispatch): string {
  const commands = nextCommands(dispatch);
  return commands.length > 0 ? suggestion("Next", ...commands) : "";
}

export function dispatchStatus({ dispatch_run: dispatch }: { dispatch_run: Dispatch }, note = ""): string {
  return paragraphs(plain(note), header(dispatch), next(dispatch));
}

export function dispatchPage(dispatch: Dispatch): string {
  const events = dispatch.events.map(({ ts, type, message }): Cell[] => [["quiet", describeTime(ts)], type, message]);
  return paragraphs(header(dispatch), table(events), next(dispatch));
}

export function workspacePage(workspace: Workspace): string {
  const { workspace_path, branch, upstream, ahead, behind, changed_files, recent_commits } = workspace;
  const files = changed_files.map(({ index_status, worktree_status, path }) =>
    plain(`${index_status}${worktree_status} ${path}`),
  );
  return paragraphs(
    facts({
      Worktree: workspace_path,
      Branch: branch,
      Upstream: upstream && `${upstream}, ${ahead} ahead, ${behind} behind`,
    }),
    section("Uncommitted", files.join("\n") || "Nothing."),
    section(
      "Last commits",
      table(
        recent_commits.map(({ short_hash, subject }) => [["quiet", short_hash], subject]),
        "",
        { reserved: 2 },
      ),
    ),
  );
}
