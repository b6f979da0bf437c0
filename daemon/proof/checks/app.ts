// The running app's part in the proof of one change: its smoke test, and what a walkthrough adds.

import path from "node:path";
import type { Sight, Walkthrough } from "../../../shared/protocol/app.ts";
import type { Reason } from "../../../shared/protocol/run.ts";
import { digest } from "../../../shared/util/paths.ts";
import { clip } from "../../../shared/util/text.ts";
import { appAt, appsOf, WALKTHROUGH_GATE } from "../../app/find.ts";
import { firstPageOfBase, smokeTest } from "../../app/smoke-test.ts";
import type { WalkthroughResult } from "../../app/walkthrough.ts";
import { walkThrough, walkthroughFailure } from "../../app/walkthrough.ts";
import { walkthroughFolderIn } from "../../ecosystems/apps.ts";
import type { Job } from "../../host/work-log.ts";
import type { Finding, Proof } from "../../ledger/records.ts";
import { SetupFailed } from "../../workspaces/setup-failed.ts";
import { filesAt, isBlank } from "../../workspaces/tree-files.ts";
import { findingAbout, standing } from "../findings.ts";
import type { ProofRunner } from "../proof-runner.ts";
import type { Claim, Sides } from "../sides.ts";

const LINKED_PAGES = 4;
const OUTLINE_CHARACTERS = 16_000;

/** The base's app is kept running for a walkthrough that `willBeWalked`, and so is the change's. */
export async function checkApp(
  runner: ProofRunner,
  claim: Claim & { willBeWalked?: boolean },
  sides: Sides,
  job: Job,
): Promise<{ findings: Finding[]; first_page?: Sight }> {
  if (sides.all.length === sides.tests.length) return { findings: [] };
  const keeps = claim.willBeWalked || claim.walkthrough !== undefined;
  const { finding, sight, untried } = await smokeTest(runner.apps, claim, { job, keeps });
  if (untried && runner.isNews("the app")) await job.notice?.(`No card can be held to the app. ${untried}`);
  const limit = !untried && sight?.note;
  if (limit && runner.isNews(limit)) await job.notice?.(limit);
  return { findings: finding ? [finding] : [], first_page: sight };
}

/** Two changes may each leave the app whole, and break it together. Its pictures are no one card's. */
export async function checkMergedApp(
  runner: ProofRunner,
  change: { base: string; commit: string },
  job: Job,
): Promise<Finding | null> {
  const { finding } = await smokeTest(runner.apps, change, { job, keeps: false });
  return finding && { ...finding, pictures: undefined };
}

/** What a card with the gate `walkthrough` has shown before that is run. */
export async function beforeWalkthrough(runner: ProofRunner, claim: Claim, sides: Sides): Promise<Partial<Proof>> {
  if (claim.kind === "keep") return { by_exit_code: false, note: "A keep card, whose gate need not fail first." };
  const unshown = { by_exit_code: false, grade: "judged", note: "No walkthrough has shown it." } as const;
  if (sides.all.length > sides.tests.length) return unshown;
  const reason: Reason = { code: "passes_without_change", message: "No file of the app has changed." };
  return { ...unshown, findings: [await findingAbout(runner.repo, reason, [claim.gate], sides.tests)] };
}

export function walkClaim({ apps }: ProofRunner, claim: Claim, content: string, job: Job): Promise<WalkthroughResult> {
  return walkThrough(apps, { ...claim, content, mustFailOnBase: claim.kind === "change" }, job);
}

/** Beside a gate of tests, a walkthrough can only speak against the work. As the gate, it also gives the grade. */
export function withWalkthrough(proof: Proof, claim: Claim, result: WalkthroughResult): Proof {
  const { advice: _advice, isIdle, ...walkthrough } = result;
  const findings = [...proof.findings, ...walkthroughFailure(walkthrough)];
  const walked: Proof = { ...proof, findings, walkthrough };
  if (proof.first_page && walkthrough.pictures.length > 0) walked.first_page = { ...proof.first_page, pictures: [] };
  if (claim.gate !== WALKTHROUGH_GATE) return walked;
  if (isIdle) findings.push(idleFinding(walkthrough));
  if (walkthrough.outcome !== "passed") return { ...walked, grade: "judged", note: "No walkthrough has shown it." };
  return claim.kind === "change" ? { ...walked, grade: "proven", note: "" } : { ...walked, grade: "checked" };
}

