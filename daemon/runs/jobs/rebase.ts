// One step of a rebase: the next commit is replayed and proven, or handed to an executor; or the new branch takes over.

import type { Reason, Verification } from "../../../shared/protocol/run.ts";
import { oneLine, some } from "../../../shared/util/text.ts";
import { refsOf, weakest } from "../../../shared/view/run-view.ts";
import { Halt } from "../../host/interruption.ts";
import type { Landing } from "../../ledger/evidence-records.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { CardRecord, Rebase, RebaseWork, Replayed } from "../../ledger/records.ts";
import { runView } from "../../ledger/views.ts";
import { verifyWith } from "../../proof/pipeline.ts";
import { standingFailures } from "../../proof/tree-check.ts";
import { describeReasons } from "../../roles/prompt.ts";
import { checkOfTree } from "../evidence/entries.ts";
import { acceptedIn, gateWalkthrough, holdingCards, treeOrder } from "../evidence/held.ts";
import { factsOf, type RunFacts } from "../facts.ts";
import { earlierGatesFor } from "../landing/nearest-gates.ts";
import { abandonRebase, asReplayed, replayedLandings, retireMendingCard, tipOfRebase } from "../landing/replay.ts";
import { unmergedWork, workOfRun } from "../landing/run-work.ts";
import { advanceTip } from "../landing/tip.ts";
import {
  type BranchCommit,
  type CommitClaim,
  commitAt,
  commitsBetween,
  unrecordedRulings,
  withClaim,
} from "../landing/trailers.ts";
import { formerTips, notesOfRun, recordOrders } from "../orders.ts";
import { freeCardId, newCard } from "../state/card.ts";
import { firstPurposeOf, rulesOfPurpose } from "../state/purpose.ts";
import type { ClosingParts } from "./close.ts";

/** The run as the step found it. */
interface RebaseStep extends ClosingParts {
  facts: RunFacts;
  rebase: Rebase;
}

type CardCommit = BranchCommit & { claim: CommitClaim };

export async function advanceRebase(parts: ClosingParts, runId: string): Promise<void> {
  const { ledger, repo } = parts;
  const facts = await ledger.transact((tx) => factsOf(tx, runId));
  const { rebase } = facts.run;
  if (!rebase) return;
  const step = { ...parts, facts, rebase };
  if (!rebase.work) return settleWork(step);
  const due = rebase.work.commits[rebase.replayed.length];
  try {
    if (!due) return await takeOver(step, rebase.work);
    const next = await commitAt(repo, due);
    const { claim } = next;
    if (!claim || !facts.evidence.cards.has(claim.card)) return await replayUsersCommit(step, next);
    const mending = facts.cards.find(({ id }) => id === rebase.mending?.card);
    await (mending ? takeMended(step, { ...next, claim }, mending) : replay(step, { ...next, claim }));
  } catch (error) {
    // The new base is broken, which no resume would change.
    if (!(error instanceof Halt) || (error.code !== "sweep_failing" && error.code !== "setup_failed")) throw error;
    await giveUp(step, error.message);
  }
}

/** A person may have canceled the rebase meanwhile, or ordered another. */
async function whileWanted({ ledger, facts, rebase }: RebaseStep, work: (tx: Tx) => Promise<unknown>): Promise<void> {
  await ledger.transact(async (tx) => (await tx.runs.get(facts.run.id)).rebase?.id === rebase.id && work(tx));
}

async function settleWork(step: RebaseStep): Promise<void> {
  const { repo, facts, rebase } = step;
  const { run } = facts;
  const whole = await workOfRun(repo, run);
  const unmerged = await unmergedWork(repo, run, whole, rebase.base);
  // What was sent and is no longer there, the person has taken out on purpose.
  const sent = rebase.takes_in ? await commitsBetween(repo, run.base_commit, rebase.takes_in.sent) : [];
  const commits = unmerged.commits.filter(({ commit }) => !sent.some((one) => one.commit === commit));
  const parents = [...new Set([run.head_commit, whole.tip, ...whole.beside.slice(-1).map(({ commit }) => commit)])];
  const before =
    parents.length > 1 ? await repo.commit(whole.tip, parents, "The run and its branch, before a rebase") : whole.tip;
  await repo.setRef(`${refsOf(run.id)}/before-rebase/${formerTips(run).length + 1}`, before);
  const replaying = new Set(commits.map(({ claim }) => claim?.card));
  const work: RebaseWork = {
    before,
    commits: commits.map(({ commit }) => commit),
    merged: facts.cards.flatMap(({ id, commit }) => (commit && !replaying.has(id) ? id : [])),
  };
  await whileWanted(step, (tx) => tx.runs.update(run.id, { rebase: { ...rebase, work } }));
}

