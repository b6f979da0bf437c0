// One step of a rebase: the next commit is replayed and proven, or handed to an executor; or the new branch takes over.

import type { Grade, Reason, Verification } from "../../../shared/protocol/run.ts";
import { oneLine, some } from "../../../shared/util/text.ts";
import { GRADES, refsOf } from "../../../shared/view/run-view.ts";
import { Halt } from "../../host/interruption.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { CardRecord, Rebase, Replayed, RunRecord } from "../../ledger/records.ts";
import { runView } from "../../ledger/views.ts";
import { verifyWith } from "../../proof/pipeline.ts";
import { describeReasons } from "../../roles/prompt.ts";
import { abandonRebase, asReplayed, retireMendingCard, tipOfRebase } from "../landing/replay.ts";
import { earlierGatesAt } from "../landing/tip.ts";
import { type BranchCommit, type CommitClaim, claimIn, commitsBetween, withClaim } from "../landing/trailers.ts";
import { moveRun } from "../moves.ts";
import { formerTips, notesOfRun, recordOrders } from "../orders.ts";
import { canMoveOn } from "../scheduler/agenda.ts";
import { freeCardId, newCard } from "../state/card.ts";
import { type ClosingParts, closingOrder } from "./close.ts";
import { unplannedIn } from "./plan.ts";

/** The run as the step found it. */
interface Step extends ClosingParts {
  run: RunRecord;
  cards: CardRecord[];
  rebase: Rebase;
}

type CardCommit = BranchCommit & { claim: CommitClaim };

export async function advanceRebase(parts: ClosingParts, runId: string): Promise<void> {
  const { ledger, repo } = parts;
  const [run, cards] = await ledger.transact(
    async (tx) => [await tx.runs.get(runId), await tx.cards.list(runId)] as const,
  );
  if (!run.rebase) return;
  const step = { ...parts, run, cards, rebase: run.rebase };
  const next = (await commitsBetween(repo, run.base_commit, run.head_commit))[run.rebase.replayed.length];
  const mending = cards.find(({ id }) => id === run.rebase?.mending?.card);
  try {
    if (!next) return await takeOver(step);
    const { claim } = next;
    if (!claim) return await giveUp(step, `${next.commit.slice(0, 7)} is no card's commit.`);
    await (mending ? takeMended(step, { ...next, claim }, mending) : replay(step, { ...next, claim }));
  } catch (error) {
    // The new base is broken, which no resume would change.
    if (!(error instanceof Halt) || (error.code !== "sweep_failing" && error.code !== "setup_failed")) throw error;
    await giveUp(step, error.message);
  }
}

/** A person may have canceled the rebase meanwhile, or ordered another. */
function whileWanted({ ledger, run, rebase }: Step, work: (tx: Tx) => Promise<unknown>): Promise<unknown> {
  return ledger.transact(async (tx) => (await tx.runs.get(run.id)).rebase?.id === rebase.id && work(tx));
}

async function replay(step: Step, old: CardCommit): Promise<void> {
  const { repo, job, rebase } = step;
  const { claim } = old;
  job.log.heading(`rebase: ${claim.card}, ${old.commit.slice(0, 7)}`);
  const { tree, conflicts } = await repo.pick(tipOfRebase(rebase), old.commit);
  if (conflicts.length > 0)
    return handOver(step, old, [{ code: "conflict", message: `It conflicts in ${some(conflicts)}.` }]);
  if (claim.proof === "accepted") return keep(step, old, { tree, claim });

  const commit = await repo.commit(tree, tipOfRebase(rebase), "A card, replayed for its proof");
  let result = await proveAgain(step, commit, claim);
  const isThere = !result.passed && result.reasons.every(({ code }) => code === "passes_without_change");
  if (isThere) result = await proveAgain(step, commit, { ...claim, kind: "keep" });
  if (!result.proof || !result.evidence) return handOver(step, old, result.reasons);

  const proof = weaker(claim.proof, result.proof);
  const note = isThere ? `Since the rebase onto ${rebase.onto}, its gate passes without it.` : result.evidence.note;
  const evidence = isThere || proof !== claim.proof ? { witnesses: result.evidence.witnesses, note } : undefined;
  await keep(step, old, { tree, claim: { ...claim, proof, kind: isThere ? "keep" : claim.kind }, evidence });
}

function weaker(a: Grade, b: Grade): Grade {
  return GRADES.indexOf(a) > GRADES.indexOf(b) ? a : b;
}

async function proveAgain(step: Step, commit: string, claim: CommitClaim): Promise<Verification> {
  const { repo, worker, job } = step;
  const { run, cards } = asReplayed(step.run, step.cards, step.rebase);
  const { gate, kind, may_amend, overturned, waivers = overturned } = claim;
  const base = run.head_commit;
  const own = cards.filter(({ id }) => id === claim.card);
  const earlierGates = await earlierGatesAt(repo, run, cards, base, { commit, cards: own });
  const isRepair = step.rebase.replayed.some(({ card }) => card === claim.card);
  return verifyWith(
    {
      prove: (order) => worker.prove({ ...order, isRepair }, job),
      sweep: (batch) => worker.sweep({ ...batch, isRepair, completes: [] }, job),
    },
    { base, commit, gate, kind, may_amend, waivers, earlierGates },
  );
}

