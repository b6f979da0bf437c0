import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import path from "node:path";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Params, Result } from "../../../shared/protocol/methods.ts";
import { digest } from "../../../shared/util/paths.ts";
import { IMAGE } from "../../../shared/view/markdown.ts";
import { isActive } from "../../../shared/view/run-view.ts";
import { settingsFrom } from "../../config/settings.ts";
import type { Repo } from "../../git/repo.ts";
import { type Shell, userShell } from "../../git/user-shell.ts";
import { inTempFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { runFolder } from "../../host/run-folder.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { PullRequestRecord, RunRecord } from "../../ledger/records.ts";
import { branchOf } from "../../ledger/views.ts";
import { giveOrder, refuseIfArchived } from "../commands/run.ts";
import { reportOf } from "../evidence/report.ts";
import { workOfRun } from "../landing/run-work.ts";
import { isOwnCommit, repoOfRun } from "../landing/tip.ts";
import { formerTips } from "../orders.ts";
import { attach, findRoute, propose } from "./propose.ts";
import { endFollowing, followedPull } from "./record.ts";

/** GitHub refuses a body of more than 65,536 characters. */
const BODY_CHARACTERS = 60_000;

/** As many as `gh` takes at once. */
const ATTACHMENTS = 50;

/** A pull request that is followed already gets only the new terms, as its follower does the pushing. */
export async function runPr(
  services: Parts,
  run: RunRecord,
  request: Params<"run/pr">,
  signal: AbortSignal,
): Promise<Result<"run/pr">> {
  const { host, ledger } = services;
  const { merge, follow = merge || undefined } = request;
  if (merge && follow === false)
    throw new ForemanError("invalid_input", "Foreman merges only a pull request that it follows.");
  const followed = followedPull(run);
  const unchanged = followed && { url: followed.url, branch: branchOf(run.id), created: false };
  if (follow === false) {
    if (!unchanged) throw new ForemanError("invalid_state", `${run.id} follows no pull request.`);
    await ledger.transact((tx) => endFollowing(tx, run.id, "left"));
    return { pr: { ...unchanged, following: false } };
  }
  if (follow && unchanged) {
    await startFollowing(services, run.id, request, followedPull);
    return { pr: { ...unchanged, following: true } };
  }
  if (follow) refuseIfArchived(run);

  return host.mutex.hold(`pull request ${run.id}`, signal, async () => {
    const now = await ledger.transact((tx) => tx.runs.get(run.id));
    const { pr, sent } = await openPullRequest(services, now, request, signal);
    if (follow) {
      const { url } = pr;
      await startFollowing(services, run.id, request, ({ pull_request: earlier }) => ({
        ...sent,
        url,
        number: Number(url.split("/").at(-1)),
        events: earlier?.url === url ? earlier.events : [],
      }));
    }
    return { pr: { ...pr, following: Boolean(follow || followed) } };
  });
}

/** The limits start afresh, and what was only shown is read again, as the user may have listed its author since. */
function startFollowing(
  services: Parts,
  runId: string,
  { caller, merge }: Params<"run/pr">,
  pullOf: (run: RunRecord) => Omit<PullRequestRecord, "state" | "merge" | "waiting_for" | "followed_since"> | null,
): Promise<void> {
  return giveOrder(services, runId, caller, async ({ repo_path }) => {
    const { review_bots, poll_interval } = await settingsFrom({}, caller.env, repo_path);
    await services.ledger.transact(async (tx) => {
      const run = await tx.runs.get(runId);
      const pull = pullOf(run);
      if (!pull) return;
      const events = pull.events.filter(({ outcome }) => outcome !== "shown");
      await tx.runs.update(runId, {
        settings: { ...run.settings, review_bots, poll_interval },
        pull_request: {
          ...pull,
          events,
          merge,
          state: "following",
          waiting_for: "a first look",
          followed_since: tx.now,
        },
      });
    });
  });
}

interface Opened {
  pr: Omit<Result<"run/pr">["pr"], "following">;
  sent: Pick<PullRequestRecord, "route" | "remote" | "pushed" | "body_digest" | "is_own_draft">;
}

/** It sends the run's work, and overwrites only its own commits. */
async function openPullRequest(
  services: Parts,
  run: RunRecord,
  request: Params<"run/pr">,
  signal: AbortSignal,
): Promise<Opened> {
  const { host, ledger } = services;
  const { caller, remote } = request;
  const repo = await repoOfRun(run, caller.env);
  await refuseUnready(run, repo, remote);
  const tip = await tipToPush(repo, run);
  const report = (tip === run.head_commit ? "" : changedByHand(run)) + (await reportOf(ledger, run.id));
  const branch = branchOf(run.id);

  // Not through `Git`, so that the user's pre-push hook runs.
  const shell = userShell(host, { cwd: run.repo_path, env: caller.env, outputBytes: 4000, signal });
  const route = await findRoute(shell, await repo.pushUrl(remote));
  const force = await leaseFor(shell, repo, run, remote);
  const pushed = await shell("git", "push", ...force, "--", remote, `${tip}:refs/heads/${branch}`);
  if (pushed.code !== 0) throw new ForemanError("git_failed", `git push failed:\n${pushed.output}`);

  const proposal = {
    branch,
    title: `${run.settings.mock ? "[scripted] " : ""}${run.title}`,
    base: request.base ?? run.base_branch,
    isBaseChosen: Boolean(request.base),
    draft: request.draft || run.status !== "complete",
  };
  const { url, created, warning } = await sendBody({ host, shell }, run.id, report, (body) =>
    propose(shell, route, { ...proposal, body }),
  );
  const is_own_draft = created && proposal.draft && !request.draft;
  // With the run's own tip as what was pushed, the user's commits on top of it are taken in like anyone's.
  const sent = { route, remote, pushed: run.head_commit, body_digest: digest(report), is_own_draft };
  return { pr: { url, created, warning, branch }, sent };
}

/** `send` gets a file with the report as a body, and gives the pull request's address. The pictures follow. */
export function sendBody<Sent extends { url: string }>(
  { host, shell }: { host: Host; shell: Shell },
  runId: string,
  report: string,
  send: (file: string) => Promise<Sent>,
): Promise<Sent & { warning?: string }> {
  return inTempFolder(host.home.scratch, async (folder) => {
    const body = path.join(folder, "report.md");
    const whole = fitted(report, runId);
    // No path into this machine goes out, unless the picture goes with it.
    await writeFile(body, withPictures(whole, []));
    const sent = await send(body);
    const files = picturesNamedIn(whole, runFolder(host.home, runId).pictures);
    if (files.length === 0) return sent;
    const pictured = path.join(folder, "pictured.md");
    await writeFile(pictured, withPictures(whole, files));
    const failure = await attach(shell, sent.url, pictured, files);
    if (!failure) return sent;
    // The body may name files that did not arrive.
    await send(body);
    return { ...sent, warning: `The pictures were not uploaded. ${failure}` };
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
  const url = await repo.pushUrl(remote);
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
