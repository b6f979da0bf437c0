// A card's commit reads as one of the project's own, and ends with Foreman's trailers.

import { ForemanError, messageOf } from "../../../shared/protocol/errors.ts";
import type { RunSettings } from "../../../shared/protocol/options.ts";
import type { Evidence, Grade } from "../../../shared/protocol/run.ts";
import { oneLine, plain } from "../../../shared/util/text.ts";
import { compose } from "../../agents/prompt-text.ts";
import { inPackage } from "../../ecosystems/common/folders.ts";
import type { Repo } from "../../git/repo.ts";
import type { CardRecord, Finding, Proof, RunRecord } from "../../ledger/records.ts";
import { waiversOf } from "../../proof/findings.ts";
import { testNamed } from "../../proof/successors.ts";
import { secretsIn } from "../../secrets/scan.ts";
import { isRepair } from "../state/purpose.ts";
import { termsOfProof } from "./queue.ts";
import { trailersOf } from "./trailers.ts";

const CONVENTIONAL = /^([a-z]+(?:\([^)]*\))?!?): +(.*)/i;
const USUAL_TYPE = /^(feat|fix|chore|docs|refactor|test|build|ci|perf|style|revert)(\([^)]*\))?!?: /;
const WIDTH = 72;
const LINE = new RegExp(`(?=.{${WIDTH + 1}})(.{0,${WIDTH - 1}}\\S) +`, "gmy");
const CLOSING_TRAILERS = /(?<=\n)(\n(?!BREAKING)[A-Za-z][\w-]*(?<!\bR\d+): .*)+$/;
/** conventional-changelog reads a breaking change up to an issue's number or a line between hyphens, trailers and all. */
const OPEN_NOTE = /\nBREAKING[ -]CHANGE(?!.*#\d)/s;
const END_OF_NOTE = "-trailers-";

/** Only Foreman may say that a commit is proven, and only the user that they sign it off. */
export function withoutTrailers(message: string): string {
  return plain(message)
    .replace(/^(Foreman-[\w-]+|Signed-off-by):.*(\n .*)*\n?/gim, "")
    .replaceAll(`\n${END_OF_NOTE}\n`, "\n")
    .replace(/[ \t]+$/gm, "")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** The executor's message or, where it wrote none or one with a secret, one from the card. */
export async function messageOrDefault(repo: Repo, run: RunRecord, card: CardRecord, given = ""): Promise<string> {
  const own = withoutTrailers(given);
  if (own && (await secretsIn([own])).length === 0) return own;
  const { id, title, covers } = card.spec;
  const requirements = run.checklist.requirements.filter((requirement) => covers.includes(requirement.id));
  const body = requirements.map((requirement) => `${requirement.id}: ${oneLine(requirement.text)}`).join("\n");
  const subjects = await repo.subjects(run.base_commit);
  return subjects.filter((subject) => USUAL_TYPE.test(subject)).length > subjects.length / 2
    ? asConventional(compose(oneLine(title), body), card)
    : compose(oneLine(`${id}: ${isRepair(card) ? "Repair: " : ""}${title}`, 100), body);
}

/** The same words in the form of Conventional Commits, which is what most linters of messages ask for. */
export function asConventional(message: string, card: CardRecord): string {
  const [first = "", ...rest] = message.replace(`${card.id}: `, (id, at) => (at === 0 ? "" : id)).split("\n");
  const guessed = isRepair(card) || /^fix/i.test(first) ? "fix" : card.spec.kind === "keep" ? "chore" : "feat";
  const [, type = guessed, words = first] = (USUAL_TYPE.test(first.toLowerCase()) && CONVENTIONAL.exec(first)) || [];
  const lowered = words.replace(/^\p{Lu}+/u, (start) => start.toLowerCase()).replace(/\.+$/, "");
  const subject = `${type.toLowerCase()}: ${lowered}`;
  const body = subject.length > WIDTH ? [words, "", ...rest] : rest;
  const wrapped = body.map((line) => line.replace(LINE, "$1\n"));
  return withoutTrailers(compose(oneLine(subject, WIDTH), wrapped.join("\n").trim()));
}

export interface CardCommit {
  run: RunRecord;
  card: CardRecord;
  /** Without Foreman's trailers. */
  message: string;
  conclusion: { proof: Grade; evidence: Evidence };
  /** Absent for work that was accepted. */
  proven?: Proof;
  waived?: readonly Finding[];
}

export async function fullMessage(
  repo: Repo,
  { run, card, message, conclusion, proven, waived = [] }: CardCommit,
): Promise<string> {
  const { gate, kind, may_amend, amendable = [] } = termsOfProof(card, proven);
  // A trailer for each test would be too many, so a later proof may amend their files.
  const files = amendable.flatMap((label) => testNamed(label).file ?? []);
  const { proof, evidence } = conclusion;
  const overturned = [...new Set(waived.map(({ code }) => code))];
  const trailers = trailersOf(run.id, {
    card: card.id,
    proof,
    gate,
    kind,
    may_amend: [...new Set([...may_amend, ...files.map((file) => inPackage(run.settings.package, file))])],
    overturned,
    waivers: waiversOf(waived),
  });
  if (run.settings.signoff) trailers.push(`Signed-off-by: ${await repo.committer()}`);
  // Git reads trailers from the last paragraph alone.
  const own = CLOSING_TRAILERS.exec(message)?.[0] ?? "";
  const text = compose(
    message.slice(0, message.length - own.length).trimEnd(),
    OPEN_NOTE.test(message) && END_OF_NOTE,
    proof === "accepted" && oneLine(evidence.note).replace(LINE, "$1\n"),
    run.settings.mock && "Written in a run with the scripted model.",
  );
  return [text, own, ...trailers].join("\n");
}

export async function commitCard(repo: Repo, tree: string, parent: string, made: CardCommit): Promise<string> {
  return repo.commit(tree, parent, await fullMessage(repo, made), { sign: made.run.settings.sign });
}

/** Tried before any work is paid for. */
export async function requireSigning(repo: Repo, { sign, signoff }: RunSettings): Promise<void> {
  const refuse = (setting: string, advice: string) => (error: unknown) => {
    throw new ForemanError(
      "invalid_config",
      `\`${setting}\` is on, but Git cannot do that. ${advice}\n${messageOf(error)}`,
    );
  };
  if (signoff) await repo.committer().catch(refuse("signoff", "Set user.name and user.email."));
  if (sign)
    await repo
      .commit(await repo.git.run(["mktree"]), null, "A trial of signing", { sign })
      .catch(refuse("sign", "`git commit -S` must work without asking: put your key in gpg-agent or ssh-agent."));
}