/** Commits the tree on the new branch, with the old commit's words. */
async function keep(
  step: Step,
  old: CardCommit,
  { tree, claim, evidence }: { tree: string; claim: CommitClaim } & Pick<Replayed, "evidence">,
): Promise<void> {
  const { repo, run, rebase } = step;
  const message = withClaim(old.message.trimEnd(), run.id, claim);
  const commit = await repo.commit(tree, tipOfRebase(rebase), message, { sign: run.settings.sign });
  await repo.setRef(`${refsOf(run.id)}/rebase`, commit);
  const lowered = claim.proof === old.claim.proof ? undefined : claim.proof;
  const replayed = [...rebase.replayed, { card: claim.card, commit, lowered, evidence }];
  await whileWanted(step, async (tx) => {
    await retireMendingCard(tx, run.id, rebase);
    await tx.runs.update(run.id, { rebase: { ...rebase, replayed, mending: null } });
    if (rebase.mending) await announce(tx, run.id, rebase.mending.card, `${claim.card} is mended for the new base.`);
  });
}

async function announce(tx: Tx, runId: string, cardId: string, summary: string): Promise<void> {
  const cards = (await runView(tx, await tx.runs.get(runId))).cards.filter(({ id }) => id === cardId);
  await tx.emit(runId, { type: "replanned", card_id: cardId, summary, cards });
}

/** Makes a card of the commit, on the terms that it landed with. Accepted work claims nothing, so only the sweep holds it. */
async function handOver(step: Step, { commit, claim }: CardCommit, reasons: Reason[]): Promise<void> {
  const { run, rebase } = step;
  const task = `${claim.card} has landed, and is being moved onto ${rebase.onto}, where it does not hold as it is. Mend it, keeping both what it did and what the new base does.`;
  await whileWanted(step, async (tx) => {
    const { spec, notes, executor_model } = await tx.cards.get({ run_id: run.id, id: claim.card });
    const { gate, kind, may_amend, waivers = [] } = claim;
    const id = freeCardId(`${claim.card}-rebase`, await tx.cards.outlines(run.id));
    const isAccepted = claim.proof === "accepted";
    const terms = isAccepted
      ? { test_strategy: "true", kind: "keep" as const, covers: [], acceptance_criteria: [] }
      : { test_strategy: gate, kind, covers: spec.covers, acceptance_criteria: spec.acceptance_criteria };
    const mending = {
      ...{ id, title: spec.title, description: spec.description, depends_on: [], may_amend, replays: claim.card },
      ...{ ...terms, acceptance_criteria: [...terms.acceptance_criteria, "Nothing that the new base does is undone"] },
    };
    const told = [
      ...new Set([...notes, ...notesOfRun(await tx.runs.get(run.id))]),
      `${task}\n${describeReasons(reasons)}`,
    ];
    const state = { status: "ready", vetted: true, replanned: true, own_gate: claim.proof === "proven" } as const;
    await tx.cards.insert([newCard(run.id, mending, { ...state, waivers, executor_model, notes: told })]);
    await announce(tx, run.id, id, `${claim.card} goes to the executor. ${oneLine(reasons[0]?.message ?? "", 200)}`);
    await tx.runs.update(run.id, { rebase: { ...rebase, mending: { card: id, commit } } });
  });
}

async function takeMended(
  step: Step,
  old: CardCommit,
  { commit, evidence, blocked_reason }: CardRecord,
): Promise<void> {
  const { repo, rebase } = step;
  const own = commit && claimIn((await commitsBetween(repo, `${commit}^`, commit))[0]?.message ?? "");
  if (!own) return giveUp(step, `${old.claim.card} could not be mended.\n${blocked_reason?.message}`);
  const isAccepted = old.claim.proof === "accepted";
  const claim = isAccepted ? old.claim : { ...own, card: old.claim.card, proof: weaker(old.claim.proof, own.proof) };
  const note = `The executor mended it for the rebase onto ${rebase.onto}. ${evidence?.note ?? ""}`.trim();
  // Only a change has witnesses of its own.
  const shown = { ...(claim.kind === "change" && evidence), note };
  await keep(step, old, { tree: commit, claim, evidence: isAccepted ? undefined : shown });
}

/** The new branch gets the closing check before the old one is given up. */
async function takeOver(step: Step): Promise<void> {
  const { repo, worker, job, rebase } = step;
  const { run, cards } = asReplayed(step.run, step.cards, rebase);
  const order = await closingOrder(
    repo,
    run,
    cards.filter(({ status, proof }) => status !== "done" || proof),
  );
  const closing = await worker.closingCheck(order, job);
  const failure = closing.sweep ?? [...closing.gates, ...closing.holdout][0]?.reason;
  if (failure) return giveUp(step, `The new branch fails the closing check. ${failure.message}`);

  const before = step.run.head_commit;
  await repo.setRef(`${refsOf(run.id)}/before-rebase/${formerTips(run).length + 1}`, before);
  await whileWanted(step, async (tx) => {
    const { cards: moved } = asReplayed(run, await tx.cards.list(run.id), rebase);
    for (const { commit, proof, earned, evidence, ...card } of moved.filter((one) => one.commit))
      await tx.cards.update(card, { commit, proof, earned, evidence });
    await tx.runs.update(run.id, { base_commit: run.base_commit, head_commit: run.head_commit, rebase: null });
    await recordOrders(tx, run.id, [{ kind: "rebased", about: null, text: rebase.onto, before }]);
  });
}

/** Other cards go on from the old base. With none, the run must not end as though all had gone well. */
function giveUp({ finish, rebase }: Step, why: string): Promise<void> {
  return finish(async (tx, now) => {
    if (now.rebase?.id !== rebase.id) return;
    await abandonRebase(tx, now.id, why);
    const { due } = await unplannedIn(tx, now.id);
    if (now.status !== "running" || due.length > 0 || canMoveOn(await tx.cards.outlines(now.id), now.settings)) return;
    const message = `The rebase onto ${rebase.onto} did not succeed, and the branch is as it was. ${why}`;
    await moveRun(tx, await tx.runs.get(now.id), "block", { reason: { code: "rebase_failed", message } });
  });
}
