import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Params, Result } from "../../../shared/protocol/methods.ts";
import { currentEnv } from "../../../shared/util/env.ts";
import { clip } from "../../../shared/util/text.ts";
import type { Repo } from "../../git/repo.ts";
import type { Parts } from "../../ledger/parts.ts";
import { type CardRecord, NO_COMMIT, type RunRecord } from "../../ledger/records.ts";
import { repoOfRun } from "../landing/tip.ts";
import { commitsBetween, commitsOfCards } from "../landing/trailers.ts";
import { sinceLanding } from "../state/handoff.ts";

/** For a view. A command gets all of it. */
const DIFF_CHARACTERS = 1_000_000;

type Diff = Omit<Result<"run/diff">, "run">;

export async function cardDiff(parts: Parts, request: Params<"card/diff">): Promise<Result<"card/diff">> {
  const [run, card] = await parts.ledger.transact(async (tx) => {
    const found = await tx.runs.find(request.run);
    return [found, await tx.cards.find(found.id, request.card)] as const;
  });
  const { commits, diff } = await diffOfCard(parts, run, card, request.attempt);
  return { commit: commits.at(-1) ?? null, diff: clip(diff, DIFF_CHARACTERS) };
}

export async function commitDiff(run: RunRecord, commit: string): Promise<Result<"run/commit">> {
  const repo = await repoOfRun(run, currentEnv());
  return { diff: clip(await repo.diff(`${commit}^`, commit), DIFF_CHARACTERS) };
}

export async function runDiff(parts: Parts, run: RunRecord, of: string | undefined): Promise<Diff> {
  const repo = await repoOfRun(run, currentEnv());
  if (of === undefined) {
    const commits = (await commitsBetween(repo, run.base_commit, run.head_commit)).map(({ commit }) => commit);
    return { commits, diff: await repo.diff(run.base_commit, run.head_commit) };
  }
  const cards = await parts.ledger.transact((tx) => tx.cards.list(run.id));
  const card = cards.find(({ id }) => id.toLowerCase() === of.toLowerCase());
  if (card) return diffOfCard(parts, run, card);
  const id = of.toUpperCase();
  if (!run.checklist.requirements.some((requirement) => requirement.id === id))
    throw new ForemanError("card_not_found", `${run.id} has no card or requirement "${of}". See \`foreman run show\`.`);
  const own = cards.filter(({ spec }) => [...spec.covers, ...(spec.covered_before ?? [])].includes(id));
  return joined(repo, await landedBy(repo, run, own));
}

/** A commit, and what to call it where there are several. */
interface Piece {
  commit: string;
  title: string;
}

async function landedBy(repo: Repo, run: RunRecord, cards: readonly CardRecord[]): Promise<Piece[]> {
  return (await commitsOfCards(repo, run, cards)).map(({ commit, message }) => ({
    commit,
    title: message.split("\n")[0] ?? "",
  }));
}

/** All that it has landed, and after that the last work that has not, such as a repair. */
async function diffOfCard({ ledger }: Parts, run: RunRecord, card: CardRecord, attempt?: number): Promise<Diff> {
  if (run.head_commit === NO_COMMIT) return { commits: [], diff: "" };
  const repo = await repoOfRun(run, currentEnv());
  const attempts = await ledger.transact((tx) => tx.attempts.list(run.id, card.id));
  const unlanded = card.commit
    ? card.status === "done" || card.status === "archived"
      ? []
      : sinceLanding(attempts)
    : attempts;
  const last = (attempt ? attempts.filter(({ number }) => number === attempt) : unlanded).findLast(
    (one) => one.submission,
  );
  // Git may have pruned it, if it held a secret or the run's refs were cleared.
  const work = last?.submission && (await repo.resolve(last.submission.commit));
  return joined(repo, [
    ...(attempt || !card.commit ? [] : await landedBy(repo, run, [card])),
    ...(work ? [{ commit: work, title: `(attempt ${last.number}, which has not landed)` }] : []),
  ]);
}

async function joined(repo: Repo, pieces: readonly Piece[]): Promise<Diff> {
  const diffs: string[] = [];
  for (const { commit, title } of pieces)
    diffs.push(
      (pieces.length > 1 ? `commit ${commit.slice(0, 7)} ${title}\n` : "") + (await repo.diff(`${commit}^`, commit)),
    );
  return { commits: pieces.map(({ commit }) => commit), diff: diffs.join("\n") };
}
