// Which of the landed cards' gates new work meets. The closing check runs them all.

import { WALKTHROUGH_GATE } from "../../app/find.ts";
import type { Repo } from "../../git/repo.ts";
import { type CardRecord, NO_COMMIT } from "../../ledger/records.ts";
import type { HeldGate } from "../../proof/checks/held-gates.ts";
import { EARLIER_GATES } from "../../proof/earlier-gates.ts";
import { runsTests } from "../../proof/gate.ts";
import { type Claim, pathsOf } from "../../proof/sides.ts";
import { sweepOf } from "../../workspaces/project.ts";
import { gateOf, type HeldCard, holdingCards } from "../evidence/held.ts";
import type { RunFacts } from "../facts.ts";

export interface LandedGate {
  card: string;
  gate: string;
  commit: string;
}

/** Work that is to land: `commit` over `base`. */
export interface Arrival {
  base: string;
  commit: string;
  dependsOn: readonly string[];
}

/**
 * The gates that landed since `start`, those that the work is likeliest to break first: of the cards that it depends on,
 * then of those that touched its files, then the rest. Among equals, the latest is first.
 */
export async function nearestGates(
  repo: Repo,
  start: string,
  landed: readonly LandedGate[],
  { base, commit, dependsOn }: Arrival,
): Promise<string[]> {
  const gatesOf = (some: readonly LandedGate[]): string[] =>
    [...new Set(some.map(({ gate }) => gate))].filter((gate) => gate !== WALKTHROUGH_GATE);
  if (gatesOf(landed).length <= EARLIER_GATES) return gatesOf(landed);
  const files = pathsOf(await repo.changes(base, commit));
  const [all, touching] = await Promise.all([history(repo, start, base, []), history(repo, start, base, files)]);
  const ages = new Map(all.map((id, age) => [id, age]));
  const isNear = new Set(touching);
  const rank = (one: LandedGate): number => (dependsOn.includes(one.card) ? 0 : isNear.has(one.commit) ? 1 : 2);
  const age = (one: LandedGate): number => ages.get(one.commit) ?? all.length;
  return gatesOf(landed.toSorted((a, b) => rank(a) - rank(b) || age(a) - age(b)));
}

/** With no sweep known, the gates that had landed at the base of these cards' work serve as one, the nearest first. */
export async function earlierGatesFor(
  repo: Repo,
  facts: RunFacts,
  { base, commit, cards }: { base: string; commit: string; cards: readonly CardRecord[] },
): Promise<string[]> {
  const { run } = facts;
  if (sweepOf(run) || commit === NO_COMMIT) return [];
  const later = base === run.head_commit ? "" : await repo.git.run(["rev-list", `${base}..${run.head_commit}`]);
  const landed = holdingCards(facts).flatMap(({ landing }) => (later.includes(landing.commit) ? [] : landing));
  const dependsOn = cards.flatMap(({ spec }) => spec.depends_on);
  return nearestGates(repo, run.base_commit, landed, { base, commit, dependsOn });
}

/**
 * What work on the tip is held to. The sweep shows most witnesses by name. A gate that it does not stand for, such as a
 * `grep` or a script, is run if the work changes that card's files.
 */
export async function gatesHeldAtLanding(repo: Repo, facts: RunFacts, commit: string): Promise<HeldGate[]> {
  const { run } = facts;
  const held = holdingCards(facts);
  if (held.length === 0 || commit === NO_COMMIT) return [];
  const edited = sweepOf(run) ? (await repo.changes(run.head_commit, commit)).filter(({ before }) => before) : [];
  const near = await cardsTouching(repo, facts, pathsOf(edited));
  const isNoTest = ({ landing }: HeldCard): boolean => landing.evidence.by_exit_code || !runsTests(landing.gate);
  const due = [
    ...near.filter(isNoTest).slice(0, EARLIER_GATES),
    ...near.filter(({ witnesses }) => witnesses.length > 0).slice(0, EARLIER_GATES),
  ];
  return held.map((one) => ({ ...gateOf(one, true), isUnlikelyToBreak: !due.some(({ card }) => card === one.card) }));
}

/** The held cards that have changed one of these files, the latest first. */
export async function cardsTouching(repo: Repo, facts: RunFacts, files: readonly string[]): Promise<HeldCard[]> {
  const { base_commit, head_commit } = facts.run;
  const touching = files.length > 0 ? await history(repo, base_commit, head_commit, files) : [];
  const held = holdingCards(facts);
  return touching.flatMap((id) => held.filter(({ landing }) => landing.commit === id));
}

/** They come first, so that a linter in `gate` cannot fail a wrong program before the tests have seen it. */
export async function withTouchedGates(
  repo: Repo,
  facts: RunFacts,
  { base, commit, gate }: Pick<Claim, "base" | "commit" | "gate">,
): Promise<string> {
  const touched = await cardsTouching(repo, facts, pathsOf(await repo.changes(base, commit)));
  const gates = touched.filter(({ witnesses }) => witnesses.length > 0).map(({ landing }) => landing.gate);
  return joinedGates([...gates.slice(0, EARLIER_GATES), gate]);
}

/** One command that runs each of them once. A walkthrough is no command, and stands only alone. */
export function joinedGates(gates: readonly string[]): string {
  const distinct = [...new Set(gates)].filter((gate) => gate !== WALKTHROUGH_GATE);
  const isInAnother = (gate: string): boolean => distinct.some((other) => other.includes(`(${gate})`));
  const [first = WALKTHROUGH_GATE, ...others] = distinct.filter((gate) => !isInAnother(gate));
  return others.length === 0 ? first : [first, ...others].map((gate) => `(${gate})`).join(" && ");
}

/** The commits after `start`, the latest first: those that touched one of the files, or with no files all. */
async function history(repo: Repo, start: string, tip: string, files: readonly string[]): Promise<string[]> {
  const paths = files.filter((file) => !file.includes("\n")).map((file) => `:(literal)${file}`);
  return (await repo.git.run(["rev-list", "--stdin"], [`${start}..${tip}`, "--", ...paths, ""].join("\n"))).split("\n");
}
