// The one validation of every plan, whether a model or a person wrote it.

import path from "node:path";
import type { Checklist, Requirement } from "../../shared/protocol/checklist.ts";
import type { RunSettings } from "../../shared/protocol/options.ts";
import type { CardSpec } from "../../shared/protocol/plan.ts";
import type { Env } from "../../shared/util/env.ts";
import { oneLine, some } from "../../shared/util/text.ts";
import type { ProjectFiles } from "../ecosystems/common/files.ts";
import { inRepo } from "../ecosystems/common/folders.ts";
import { changesInlineTests, isTestSide } from "../ecosystems/test-files.ts";
import { simpleCommands } from "../host/shell-words.ts";
import type { RunRecord } from "../ledger/records.ts";
import { syntaxFault } from "../proof/checks/vet.ts";
import { findCycle, inRequiredOrder } from "./graph.ts";

/** The checklist that a plan is for. */
export interface PlanRules extends Checklist {
  /** In computer mode the verifier's opinion can stand in for a gate. */
  gatesOptional?: boolean;
}

export function rulesOf(checklist: RunRecord["checklist"], settings: RunSettings): PlanRules {
  const requirements = checklist.requirements.filter(({ dropped }) => !dropped);
  return { ...checklist, requirements, gatesOptional: settings.computer_mode && !settings.gates_only };
}

/** What a change to a plan makes wrong. A person's orders may have left the cards `before` it with faults of their own. */
export function newFaults(before: readonly CardSpec[], after: readonly CardSpec[], rules: PlanRules): string[] {
  const old = new Set(planFaults(before, rules, []));
  return planFaults(after, rules, []).filter((fault) => !old.has(fault));
}

export function uncoveredFaults(cards: readonly CardSpec[], due: readonly Requirement[]): string[] {
  return unplanned(due, cards).map(({ id, text }) => `No card covers ${id} ("${oneLine(text, 60)}").`);
}

/** The requirements that need a card from the planner, and have none among these. */
export function unplanned(requirements: readonly Requirement[], cards: readonly CardSpec[]): Requirement[] {
  const covered = new Set(cards.flatMap((card) => card.covers));
  return requirements.filter(({ id, manual }) => !manual && !covered.has(id));
}

/** What is wrong with a plan. `due` are the requirements that it must cover; the others may come in a later part. */
export function planFaults(cards: readonly CardSpec[], rules: PlanRules, due = rules.requirements): string[] {
  const { requirements } = rules;
  const ids = new Set(cards.map((card) => card.id));
  const byId = new Map(requirements.map((requirement) => [requirement.id, requirement]));
  const seen = new Set<string>();
  const faults: string[] = [];

  for (const card of cards) {
    // Ids become file names, and some file systems ignore case.
    if (seen.has(card.id.toLowerCase())) faults.push(`The id ${card.id} is used more than once.`);
    seen.add(card.id.toLowerCase());
    if (card.covers.length === 0) faults.push(`${card.id} covers no requirement.`);
    if (card.acceptance_criteria.length === 0) faults.push(`${card.id} has no acceptance_criteria.`);
    if (!card.test_strategy && !rules.gatesOptional) faults.push(`${card.id} has no gate (test_strategy).`);
    for (const file of (card.files ?? []).filter((name) => path.isAbsolute(name) && !rules.gatesOptional))
      faults.push(`${card.id}'s files has "${file}". Give paths that are relative to the project.`);
    for (const id of card.covers) {
      const requirement = byId.get(id);
      if (!requirement)
        faults.push(
          `${card.id} covers ${id}, which is not a requirement (${requirements[0]?.id} to ${requirements.at(-1)?.id}).`,
        );
      else if (requirement.manual)
        faults.push(`${card.id} covers ${id}, which a person checks. It gets a card by itself.`);
    }
    for (const id of card.depends_on)
      if (!ids.has(id)) faults.push(`${card.id} depends on ${id}, which is not a card.`);
  }

  faults.push(...uncoveredFaults(cards, due));
  for (const requirement of requirements) {
    const covering = cards.filter((card) => card.covers.includes(requirement.id));
    if (covering.length > 0) faults.push(...ownGateFaults(requirement, covering));
  }
  const cycle = findCycle(inRequiredOrder(cards, requirements));
  return cycle ? [...faults, `These cards depend on each other in a cycle: ${cycle.join(" → ")}.`] : faults;
}

