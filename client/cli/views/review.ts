import type { ChunkProof, ChunkReview, TaskReview } from "../../../shared/protocol/review.ts";
import type { Link, Session } from "../../../shared/protocol/sessions.ts";
import { indent, oneLine, plain, some } from "../../../shared/util/text.ts";
import { describeSpend, describeTime } from "../../../shared/view/describe.ts";
import { type Cell, facts, headed, paint, paragraphs, section } from "../terminal.ts";
import { titleLine } from "./backlog.ts";
import { dispatchTable } from "./dispatch.ts";
import { contentsOf, costOf } from "./sessions.ts";

function proofCell(proof: ChunkProof | null): Cell {
  if (!proof) return ["quiet", "none"];
  if (proof.stale) return ["notable", "stale"];
  return proof.grade ? [proof.grade === "proven" ? "good" : "notable", proof.grade] : ["bad", "failed"];
}

export function taskReviewPage({ task, chunk_rollups, linked_sessions, total_cost_usd, priced }: TaskReview): string {
  const rows = chunk_rollups.map((rollup) => [
    rollup.chunk.id,
    rollup.chunk.status,
    proofCell(rollup.proof),
    ...[rollup.run_count, rollup.dispatch_count, rollup.linked_session_count].map(String),
    describeSpend(rollup.total_cost_usd, rollup.priced),
    rollup.chunk.title,
  ]);
  const sessions = linked_sessions.map(({ link, session }) => [
    session.short_id,
    describeTime(session.started_at),
    link.chunk_id,
    link.stage,
    costOf(session),
    session.title,
  ]);
  const details = [...new Map(linked_sessions.map(({ session }) => [session.id, session])).values()];
  return paragraphs(
    `${titleLine(task.id, task.title)}\n${facts({ Status: task.status, Cost: describeSpend(total_cost_usd, priced) })}`,
    headed(["CHUNK", "STATUS", "PROOF", "RUNS", "DISPATCHES", "SESSIONS", "COST", "TITLE"], rows, [3, 4, 5, 6]),
    headed(["SESSION", "STARTED", "CHUNK", "STAGE", "COST", "FIRST PROMPT"], sessions, [4]),
    ...details.map((session) => section(session.short_id, contentsOf(session))),
  );
}

export function chunkReviewPage(review: ChunkReview): string {
  const { task, chunk, proof, runs } = review;
  const about = facts({
    Status: chunk.status,
    Stage: chunk.stage,
    Cost: describeSpend(review.total_cost_usd, review.priced),
    Proof: proof
      ? `${proof.grade ?? "failed"}, ${describeTime(proof.at)}, ${proof.source === "guard" ? "by the guard" : `in ${proof.source_id}`}${proof.stale ? "; stale, as the files have changed since" : ""}`
      : "none",
    Witnesses: some(proof?.witnesses ?? []),
    Reason: proof?.reasons.map(({ code, message }) => `${code}: ${oneLine(message, 200)}`).join("; "),
  });
  const runRows = runs.map(({ run_id, status, proof, cost_usd, priced }) => [
    run_id,
    status,
    describeSpend(cost_usd, priced),
    proof ?? "none",
  ]);
  return paragraphs(
    `${titleLine(`${task.id}/${chunk.id}`, chunk.title)}\n${about}`,
    headed(["RUN", "STATUS", "COST", "PROOF"], runRows, [2]),
    dispatchTable(review.dispatch_runs),
    ...review.linked_sessions_by_stage.map(({ stage, sessions }) =>
      section(`Sessions: ${stage}`, sessions.map(describeLinked).join("\n")),
    ),
  );
}

function describeLinked({ session }: { link: Link; session: Session }): string {
  const head = `${paint("strong", session.short_id)}  ${session.source}, ${describeTime(session.started_at)}, ${costOf(session)}`;
  return `${head}\n${indent(paragraphs(plain(session.summary?.summary_md ?? session.title), contentsOf(session)))}`;
}
