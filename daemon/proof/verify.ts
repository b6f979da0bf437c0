// The proof outside a run.

import path from "node:path";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Params } from "../../shared/protocol/methods.ts";
import type { RunSettings } from "../../shared/protocol/options.ts";
import type { Verification } from "../../shared/protocol/run.ts";
import type { Env } from "../../shared/util/env.ts";
import { some } from "../../shared/util/text.ts";
import { WALKTHROUGH_GATE } from "../app/find.ts";
import { withPicturesSaved } from "../app/pictures.ts";
import { withCheckedPackage } from "../config/package.ts";
import { projectSettingsFrom } from "../config/settings.ts";
import { openCheckout, workingTree } from "../git/checkout.ts";
import { fetchFromWorkspace } from "../git/private-repository.ts";
import { Repo } from "../git/repo.ts";
import { exactPattern } from "../git/snapshot.ts";
import { inTempFolder } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { type Job, WorkLog } from "../host/work-log.ts";
import { mechanismFor } from "../sandbox/support.ts";
import { projectNotes } from "../workspaces/confinement.ts";
import { projectRedactor } from "../workspaces/known-secrets.ts";
import type { Project } from "../workspaces/project.ts";
import { foundCommands, projectOf } from "../workspaces/project.ts";
import { filesAt } from "../workspaces/tree-files.ts";
import { claimForAnyChange } from "./any-change.ts";
import { vetGate } from "./checks/vet.ts";
import { gateForTests } from "./gate-from-tests.ts";
import { failed, failedBy, verifyClaim } from "./pipeline.ts";
import type { RunnerOptions } from "./proof-runner.ts";
import { ProofRunner } from "./proof-runner.ts";
import { pathsOf } from "./sides.ts";

export function withProofRunner<T>(
  host: Host,
  project: Project,
  { signal, ...options }: RunnerOptions & { signal: AbortSignal },
  work: (runner: ProofRunner, job: Job) => Promise<T>,
): Promise<T> {
  return inTempFolder(host.home.scratch, async (folder) => {
    const runner = new ProofRunner(host, project, folder, options);
    const log = new WorkLog(path.join(folder, "log"), await projectRedactor(project));
    try {
      return await work(runner, { signal, log });
    } finally {
      await runner.close({ log, signal: new AbortController().signal });
    }
  });
}

export type TreeClaim = Pick<Params<"tree/verify">, "caller"> &
  Partial<Params<"tree/verify">> & {
    /** The checkout whose settings hold, where the folder to be proven is a workspace that was made from it. */
    control?: string;
  };

const NOTHING_TO_PROVE: Verification = {
  passed: true,
  proof: null,
  reasons: [],
  evidence: { witnesses: [], amended_tests: [], flaky_tests: [], note: "Only documentation changed." },
};

export async function verifyTree(host: Host, request: TreeClaim, signal: AbortSignal): Promise<Verification> {
  const { caller, base: revision = "HEAD", may_amend = [], options = {}, walkthrough } = request;
  const repo = await openCheckout(caller.cwd, caller.env);
  const named = await repo.resolve(revision);
  if (!named)
    throw new ForemanError("invalid_input", `"${revision}" names no commit in ${repo.root}. Give one with --base.`);
  // What the base has gained since the work branched off would otherwise look like removals.
  const base = (await repo.forkPoint(named, (await repo.resolve("HEAD")) ?? named)) ?? named;
  const repo_path = request.control ?? repo.root;
  const settings = await withCheckedPackage(
    await projectSettingsFrom(options, caller.env, repo_path),
    repo,
    options.package && caller.cwd,
  );
  const tree = await treeToProve(repo, settings);
  const commit = await repo.commit(tree, base, "The working tree, for verification");
  if (repo_path !== repo.root) await fetchFromWorkspace(new Repo(repo_path, caller.env), repo.root, commit);
  const commands = await foundCommands(await filesAt(repo, base), settings);

  const project = projectOf({ repo_path, settings, commands }, caller.env);
  await mechanismFor(project.sandbox, project.env);
  const stated = request.gate ?? (walkthrough && WALKTHROUGH_GATE);
  const found = request.any_change ? await claimForAnyChange({ ...project, repo }, base, commit) : null;
  if (found === "docs only") return NOTHING_TO_PROVE;
  const gate = stated || found?.gate || (await gateFromDiff({ ...project, repo }, base, commit));
  const kind = request.kind === "keep" ? "keep" : (found?.kind ?? "change");
  if (gate === WALKTHROUGH_GATE && !walkthrough)
    throw new ForemanError(
      "invalid_input",
      "The gate is `walkthrough`. Give that Playwright test with --walkthrough FILE.",
    );
  const claim = { base, commit, gate, kind, may_amend, earlierGates: [], waivers: [], walkthrough };
  const verification = await withProofRunner(
    host,
    project,
    { signal, takesFailedBaselines: true },
    async (runner, job) => {
      // The change may install the very program that the gate names.
      const fault = gate === WALKTHROUGH_GATE ? null : await vetGate(runner, { base, toolsAt: commit, gate }, job);
      if (fault) return failed(fault);
      return withPicturesSaved(await verifyClaim(runner, claim, job), host.home.pictures);
    },
  ).catch(failedBy);
  const warnings = [...(verification.warnings ?? []), ...(await projectNotes(host, project, commit))];
  return { ...verification, gate, checkout: { path: repo.root, tree, base }, ...(warnings.length > 0 && { warnings }) };
}

function treeToProve(repo: Repo, { copy }: RunSettings): Promise<string> {
  return workingTree(repo, [...copy.map(exactPattern)]);
}

async function gateFromDiff(project: Project, base: string, commit: string): Promise<string> {
  const { tests, gate } = await gateForTests(project, commit, pathsOf(await project.repo.changes(base, commit)));
  if (gate) return gate;
  const cause =
    tests.length > 0 ? `No command is known that runs ${some(tests)}` : `No test file differs from ${base.slice(0, 7)}`;
  throw new ForemanError("invalid_input", `${cause}. Name the change's tests with --gate, or its start with --base.`);
}

/** Whether a checkout's files are no longer those that were tried. The backlog's own files do not count. */
export async function isStale({ checkout }: Verification, env: Env): Promise<boolean> {
  if (!checkout) return false;
  const repo = new Repo(checkout.path, env);
  try {
    const now = await treeToProve(repo, await projectSettingsFrom({}, {}, repo.root));
    return pathsOf(await repo.changes(checkout.tree, now)).some((file) => !file.startsWith(".foreman/"));
  } catch (error) {
    // The checkout is gone, or Git has pruned a tree that was never committed.
    if (error instanceof ForemanError) return true;
    throw error;
  }
}
