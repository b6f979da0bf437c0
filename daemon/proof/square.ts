// The "new tests" row of the proof square: the gate must pass with the change, and fail without it.
import type { Reason } from "../../shared/run.ts";
import { some } from "../../shared/text.ts";
import type { Job } from "../host/work-log.ts";
import type { Bench } from "./bench.ts";
import { checkCanary } from "./canary-check.ts";
import { checkHollow } from "./hollow-check.ts";
import { type Claim, pathsOf, type Sides, sidesOf } from "./sides.ts";
import { cutShortTests, describeTrial, hasFailed, hasPassed, labelOf, passedTests, type Trial } from "./trial.ts";
import { findWitnesses } from "./witnesses.ts";
import { SetupFailed } from "./workspaces.ts";

export interface Proof {
  /** Empty if the claim holds. */
  reasons: Reason[];
  /** `proven` where a failure without the change was shown. */
  grade: "proven" | "checked";
  witnesses: string[];
  /** The tests that passed in the gate. */
  passed: string[];
  /** The files that hold them. */
  files: string[];
  note: string;
}

/** The caller must not hold the bench alone. */
export function prove(bench: Bench, claim: Claim, job: Job): Promise<Proof> {
  const work = (): Promise<Proof> => proveClaim(bench, claim, job);
  // A gate that is the whole suite shares its ports and databases with every sweep.
  return claim.sweeps.includes(claim.gate) ? bench.alone(job, work) : work();
}

async function proveClaim(bench: Bench, claim: Claim, job: Job): Promise<Proof> {
  const sides = await sidesOf(bench, claim);
  const gate = await openingRun(bench, claim, sides, job);
  if ("message" in gate) return { reasons: [gate], grade: "checked", witnesses: [], passed: [], files: [], note: "" };

  const passed = passedTests(gate);
  const ran = { passed: passed.map(labelOf), files: [...new Set(passed.flatMap((test) => test.file ?? []))] };
  const rigged = await checkCanary(bench, claim, sides, gate, job);
  if (rigged) return { ...ran, reasons: [rigged], grade: "checked", witnesses: [], note: "" };
  if (claim.kind === "keep") {
    const note =
      sides.all.length > 0 ? "A keep card, whose gate need not fail first." : "A keep card that changed no file.";
    return { ...ran, reasons: [], grade: "checked", witnesses: [], note };
  }

  const showing = await findWitnesses(bench, claim, sides, gate, job);
  if (showing.kind === "inline") {
    const note = `Its tests live inside ${some(pathsOf(sides.inline))}, and cannot be run without the change.`;
    return { ...ran, reasons: [], grade: "checked", witnesses: [], note };
  }
  if (showing.kind === "none") return { ...ran, reasons: [showing.reason], grade: "checked", witnesses: [], note: "" };
  const hollow = await checkHollow(bench, claim, sides, { gate, witnesses: showing.witnesses }, job);
  if (hollow) return { ...ran, reasons: [hollow], grade: "checked", witnesses: [], note: "" };
  return { ...ran, reasons: [], grade: "proven", witnesses: showing.witnesses.map(labelOf), note: "" };
}

/** The gate's passing run on the commit, or why there is none. */
async function openingRun(bench: Bench, claim: Claim, sides: Sides, job: Job): Promise<Trial | Reason> {
  const marked = await bench.repo.markedFiles(claim.base, claim.commit);
  if (marked.length > 0) {
    return {
      code: "conflict",
      message: `Conflict markers are left in ${some(marked)}. Resolve them, keeping both sides' work.`,
    };
  }
  try {
    const trial = await bench.run({ commit: claim.commit }, claim.gate, job, { purpose: "gate" });
    return gateFailure(trial) ?? trial;
  } catch (error) {
    if (!(error instanceof SetupFailed) || (error.isBuild ? sides.all : sides.manifests).length === 0) throw error;
    const advice = "It must succeed in a clean checkout: keep manifests and lock files in step.";
    return {
      code: "setup_failed",
      message: `The set-up \`${error.command}\` fails with this change. ${advice}\n${error.output}`,
    };
  }
}

export function gateFailure(trial: Trial): Reason | null {
  if (hasPassed(trial)) return null;
  if (hasFailed(trial)) return { code: "gate_failed", message: `The gate ${describeTrial(trial)}` };
  const unfinished = cutShortTests(trial).map(labelOf);
  if (unfinished.length > 0) {
    const finding = `In the gate \`${trial.command}\`, the process exits before these tests finish: ${some(unfinished)}.`;
    return { code: "no_tests_ran", message: `${finding}\nEvery test must run to its end.` };
  }
  return {
    code: "no_tests_ran",
    message:
      `The gate \`${trial.command}\` passed no test: its tests are missing or skipped, or the process exits before ` +
      "they run. At least one test must run to its end and pass.",
  };
}
