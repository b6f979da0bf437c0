// A card's commit carries its own claim, so that it can be proven again from Git alone.

import * as z from "zod";
import { Grade, ReasonCode } from "../../../shared/protocol/run.ts";
import { parseJson } from "../../../shared/util/json.ts";
import type { Repo } from "../../git/repo.ts";
import type { CardRecord, RunRecord } from "../../ledger/records.ts";

const CommitClaim = z.object({
  card: z.string(),
  proof: Grade,
  gate: z.string(),
  kind: z.enum(["change", "keep", "rework"]),
  may_amend: z.array(z.string()),
  overturned: z.array(ReasonCode),
  waivers: z.array(z.string()).optional(),
});
export type CommitClaim = z.infer<typeof CommitClaim>;

/** A commit of the first release names the kinds of finding that were overturned, and no waiver. */
export function unrecordedRulings({ overturned, waivers = [] }: CommitClaim): ReasonCode[] {
  return waivers.length === 0 ? overturned : [];
}

/** Linters of messages refuse long lines, and Git takes an indented one as part of the trailer above. */
const WIDTH = 72;
const PLAIN = /^(?!["{ ])[ -~]{1,52}(?<! )$/;

export function trailersOf(runId: string, claim: CommitClaim): string[] {
  const values = {
    Run: [runId],
    Card: [claim.card],
    Proof: [claim.proof],
    Gate: [claim.gate],
    Kind: claim.kind === "change" ? [] : [claim.kind],
    "May-Amend": claim.may_amend,
    Overturned: claim.overturned,
    Waiver: claim.waivers ?? [],
  };
  const written = (name: string, value: string): string =>
    PLAIN.test(value) ? `Foreman-${name}: ${value}` : folded(`Foreman-${name}: `, JSON.stringify(value));
  return Object.entries(values).flatMap(([name, all]) => all.map((value) => written(name, value)));
}

/**
 * A line ends between words, and the next one starts with the fold's own space and then the text's. Only a word that
 * fits on no line is broken, after a slash if it has one.
 */
function folded(start: string, text: string): string {
  const lines = [start];
  const add = (piece: string): void => {
    const last = lines.at(-1) ?? "";
    if (last === start || last.length + piece.length <= WIDTH) lines[lines.length - 1] += piece;
    else lines.push(` ${piece}`);
  };
  for (const [index, word] of text.split(/(?<=\S)(?= )/).entries()) {
    const room = WIDTH - (index === 0 ? start.length : 1);
    const pieces = word.length <= room ? [word] : word.split(/(?<=\/)/);
    for (const piece of pieces) piece.match(new RegExp(`.{0,${room - 1}}\\S|.+`, "gsu"))?.forEach(add);
  }
  return lines.join("\n");
}

/** Extended regular expressions for lines that only this card's commit has, or that of a part which it was split into. */
export function patternsOfCard(runId: string, cardId: string): string[] {
  return [`Foreman-Run: ${runId}`, `Foreman-Card: ${cardId}(-[0-9]+)*`];
}

/** A card's message with another claim. */
export function withClaim(message: string, runId: string, claim: CommitClaim): string {
  const start = message.lastIndexOf("\nForeman-Run: ");
  const others = message.slice(start).replace(/\nForeman-[\w-]+:.*(\n .*)*/g, "");
  return `${message.slice(0, start)}\n${trailersOf(runId, claim).join("\n")}${others}`;
}

/** Null for a commit that Foreman did not make for a card. */
export function claimIn(message: string): CommitClaim | null {
  const start = message.lastIndexOf("\nForeman-Run: ");
  const lines = start < 0 ? [] : message.slice(start).replaceAll("\n ", "").split("\n");
  const all = (name: string): unknown[] =>
    lines
      .flatMap((line) => (line.startsWith(`Foreman-${name}: `) ? line.slice(`Foreman-${name}: `.length) : []))
      .map((value) => (/^["{]/.test(value) ? (parseJson(value) ?? value) : value));
  // The first release wrote it all as JSON.
  const [whole] = all("Claim");
  const claim = whole ?? {
    card: all("Card")[0],
    proof: all("Proof")[0],
    gate: all("Gate")[0],
    kind: all("Kind")[0] ?? "change",
    may_amend: all("May-Amend"),
    overturned: all("Overturned"),
    waivers: all("Waiver"),
  };
  return CommitClaim.safeParse(claim).data ?? null;
}

/** One commit of a branch. */
export interface BranchCommit {
  commit: string;
  parents: string[];
  /** In seconds. It stays the same when the commit is made again elsewhere. */
  authored: number;
  message: string;
  claim: CommitClaim | null;
}

/** The commits that `git log` selects with these arguments, oldest first. */
export async function commitsIn(repo: Repo, selection: readonly string[]): Promise<BranchCommit[]> {
  const flags = ["-z", "--reverse", "--topo-order", "--no-show-signature", "--format=%H %at %P%n%B"];
  return (await repo.git.fields(["log", ...flags, ...selection, "--"])).map((text) => {
    const [commit = "", authored, ...parents] = text.slice(0, text.indexOf("\n")).trim().split(" ");
    const message = text.slice(text.indexOf("\n") + 1);
    return { commit, parents, authored: Number(authored), message, claim: claimIn(message) };
  });
}

/** With those that a merge brought in. */
export function commitsBetween(repo: Repo, base: string, head: string): Promise<BranchCommit[]> {
  return commitsIn(repo, [head, `^${base}`]);
}

export async function commitAt(repo: Repo, commit: string): Promise<BranchCommit> {
  const [found] = await commitsIn(repo, ["--no-walk", commit]);
  if (!found) throw new Error(`Git says nothing of ${commit}.`);
  return found;
}

/** All that these cards have landed. A card that was merged before a rebase has its commit below the run's base. */
export async function commitsOfCards(
  repo: Repo,
  { base_commit, head_commit }: Pick<RunRecord, "base_commit" | "head_commit">,
  cards: readonly Pick<CardRecord, "id" | "commit">[],
): Promise<(BranchCommit & { claim: CommitClaim })[]> {
  const onBranch = await commitsBetween(repo, base_commit, head_commit);
  const listed = new Set(onBranch.map(({ commit }) => commit));
  const below = cards.flatMap(({ commit }) => (commit && !listed.has(commit) ? commit : []));
  const merged = below.length > 0 ? await commitsIn(repo, ["--no-walk", "--ignore-missing", ...below]) : [];
  const ids = new Set(cards.map(({ id }) => id));
  return [...merged, ...onBranch].flatMap(({ claim, ...rest }) =>
    claim && ids.has(claim.card) ? { ...rest, claim } : [],
  );
}
