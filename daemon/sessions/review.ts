// All that was done for a task or a chunk, by runs, dispatches and sessions.

import type { Chunk, Stage, Task } from "../../shared/protocol/backlog.ts";
import type { Dispatch } from "../../shared/protocol/dispatch.ts";
import type { Caller } from "../../shared/protocol/methods/params.ts";
import type { Params } from "../../shared/protocol/methods.ts";
import type { ChunkProof, ChunkReview, TaskReview } from "../../shared/protocol/review.ts";
import type { Run, Usage } from "../../shared/protocol/run.ts";
import type { Link, Session } from "../../shared/protocol/sessions.ts";
import type { Env } from "../../shared/util/env.ts";
import { grouped } from "../../shared/util/lists.ts";
import { cardsCovering, isActive } from "../../shared/view/run-view.ts";
import { controlRepo } from "../backlog/control-repo.ts";
import { chunkIn, parseRef } from "../backlog/ref.ts";
import { TaskFolder } from "../backlog/task-folder.ts";
import { Repo } from "../git/repo.ts";
import type { Tx } from "../ledger/ledger.ts";
import type { Parts } from "../ledger/parts.ts";
import type { ProofRecord, TaskKey } from "../ledger/supervised-records.ts";
import type { UsageGroup } from "../ledger/usage.ts";
import { runView } from "../ledger/views.ts";
import { isStale } from "../proof/verify.ts";
import { isDispatchWorkGone, isRunWorkGone } from "./stale-proofs.ts";

interface Linked {
  link: Link;
  session: Session;
}

/** A chunk's part in one run. */
interface Share {
  chunk_id: string;
  requirement_id: string;
  run: Run;
  /** The whole run's. */
  usage: UsageGroup[];
  stale?: boolean;
}

interface Work {
  task: Task;
  /** By stage name, then newest first. */
  linked: Linked[];
  shares: Share[];
  dispatches: Dispatch[];
  proofs: (ProofRecord & { stale?: boolean })[];
}

export async function reviewTask(parts: Parts, { caller, task: id, full }: Params<"review/task">): Promise<TaskReview> {
  const work = await workOn(parts, caller, id, full);
  const { task, linked, shares } = work;
  const chunk_rollups = task.chunks.map((chunk) => {
    const { proof, total_cost_usd, priced, runs, dispatch_runs } = reviewOf(work, chunk);
    const linked_session_count = linked.filter(({ link }) => link.chunk_id === chunk.id).length;
    const counts = { linked_session_count, run_count: runs.length, dispatch_count: dispatch_runs.length };
    return { chunk, proof, ...counts, total_cost_usd, priced };
  });
  const total_linked_sessions = new Set(linked.map(({ session }) => session.id)).size;
  const total = totalOf(
    linked,
    shares.flatMap(({ usage }) => usage),
  );
  return { type: "task", task, chunk_rollups, linked_sessions: linked, total_linked_sessions, ...total };
}

export async function reviewChunk(parts: Parts, { caller, ref, full }: Params<"review/chunk">): Promise<ChunkReview> {
  const { task_id, chunk_id } = parseRef(ref);
  const work = await workOn(parts, caller, task_id, full);
  return reviewOf(work, chunkIn(work.task, chunk_id));
}

async function workOn(parts: Parts, caller: Caller, task_id: string, full: boolean): Promise<Work> {
  const { repo_root, repo_key } = await controlRepo(parts, caller);
  const task = await new TaskFolder(parts.host, repo_root).read(task_id);
  const key = { repo_root, repo_key, task_id };
  const work: Work = await parts.ledger.transact(async (tx) => ({
    task,
    linked: await linkedTo(tx, key, full),
    shares: await sharesOf(tx, key),
    dispatches: await tx.dispatches.list({ of: key }),
    proofs: await tx.chunks.proofs(key),
  }));
  await markStale(work, new Repo(repo_root, caller.env), caller.env);
  return work;
}

/** Only a chunk's latest proofs can be shown, so the others are not looked into. */
async function markStale({ proofs, shares, dispatches }: Work, repo: Repo, env: Env): Promise<void> {
  for (const own of grouped(proofs, ({ chunk_id }) => chunk_id).values()) {
    const last = own.at(-1);
    if (!last?.verification.passed) continue;
    const dispatch = dispatches.find(({ id }) => id === last.source_id);
    last.stale = await (dispatch
      ? isDispatchWorkGone(repo, dispatch, last.verification, env)
      : isStale(last.verification, env));
  }
  for (const own of grouped(shares.filter(gradeIn), ({ chunk_id }) => chunk_id).values()) {
    const last = own.at(-1);
    if (!last) continue;
    const { run, requirement_id } = last;
    last.stale = await isRunWorkGone(new Repo(run.repo_path, env), run, cardsCovering(run.cards, requirement_id));
  }
}

