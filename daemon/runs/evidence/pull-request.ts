import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Params, Result } from "../../../shared/protocol/methods.ts";
import { isActive } from "../../../shared/view/run-view.ts";
import type { Repo } from "../../git/repo.ts";
import { type Shell, userShell } from "../../git/user-shell.ts";
import { inTempFolder } from "../../host/files.ts";
import { runFolder } from "../../host/run-folder.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { branchOf } from "../../ledger/views.ts";
import { workOfRun } from "../landing/run-work.ts";
import { isOwnCommit, repoOfRun } from "../landing/tip.ts";
import { formerTips } from "../orders.ts";
import { attach, findRoute, propose } from "./github.ts";
import { IMAGE } from "./markdown.ts";
import { reportOf } from "./report.ts";

/** GitHub refuses a body of more than 65,536 characters. */
const BODY_CHARACTERS = 60_000;

/** As many as `gh` takes at once. */
const ATTACHMENTS = 50;

/** The one place where Foreman pushes. It sends the run's work, and overwrites only its own commits. */
export async function openPullRequest(
  services: Parts,
  run: RunRecord,
  request: Params<"run/pr">,
  signal: AbortSignal,
): Promise<Result<"run/pr">> {
  const { host, ledger } = services;
  const { caller, remote } = request;
  const repo = await repoOfRun(run, caller.env);
  await refuseUnready(run, repo, remote);
  const tip = await tipToPush(repo, run);
  const report = (tip === run.head_commit ? "" : changedByHand(run)) + (await reportOf(ledger, run.id));
  const branch = branchOf(run.id);

  return inTempFolder(host.home.scratch, async (folder) => {
    // Not through `Git`, so that the user's pre-push hook runs.
    const shell = userShell(host, { cwd: run.repo_path, env: caller.env, outputBytes: 4000, signal });
    const route = await findRoute(shell, await repo.git.run(["remote", "get-url", "--push", "--", remote]));
    const force = await leaseFor(shell, repo, run, remote);
    const pushed = await shell("git", "push", ...force, "--", remote, `${tip}:refs/heads/${branch}`);
    if (pushed.code !== 0) throw new ForemanError("git_failed", `git push failed:\n${pushed.output}`);

    const body = path.join(folder, "report.md");
    const whole = fitted(report, run.id);
    // No path into this machine goes out, unless the picture goes with it.
    await writeFile(body, withPictures(whole, []));
    const proposal = {
      branch,
      body,
      title: `${run.settings.mock ? "[scripted] " : ""}${run.title}`,
      base: request.base ?? run.base_branch,
      isBaseChosen: Boolean(request.base),
      draft: request.draft || run.status !== "complete",
    };
    const pr = { ...(await propose(shell, route, proposal)), branch };
    const files = picturesNamedIn(whole, runFolder(host.home, run.id).pictures);
    if (files.length === 0) return { pr };
    const pictured = path.join(folder, "pictured.md");
    await writeFile(pictured, withPictures(whole, files));
    const failure = await attach(shell, pr.url, pictured, files);
    if (!failure) return { pr };
    // The body may name files that did not arrive.
    await propose(shell, route, proposal);
    return { pr: { ...pr, warning: `The pictures were not uploaded. ${failure}` } };
  });
}

/** Text in a report may look like a picture too, so only the run's own count. */
function picturesNamedIn(report: string, folder: string): string[] {
  const named = [...report.matchAll(IMAGE)].map(([, bracketed, bare]) => bracketed ?? bare ?? "");
  return [...new Set(named)].filter((file) => path.dirname(file) === folder && existsSync(file)).slice(0, ATTACHMENTS);
}

function withPictures(report: string, files: readonly string[]): string {
  return report.replace(IMAGE, (image, bracketed, bare) =>
    files.includes(bracketed ?? bare) ? image : "not uploaded",
  );
}

async function tipToPush(repo: Repo, run: RunRecord): Promise<string> {
  const { tip, beside } = await workOfRun(repo, run);
  if (beside.length === 0) return tip;
  const advice = `Bring them together first: foreman run rebase ${run.id}`;
  throw new ForemanError("invalid_state", `The run has gone on beside your commits on ${branchOf(run.id)}. ${advice}`);
}

function changedByHand({ head_commit }: RunRecord): string {
  return `> The branch was changed by hand after ${head_commit.slice(0, 7)}, which is the commit that this report is about.\n\n`;
}

/** After a rebase the remote has the old commits. They may go, unless somebody has pushed on top of them. */
async function leaseFor(shell: Shell, repo: Repo, run: RunRecord, remote: string): Promise<string[]> {
  if (formerTips(run).length === 0) return [];
  const ref = `refs/heads/${branchOf(run.id)}`;
  const url = await repo.git.run(["remote", "get-url", "--push", "--", remote]);
  const there = /^[0-9a-f]{40,64}(?=\s+refs\/heads\/)/m.exec(
    (await shell("git", "ls-remote", "--", url, ref)).output,
  )?.[0];
  const isOwn = there && (await repo.resolve(there)) && (await isOwnCommit(repo, run, there));
  return isOwn ? [`--force-with-lease=${ref}:${there}`] : [];
}

async function refuseUnready(run: RunRecord, repo: Repo, remote: string): Promise<void> {
  if (isActive(run)) throw new ForemanError("invalid_state", `${run.id} is ${run.status}. Wait for it, or stop it.`);
  if (run.head_commit === run.base_commit) throw new ForemanError("invalid_state", `No card of ${run.id} has landed.`);
  if (!(await repo.git.run(["remote"])).split("\n").includes(remote)) {
    throw new ForemanError(
      "missing_origin_remote",
      `${run.repo_path} has no remote "${remote}". Add it, or name one with --remote.`,
    );
  }
}

/** What is not proven comes first in a report, so it is the end that gives way. */
function fitted(report: string, runId: string): string {
  if (report.length <= BODY_CHARACTERS) return report;
  const kept = report.slice(0, report.lastIndexOf("\n### ", BODY_CHARACTERS));
  return `${kept}\nThe rest does not fit. For all of it: \`foreman run report ${runId}\`\n`;
}