/** It claims nothing, so only the tree check at the end holds it. */
async function replayUsersCommit(step: RebaseStep, old: BranchCommit): Promise<void> {
  const { tree, conflicts } = await step.repo.pick(tipOfRebase(step.rebase), old.commit);
  if (conflicts.length === 0) return keep(step, old, { tree, claim: null });
  const advice = "Take it off the branch, and make it again after the rebase.";
  await giveUp(step, `Your commit ${old.commit.slice(0, 7)} conflicts in ${some(conflicts)}. ${advice}`);
}

async function replay(step: RebaseStep, old: CardCommit): Promise<void> {
  const { repo, job, rebase } = step;
  const { claim } = old;
  job.log.heading(`rebase: ${claim.card}, ${old.commit.slice(0, 7)}`);
  const { tree, conflicts } = await repo.pick(tipOfRebase(rebase), old.commit);
  if (conflicts.length > 0)
    return handOver(step, old, [{ code: "conflict", message: `It conflicts in ${some(conflicts)}.` }]);
  if (claim.proof === "accepted") return keep(step, old, { tree, claim });

  const commit = await repo.commit(tree, tipOfRebase(rebase), "A card, replayed for its proof");
  let result = await proveAgain(step, commit, old);
  const isThere = !result.passed && result.reasons.every(({ code }) => code === "passes_without_change");
  if (isThere) result = await proveAgain(step, commit, { ...old, claim: { ...claim, kind: "keep" } });
  if (!result.proof || !result.evidence) return handOver(step, old, result.reasons);

  const proof = weakest([claim.proof, result.proof]) ?? result.proof;
  const note = isThere ? `Since the rebase onto ${rebase.onto}, its gate passes without it.` : result.evidence.note;
  const evidence = isThere || proof !== claim.proof ? { witnesses: result.evidence.witnesses, note } : undefined;
  await keep(step, old, { tree, claim: { ...claim, proof, kind: isThere ? "keep" : claim.kind }, evidence });
}

async function proveAgain(step: RebaseStep, commit: string, old: CardCommit): Promise<Verification> {
  const { claim } = old;
  const walkthrough = gateWalkthrough(step.facts.evidence, claim.card, old.commit);
  const { repo, worker, job, rebase } = step;
  const facts = asReplayed(step.facts, rebase);
  const { gate, kind, may_amend, waivers = [] } = claim;
  const base = facts.run.head_commit;
  const cards = facts.cards.filter(({ id }) => id === claim.card);
  const earlierGates = await earlierGatesFor(repo, facts, { base, commit, cards });
  // A card's second commit is a repair.
  const fromNothing = rebase.replayed.some(({ card }) => card === claim.card);
  const accepted = acceptedIn(facts.evidence);
  return verifyWith(
    {
      prove: (order) => worker.prove({ ...order, fromNothing }, job),
      sweep: (batch) => worker.sweep({ ...batch, fromNothing, accepted, completes: [] }, job),
    },
    { base, commit, gate, kind, may_amend, waivers, earlierGates, walkthrough },
    unrecordedRulings(claim),
  );
}

/** Commits the tree on the new branch, with the old commit's words and author. */
async function keep(
  step: RebaseStep,
  old: BranchCommit,
  { tree, claim, evidence }: { tree: string; claim: CommitClaim | null } & Pick<Replayed, "evidence">,
): Promise<void> {
  const { repo, rebase } = step;
  const { id, settings } = step.facts.run;
  const message = claim && claim !== old.claim ? withClaim(old.message.trimEnd(), id, claim) : undefined;
  const commit = await repo.recommit(tree, tipOfRebase(rebase), old.commit, { message, sign: settings.sign });
  await repo.setRef(`${refsOf(id)}/rebase`, commit);
  const lowered = claim?.proof === old.claim?.proof ? undefined : claim?.proof;
  const replayed = [...rebase.replayed, { card: claim?.card ?? null, commit, lowered, evidence }];
  await whileWanted(step, async (tx) => {
    await retireMendingCard(tx, id, rebase);
    await tx.runs.update(id, { rebase: { ...rebase, replayed, mending: null } });
    if (rebase.mending) await announce(tx, id, rebase.mending.card, `${claim?.card} is mended for the new base.`);
  });
}

async function announce(tx: Tx, runId: string, cardId: string, summary: string): Promise<void> {
  const cards = (await runView(tx, await tx.runs.get(runId))).cards.filter(({ id }) => id === cardId);
  await tx.emit(runId, { type: "replanned", card_id: cardId, summary, cards });
}

