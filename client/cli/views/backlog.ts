import type { Chunk, Decision, Question, Readiness, Status, Task } from "../../../shared/protocol/backlog.ts";
import { indent, oneLine, plain } from "../../../shared/util/text.ts";
import { describeTime } from "../../../shared/view/describe.ts";
import { standingForAgents, toneOfStatus } from "../../../shared/view/readiness.ts";
import { type Cell, facts, headed, paint, paragraphs, section, suggestion } from "../terminal.ts";

function statusCell(status: Status): Cell {
  return [toneOfStatus(status), status];
}

export function taskTable(tasks: readonly Task[]): string {
  const progress = ({ chunks }: Task): string =>
    `${chunks.filter(({ status }) => status === "done").length}/${chunks.length}`;
  return headed(
    ["TASK", "STATUS", "DONE", "TITLE"],
    tasks.map((task) => [task.id, statusCell(task.status), progress(task), task.title]),
  );
}

export function chunkTable(taskId: string, chunks: readonly Chunk[]): string {
  const rows = chunks.map((chunk) => [
    `${taskId}/${chunk.id}`,
    statusCell(chunk.status),
    chunk.stage,
    standingForAgents(chunk),
    chunk.title,
  ]);
  return headed(["CHUNK", "STATUS", "STAGE", "FOR AGENTS", "TITLE"], rows) || "It has no chunks yet.";
}

export function titleLine(id: string, title: string): string {
  return `${paint("strong", id)}  ${oneLine(title)}`;
}

export function taskPage(task: Task): string {
  return paragraphs(
    `${titleLine(task.id, task.title)}\n${facts({ Status: task.status, Source: task.source_ref, Updated: describeTime(task.updated_at) })}`,
    plain(task.description ?? "").trim(),
    chunkTable(task.id, task.chunks),
  );
}

export function chunkPage(readiness: Readiness): string {
  const { task_id, chunk, dispatch } = readiness;
  const about = facts({
    Status: chunk.status,
    Stage: chunk.stage,
    Gate: chunk.verify,
    Dispatch: dispatch && `${dispatch.status}, ${dispatch.risk_level} risk, approval: ${dispatch.approval_required}`,
    Allowed: dispatch?.allowed_actions.join(", "),
    Blocked: dispatch?.blocked_actions.join(", "),
  });
  return paragraphs(
    `${titleLine(`${task_id}/${chunk.id}`, chunk.title)}\n${about}`,
    plain(chunk.spec).trim(),
    section("Questions", questionList(chunk.questions)),
    section("Decisions", decisionList(chunk.decisions)),
    section("Notes", chunk.notes.map(({ ts, body }) => dated(ts, body)).join("\n")),
    chunk.status !== "done" && readinessText(readiness),
  );
}

function dated(time: string, body: string): string {
  const when = `${describeTime(time)}  `;
  return paint("quiet", when) + indent(plain(body).trim(), " ".repeat(when.length)).trimStart();
}

export function decisionList(decisions: readonly Decision[]): string {
  return decisions.map(({ decided_at, body }) => dated(decided_at, body)).join("\n");
}

export function questionList(questions: readonly Question[]): string {
  const describe = ({ id, status, body, answer }: Question): string =>
    `${paint(status === "open" ? "notable" : "good", status)}  ${paint("quiet", id)}\n${indent(plain(body.trim() + (answer ? `\n→ ${answer.trim()}` : "")))}`;
  return questions.map(describe).join("\n");
}

const REMEDIES: Partial<Record<string, string>> = {
  empty_spec: "chunk edit REF --spec-file FILE",
  chunk_status_blocked: "chunk status REF todo",
  chunk_status_done: "chunk status REF todo",
  stage_discovery: "chunk stage REF implement",
  open_questions: "question list REF",
  missing_dispatch_metadata: "chunk dispatch REF",
  dispatch_needs_context: "chunk dispatch REF --status ready",
  dispatch_blocked: "chunk dispatch REF --status ready",
  missing_required_decision: "decision add REF TEXT",
};

export function readinessText({ task_id, chunk_id, ready, blockers }: Readiness): string {
  const ref = `${task_id}/${chunk_id}`;
  if (ready) {
    const ways = [`foreman dispatch start ${ref} --tool claude-code`, `foreman run --task ${task_id}`];
    return suggestion(`${paint("good", "✓")} ${ref} is ready for an agent`, ...ways);
  }
  const lines = blockers.map(
    ({ code, message }) => `${message}\n  ${paint("command", `foreman ${REMEDIES[code]?.replace("REF", ref)}`)}`,
  );
  return `${paint("bad", "✗")} ${ref} is not ready for an agent:\n${indent(lines.join("\n"))}`;
}
