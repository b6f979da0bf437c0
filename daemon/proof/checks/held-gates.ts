// The gates of landed cards, which later trees must go on passing, with each of their witnesses by name.

import { digest } from "../../../shared/util/paths.ts";
import { some } from "../../../shared/util/text.ts";
import type { TestResult } from "../../ecosystems/common/report.ts";
import { TYPE_TEST } from "../../ecosystems/common/test-names.ts";
import type { Job } from "../../host/work-log.ts";
import type { TreeFailure } from "../../ledger/evidence-records.ts";
import type { Finding } from "../../ledger/records.ts";
import { type CommandResult, labelOf, labelsOf, passedTests, testsOf } from "../command-result.ts";
import { isAccepted } from "../findings.ts";
import { runsTests } from "../gate.ts";
import type { ProofRunner } from "../proof-runner.ts";
import { successorOf, testNamed } from "../successors.ts";
import { gateFailure } from "./gate.ts";

export interface HeldGate {
  card: string;
  gate: string;
  /** The card's last commit. */
  since: string;
  witnesses: readonly string[];
  /** Tests that passed beside the witnesses, and so cannot succeed one. */
  namesakes: readonly string[];
  /** The base holds the card's work, so a failure that the base has too is not this tree's doing. */
  isInBase: boolean;
  /** It is run only if there is reason to doubt one of its witnesses. */
  isUnlikelyToBreak?: boolean;
}

export interface HeldOrder {
  base: string;
  commit: string;
  /** The commit at which the witnesses had these names. */
  namedAt: string;
  gates: readonly HeldGate[];
  /** Witnesses that may be removed, as the words that they were for have changed. */
  amendable?: readonly string[];
  /** The failures that a person has accepted. */
  accepted?: readonly string[];
}

export interface HeldResult {
  failures: TreeFailure[];
  /** By card, where they have changed: its witnesses' present names. */
  witnesses: Record<string, string[]>;
}

/** A card's witnesses, as some results show them. */
interface RollCall {
  /** By their present names. Missing ones keep their old names. */
  names: string[];
  missing: string[];
}

/** `swept` are results on `commit`. A gate whose witnesses have all passed there is not run again. */
export async function checkHeldGates(
  runner: ProofRunner,
  order: HeldOrder,
  swept: readonly CommandResult[],
  job: Job,
): Promise<HeldResult> {
  const results = [...swept];
  const seen = new SeenTests(runner, order);
  for (const result of results) seen.add(result);
  const held: HeldResult = { failures: [], witnesses: {} };

  for (const one of order.gates) {
    let roll = await seen.call(one);
    let finding: Finding | null = null;
    let result = results.find(({ command }) => command === one.gate);
    if (roll.missing.length > 0 || !canBeShownBySweep(one.gate, one.witnesses)) {
      if (!result && one.isUnlikelyToBreak && !(await seen.doubtsAny(roll.missing))) continue;
      if (!result) {
        result = await runner.runSteadyGate(order.commit, one.gate, job, "a landed card's gate");
        results.push(result);
        seen.add(result);
      }
      roll = await seen.call(one);
      finding = ownFailure(one, result, order.accepted) ?? lossOf(one.card, roll.missing);
    }
    if (roll.names.join() !== one.witnesses.join()) held.witnesses[one.card] = roll.names;
    if (finding)
      held.failures.push({ card: one.card, finding, excuse: await excuseFor(runner, order, one, finding, job) });
  }
  return held;
}

/** A gate that also reads files or checks types does more than its tests show. */
export function canBeShownBySweep(gate: string, witnesses: readonly string[]): boolean {
  return witnesses.length > 0 && runsTests(gate) && !witnesses.some(isTypeTest);
}

function isTypeTest(label: string): boolean {
  return testNamed(label).name === TYPE_TEST;
}

/** Another card's test that was accepted as failing may share a file with this card's witnesses. */
function ownFailure(held: HeldGate, result: CommandResult, accepted: readonly string[] = []): Finding | null {
  const failure = gateFailure(result);
  const others = accepted.filter((name) => name !== held.gate && !held.witnesses.includes(name));
  return failure && held.witnesses.length > 0 && isAccepted(failure, others) ? null : failure;
}

/** Its waiver is the same whichever tree lacks them, so that one ruling settles it. */
export function lossOf(card: string, missing: readonly string[]): Finding | null {
  if (missing.length === 0) return null;
  const tests = missing.toSorted();
  return {
    code: "tests_amended",
    message: `These tests prove ${card}, and are gone or skipped: ${some(tests)}.\nPut them back under their names, and make them pass.`,
    about: { tests, waiver: digest(JSON.stringify(["witnesses", tests])) },
    failing: tests,
  };
}

async function excuseFor(
  runner: ProofRunner,
  { base, commit, accepted }: HeldOrder,
  held: HeldGate,
  finding: Finding,
  job: Job,
): Promise<TreeFailure["excuse"]> {
  if (isAccepted(finding, accepted)) return "accepted";
  if (!held.isInBase) return undefined;
  return base === commit || failsIn(await runner.baseline(base, held.gate, job), finding) ? "base" : undefined;
}

/** Whether another run of a gate has this failure. */
export function failsIn(result: CommandResult, { code, failing = [] }: Finding): boolean {
  if (code !== "tests_amended") return gateFailure(result) !== null;
  const passed = labelsOf(passedTests(result));
  return failing.every((label) => !passed.has(label));
}

/** What the commands on one commit have said of its tests so far. */
class SeenTests {
  readonly #passed = new Map<string, TestResult>();
  readonly #reported = new Set<string>();
  readonly #files = new Set<string | null>();
  readonly #witnesses: Set<string>;

  constructor(
    private readonly runner: ProofRunner,
    private readonly order: HeldOrder,
  ) {
    this.#witnesses = new Set(order.gates.flatMap(({ witnesses }) => witnesses));
  }

  add(result: CommandResult): void {
    for (const test of testsOf(result)) {
      this.#reported.add(labelOf(test));
      this.#files.add(test.file);
      if (test.status === "passed") this.#passed.set(labelOf(test), test);
    }
  }

  async call({ witnesses, namesakes }: HeldGate): Promise<RollCall> {
    const roll: RollCall = { names: [], missing: [] };
    for (const label of witnesses) {
      const name = await this.#presentName(label, [...namesakes, ...roll.names]);
      if (name === null && this.order.amendable?.includes(label)) continue;
      roll.names.push(name ?? label);
      if (name === null) roll.missing.push(label);
    }
    return roll;
  }

  /** Whether a witness that has not been seen should have been, as its file was run or has changed. */
  async doubtsAny(unseen: readonly string[]): Promise<boolean> {
    if (unseen.length === 0) return false;
    const changes = await this.runner.repo.changes(this.order.namedAt, this.order.commit);
    const files = unseen.map((label) => testNamed(label).file);
    return files.some((file) => this.#files.has(file) || changes.some(({ path }) => path === file));
  }

  async #presentName(label: string, taken: readonly string[]): Promise<string | null> {
    const { runner, order } = this;
    if (this.#passed.has(label)) return label;
    // No runner reports a test of types. The gate's own verdict speaks for it, as long as its file is there.
    if (isTypeTest(label))
      return (await runner.repo.paths(order.commit)).includes(testNamed(label).file ?? "") ? label : null;
    if (this.#reported.has(label) || this.#passed.size === 0) return null;
    const free = [...this.#passed].filter(([name]) => !this.#witnesses.has(name) && !taken.includes(name));
    const candidates = free.map(([, test]) => test);
    return successorOf(runner.repo, label, candidates, order);
  }
}