function ownGateFaults({ id, verify, keep }: Requirement, covering: readonly CardSpec[]): string[] {
  if (verify === null) return [];
  const gated = covering.filter((card) => card.test_strategy === verify);
  if (gated.length === 0) {
    return [
      `The checklist gives ${id} the gate \`${verify}\`, so one of ${some(covering.map((card) => card.id))} must have exactly that.`,
    ];
  }
  if (keep || gated.some((card) => card.kind === "change")) return [];
  return [`The checklist gives ${id} its gate with \`verify:\`, so ${gated[0]?.id} must be of kind "change".`];
}

/** What a model can be told at once, before its cards become ready and their gates are tried for real. */
export async function modelCardFaults(
  cards: readonly CardSpec[],
  userGates: readonly (string | null)[],
): Promise<string[]> {
  const faults: string[] = [];
  // A weak model copies what it was shown: a criterion's label, or the example's placeholder.
  for (const { id, acceptance_criteria } of cards)
    if (acceptance_criteria.some((text) => /^([CR]\d+|<\w+>|\[?(…|\.\.\.)\]?)\.?$/.test(text)))
      faults.push(`${id}'s acceptance_criteria must be sentences that say what is true afterwards.`);
  for (const { id, test_strategy: gate } of cards.filter((card) => !userGates.includes(card.test_strategy))) {
    if (/^[A-Z][a-z]+ [a-z]/.test(gate)) faults.push(`${id}'s test_strategy is prose. It must be a shell command.`);
    else if (/(\|\||;)\s*(true|:|exit 0)\s*$/.test(gate)) faults.push(`${id}'s test_strategy cannot fail.`);
    else if (!/^[\w ./:=@,+-]+$/.test(gate) && (await syntaxFault(gate)))
      faults.push(`${id}'s test_strategy is not valid sh.`);
  }
  return faults;
}

export interface ExistingProject {
  files: ProjectFiles;
  testPaths: readonly string[];
  /** What `may_amend` and `files` are relative to. */
  package?: string;
  /** Of the machine on which its gates will run. Absent if that is another one. */
  env?: Env;
}

export function projectOf(files: ProjectFiles, settings: RunSettings, env: Env): ExistingProject {
  // A person's own set-up may install anything.
  const isKnown = !settings.temporal && !settings.setup;
  return { files, testPaths: settings.test_paths, package: settings.package, env: isKnown ? env : undefined };
}

/** A model gets `may_amend` only for test files that it names: the project's, or those that another card's gate runs. */
export async function modelAmendFaults(
  cards: readonly CardSpec[],
  planned: readonly CardSpec[],
  { files, testPaths, package: pkg }: ExistingProject,
): Promise<string[]> {
  const isTest = async (card: CardSpec, file: string): Promise<boolean> => {
    const full = inRepo(pkg, file);
    if (files.paths.includes(full))
      return isTestSide(full, testPaths, pkg) || changesInlineTests(full, null, await files.read(full));
    const isOneFile = /^[\w./@+ -]+\.\w+$/.test(file) && !files.paths.some((known) => known.startsWith(`${full}/`));
    const runsIt = ({ test_strategy: gate }: CardSpec): boolean =>
      simpleCommands(gate).some((words) => words.some((word) => path.normalize(word.replace(/::.*/, "")) === file));
    return (
      isOneFile &&
      isTestSide(full, testPaths, pkg) &&
      [...planned, ...cards].some((other) => other !== card && runsIt(other))
    );
  };
  const faults: string[] = [];
  for (const card of cards) {
    for (const entry of card.may_amend) {
      if (await isTest(card, path.normalize(entry))) continue;
      faults.push(
        `${card.id}'s may_amend has "${entry}", which is no existing test file. Name each file, with no glob or folder.`,
      );
    }
  }
  return faults;
}