/** Makes a card of the commit, on the terms that it landed with. Accepted work claims nothing, so only the sweep holds it. */
async function handOver(step: RebaseStep, { commit, claim }: CardCommit, reasons: Reason[]): Promise<void> {
  const { rebase } = step;
  const { run, evidence } = step.facts;
  const task = `${claim.card} has landed, and is being moved onto ${rebase.onto}, where it does not hold as it is. Mend it, keeping both what it did and what the new base does.`;
  const isAccepted = claim.proof === "accepted";
  const landing = evidence.entries.findLast((one): one is Landing => one.kind === "landing" && one.commit === commit);
  await whileWanted(step, async (tx) => {
    const first = await tx.cards.get({ run_id: run.id, id: claim.card });
    const id = freeCardId(`${claim.card}-rebase`, await tx.cards.outlines(run.id));
    const spec = {
      id,
      title: first.spec.title,
      description: first.spec.description,
      covers: isAccepted ? [] : first.spec.covers,
      depends_on: [],
      kind: isAccepted || claim.kind !== "change" ? ("keep" as const) : ("change" as const),
      acceptance_criteria: [
        ...(isAccepted ? [] : first.spec.acceptance_criteria),
        "Nothing that the new base does is undone",
      ],
      test_strategy: isAccepted ? "true" : claim.gate,
      may_amend: first.spec.may_amend,
    };
    const card = newCard(run.id, spec, {
      purpose: {
        kind: "rebase",
        of: claim.card,
        witnesses: landing?.evidence.witnesses ?? [],
        amendable: [...rulesOfPurpose({ ...first, purpose: firstPurposeOf(first) }).amendable],
        claim: isAccepted ? "keep" : claim.kind,
      },
      status: "ready",
      vetted: true,
      replanned: true,
      own_gate: claim.proof === "proven",
      waivers: claim.waivers ?? [],
      executor_model: first.executor_model,
      notes: [...new Set([...first.notes, ...notesOfRun(run)]), `${task}\n${describeReasons(reasons)}`],
    });
    await tx.cards.insert([card]);
    await announce(tx, run.id, id, `${claim.card} goes to the executor. ${oneLine(reasons[0]?.message ?? "", 200)}`);
    await tx.runs.update(run.id, { rebase: { ...rebase, mending: { card: id, commit } } });
  });
}

/** The card keeps its witnesses, which the mended commit had to pass by name. */
async function takeMended(step: RebaseStep, old: CardCommit, mending: CardRecord): Promise<void> {
  const { repo, rebase, facts } = step;
  const { commit, blocked_reason } = mending;
  const own = commit && (await commitAt(repo, commit)).claim;
  if (!own) return giveUp(step, `${old.claim.card} could not be mended.\n${blocked_reason?.message}`);
  if (old.claim.proof === "accepted") return keep(step, old, { tree: commit, claim: old.claim });
  const proof = weakest([old.claim.proof, own.proof]) ?? own.proof;
  const shown = facts.evidence.cards.get(mending.id)?.landing.evidence;
  const note = `The executor mended it for the rebase onto ${rebase.onto}. ${shown?.note ?? ""}`.trim();
  // An arbiter may have let it change the witnesses, and then its own count.
  const evidence = proof === old.claim.proof ? { note } : { note, witnesses: shown?.witnesses ?? [] };
  await keep(step, old, { tree: commit, claim: { ...own, card: old.claim.card, proof }, evidence });
}

/** The new branch gets the tree check before the old one is given up. What failed on the old one is not its fault. */
async function takeOver(step: RebaseStep, { before }: RebaseWork): Promise<void> {
  const { worker, job, rebase } = step;
  const facts = asReplayed(step.facts, rebase);
  const { id, base_commit, head_commit } = facts.run;
  const order = treeOrder(facts, { base: base_commit, commit: head_commit, held: holdingCards(facts) });
  const result = await worker.checkTree({ ...order, namedAt: step.facts.run.head_commit }, job);
  const [failure] = standingFailures(result);
  if (failure) return giveUp(step, `The new branch fails the closing check. ${failure.finding.message}`);

  const landings = replayedLandings(step.facts, rebase);
  const check = checkOfTree(facts, head_commit, result);
  check.failures.push(...(facts.evidence.check?.failures.filter(({ card }) => card !== null) ?? []));
  await whileWanted(step, async (tx) => {
    const move = { from: step.facts.run.head_commit, to: head_commit, entries: [...landings, check] };
    const { merged, pull_request } = await tx.runs.get(id);
    await advanceTip(tx, id, { ...move, base: base_commit }, async () => {
      for (const { card, commit } of landings) await tx.cards.update({ run_id: id, id: card }, { commit });
    });
    await tx.runs.update(id, { rebase: null });
    if (pull_request && rebase.takes_in)
      await tx.runs.update(id, { pull_request: { ...pull_request, pushed: rebase.base } });
    // With nothing left to replay, the new tip is as merged as the old one was.
    if (merged && head_commit === base_commit) await tx.runs.update(id, { merged: { ...merged, commit: head_commit } });
    await recordOrders(tx, id, [{ kind: "rebased", about: null, text: rebase.onto, before }]);
  });
}

/** Other cards go on from the old base, but the run cannot end as though all had gone well. */
function giveUp({ finish, rebase }: RebaseStep, why: string): Promise<void> {
  return finish(async (tx, now) => {
    if (now.rebase?.id !== rebase.id) return;
    await abandonRebase(tx, now.id, why);
    const message = `The rebase onto ${rebase.onto} did not succeed, and the branch is as it was. ${why}`;
    await tx.runs.update(now.id, { rebase_failure: { code: "rebase_failed", message } });
  });
}