function idleFinding({ content }: Walkthrough): Finding {
  const message = "The walkthrough passes without the change too, so it shows nothing of it.";
  return { code: "passes_without_change", message, about: { tests: [], waiver: digest(`idle ${content}`) } };
}

/** One that a person has given, or that has counted before. Nobody judges the work in its place, so it has to count. */
export async function withGivenWalkthrough(runner: ProofRunner, claim: Claim, proof: Proof, job: Job): Promise<Proof> {
  if (claim.walkthrough === undefined) return proof;
  const result = await walkClaim(runner, claim, claim.walkthrough, job);
  const walked = withWalkthrough(proof, claim, { ...result, isIdle: false });
  if (result.outcome !== "void") return walked;
  const message = `The walkthrough does not count. ${result.note}`;
  const finding: Finding = result.isIdle ? idleFinding(result) : { code: "no_tests_ran", message };
  return { ...walked, findings: [...walked.findings, finding] };
}

export interface CardWalkthrough extends Claim {
  walkthrough: string;
  /** Whether the user wants the file on the branch. */
  keep: boolean;
}

/** The examiner's. `sweep` runs the project's checks and tests on another commit. */
export async function checkWalkthrough(
  runner: ProofRunner,
  order: CardWalkthrough,
  job: Job,
  sweep: (commit: string) => Promise<{ findings: Finding[] }>,
): Promise<WalkthroughResult> {
  const { repo, project } = runner;
  const result = await walkClaim(runner, order, order.walkthrough, job);
  const files = await filesAt(repo, order.commit);
  const folder = order.keep && result.outcome === "passed" && (await walkthroughFolderIn(files, project.package));
  const name =
    (result.tests[0] ?? "")
      .toLowerCase()
      .match(/[a-z\d]+/g)
      ?.slice(0, 6)
      .join("-") ?? "app";
  const kept = folder && path.posix.join(folder, `${name}.walkthrough.spec.ts`);
  if (!kept || files.paths.includes(kept)) return result;

  const tree = await repo.overlay(order.commit, new Map([[kept, await repo.store(order.walkthrough)]]));
  const { findings } = await sweep(await repo.commit(tree, order.base, "With the walkthrough"));
  if (standing(findings, order.waivers).length === 0) return { ...result, kept };
  return { ...result, note: `${result.note} The file was not kept, as the sweep or a check fails with it.`.trim() };
}

/** The first page and some that it links to. The app stays running, for the smoke test and the walkthrough. */
export async function outlineApp(
  { apps, project }: ProofRunner,
  change: { base: string; commit: string },
  job: Job,
): Promise<string | null> {
  const both = await appsOf(project, change);
  if (!both) return null;
  try {
    const page = await apps.look(both.after, { path: "", links: LINKED_PAGES }, { job, keeps: true });
    if (page.failure) return null;
    const { path: at, status, outline, unseen } = page.view;
    const limit = unseen ? "\nNo browser is at hand, so only requests can be sent." : "";
    return clip(`At ${at} (HTTP ${status}):\n${outline}`, OUTLINE_CHARACTERS) + limit;
  } catch (error) {
    // The proof says so.
    if (error instanceof SetupFailed) return null;
    throw error;
  }
}

/** Why no walkthrough could prove a card on this base, if so. A new project's card may bring the app along. */
export async function walkthroughGateFault(
  { apps, project, repo }: ProofRunner,
  base: string,
  job: Job,
): Promise<string | null> {
  const at = await appAt(project, base);
  if (!at)
    return isBlank(await filesAt(repo, base))
      ? null
      : "needs an app, and none is known. Name it under `app` in .foreman/config.yaml.";
  const { failure } = await firstPageOfBase(apps, at, { job, keeps: true });
  return failure && `needs the app, which does not start with \`${at.app.start}\`. ${failure.message}`;
}