async function linkedTo(tx: Tx, key: TaskKey, full: boolean): Promise<Linked[]> {
  const links = grouped(await tx.links.of(key), ({ session_id }) => session_id);
  const sessions = await tx.sessions.list({ ids: [...links.keys()] }, full);
  return sessions
    .flatMap((session) =>
      (links.get(session.id) ?? []).map(({ session_id: _, repo_key: __, ...link }) => ({ link, session })),
    )
    .sort((a, b) => a.link.stage.localeCompare(b.link.stage));
}

async function sharesOf(tx: Tx, key: TaskKey): Promise<Share[]> {
  const shares: Share[] = [];
  for (const [id, chunks] of grouped(await tx.chunks.inRuns(key), ({ run_id }) => run_id)) {
    const [run, usage] = [await runView(tx, await tx.runs.get(id)), await tx.usage.groups(id)];
    shares.push(...chunks.map(({ chunk_id, requirement_id }) => ({ chunk_id, requirement_id, run, usage })));
  }
  return shares;
}

function reviewOf(work: Work, chunk: Chunk): ChunkReview {
  const isOwn = ({ chunk_id }: { chunk_id: string }): boolean => chunk_id === chunk.id;
  const linked = work.linked.filter(({ link }) => isOwn(link));
  const shares = work.shares.filter(isOwn);
  const proofs = [...shares.flatMap(proofInRun), ...work.proofs.filter(isOwn).map(proofOnRecord)];
  const byStage = grouped(linked, ({ link }): Stage => link.stage);
  return {
    type: "chunk",
    task: work.task,
    chunk,
    ...totalOf(linked, shares.flatMap(usageOfCards)),
    proof: proofs.sort((a, b) => a.at.localeCompare(b.at)).at(-1) ?? null,
    linked_sessions_by_stage: [...byStage].map(([stage, sessions]) => ({
      stage,
      total_cost_usd: totalOf(sessions, []).total_cost_usd,
      sessions,
    })),
    runs: shares.toReversed().map((share) => {
      const { total_cost_usd: cost_usd, priced } = totalOf([], usageOfCards(share));
      return { run_id: share.run.id, status: share.run.status, proof: gradeIn(share), cost_usd, priced };
    }),
    dispatch_runs: work.dispatches.filter(isOwn),
  };
}

/** Planning belongs to no chunk, and counts for the task alone. */
function usageOfCards({ run, usage, requirement_id }: Share): UsageGroup[] {
  const cards = run.cards.filter(({ covers, covered_before = [] }) =>
    [...covers, ...covered_before].includes(requirement_id),
  );
  return usage.filter(({ card_id }) => cards.some(({ id }) => id === card_id));
}

function gradeIn({ run, requirement_id }: Share): ChunkProof["grade"] {
  return run.requirements.find(({ id }) => id === requirement_id)?.proof ?? null;
}

/** Nothing while the run has neither proven the chunk nor given up on it. */
function proofInRun(share: Share): ChunkProof[] {
  const { run } = share;
  const cards = cardsCovering(run.cards, share.requirement_id);
  const [grade, reasons] = [gradeIn(share), cards.flatMap(({ blocked_reason }) => blocked_reason ?? [])];
  if (!grade && (reasons.length === 0 || (isActive(run) && cards.some(({ phase }) => phase)))) return [];
  const times = cards.flatMap(({ attempts }) => attempts.flatMap(({ ended_at }) => ended_at ?? []));
  const witnesses = cards.flatMap(({ evidence }) => evidence?.witnesses ?? []);
  return [
    {
      grade,
      source: "run",
      source_id: run.id,
      at: times.sort().at(-1) ?? run.created_at,
      stale: share.stale ?? false,
      witnesses,
      reasons,
    },
  ];
}

function proofOnRecord({ source, source_id, at, verification, stale = false }: Work["proofs"][number]): ChunkProof {
  const { proof: grade, evidence, reasons } = verification;
  return { grade, source, source_id, at, stale, witnesses: evidence?.witnesses ?? [], reasons };
}

/** Each session and each of a run's calls counts once, however many chunks it served. */
function totalOf(linked: readonly Linked[], calls: readonly Usage[]): { total_cost_usd: number; priced: boolean } {
  const costs = [
    ...[...new Set(linked.map(({ session }) => session))].map(({ usage }) => usage ?? { cost_usd: 0, priced: false }),
    ...[...new Set(calls)].map(({ cost_usd }) => ({ cost_usd: cost_usd ?? 0, priced: cost_usd !== null })),
  ];
  const sum = costs.reduce((total, { cost_usd }) => total + cost_usd, 0);
  return { total_cost_usd: Number(sum.toFixed(6)), priced: costs.every(({ priced }) => priced) };
}
