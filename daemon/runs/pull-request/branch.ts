// Keeps the run and the pull request's branch in step. Foreman replaces only a commit that it has pushed or taken in.

import { ForemanError } from "../../../shared/protocol/errors.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { refsOf } from "../../../shared/view/run-view.ts";
import { normalizeRemote } from "../../git/origin.ts";
import type { Repo } from "../../git/repo.ts";
import type { Rebase } from "../../ledger/records.ts";
import { branchOf } from "../../ledger/views.ts";
import { baseOn, orderRebase } from "../commands/rebase.ts";
import { commitsBetween } from "../landing/trailers.ts";
import { changeRun, type Followed, type Look } from "./look.ts";
import { type NewEvent, putEvent, recentEvents, updatePull } from "./record.ts";

const MAX_REBASES = 10;
const MAX_FAILED_REBASES = 3;

/** By address, and into a ref of the run's own, so that none of the user's refs moves. */
async function fetchBranch({ shell, repo, runId }: Look, url: string, branch: string, name: string): Promise<string> {
  const ref = `${refsOf(runId)}/${name}`;
  const flags = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  const { code, output } = await shell("git", "fetch", ...flags, "--", url, `+refs/heads/${branch}:${ref}`);
  const commit = code === 0 && (await repo.resolve(ref));
  if (commit) return commit;
  throw new ForemanError("git_failed", `git fetch failed: ${oneLine(output, 300)}`);
}

/** Where the branch is in a fork, another remote leads to the repository that holds the base. */
export async function fetchBase(look: Look, facts: Followed): Promise<string> {
  const { host, from, into } = facts.pull.route;
  const urls = (await look.repo.git.run(["remote", "-v"])).split("\n").map((line) => line.split(/\s/)[1] ?? "");
  const upstream = urls.find((url) => normalizeRemote(url).endsWith(`/${into.toLowerCase()}`));
  const url = from === into ? await look.repo.pushUrl(facts.pull.remote) : (upstream ?? `https://${host}/${into}.git`);
  return fetchBranch(look, url, look.snapshot.base.name, "pull-request-base");
}

/** Says whether the remote branch has commits that the run does not hold yet. */
export async function takeInPush(look: Look, facts: Followed): Promise<boolean> {
  const { repo, runId, snapshot } = look;
  const { run, pull } = facts;
  if (snapshot.head === pull.pushed) return false;
  const wasTried = (commit: string): boolean =>
    recentEvents(pull).some(({ id, outcome }) => id === `push ${commit}` && outcome === "failed");
  if (wasTried(snapshot.head)) return true;
  // The API lags behind a push, and Git does not.
  const there = await fetchBranch(look, await repo.pushUrl(pull.remote), branchOf(runId), "pull-request");
  if (there === pull.pushed) return false;
  // `run pr` has pushed it, or the last daemon did and ended before it could say so.
  const isOwn =
    there === run.head_commit ||
    ((await repo.isAncestor(pull.pushed, there)) && (await repo.isAncestor(there, run.head_commit)));
  if (isOwn) return changeRun(look, (tx) => updatePull(tx, runId, { pushed: there })).then(() => false);
  if (wasTried(there)) return true;

  // They may have merged the base in, or rebased the branch.
  const fork = await repo.forkPoint(there, await fetchBase(look, facts));
  const hasOldBase = await repo.isAncestor(run.base_commit, there);
  const isNewBase = fork !== null && (!hasOldBase || (await repo.isAncestor(run.base_commit, fork)));
  const takes_in = { sent: pull.pushed, run_base: isNewBase ? fork : run.base_commit };
  const event = { id: `push ${there}`, commit: there, kind: "push", subject: there.slice(0, 7) } as const;
  await start(look, event, {
    onto: `${there.slice(0, 7)}, which was pushed to the pull request`,
    base: there,
    takes_in,
  });
  return true;
}

function start(
  look: Look,
  event: Pick<NewEvent, "id" | "kind" | "subject" | "commit">,
  target: Pick<Rebase, "onto" | "base" | "takes_in">,
): Promise<void> {
  return changeRun(look, async (tx, { run }) => {
    // A person's own rebase comes first.
    if (run.rebase) return;
    await putEvent(tx, run.id, { ...event, outcome: "working", note: "" });
    await orderRebase(tx, run.id, target);
  });
}

/** The lease makes Git refuse if anyone has pushed since the last look. The user's pre-push hook runs. */
export async function pushTip(look: Look, { run, pull }: Followed): Promise<void> {
  const ref = `refs/heads/${branchOf(run.id)}`;
  const lease = `--force-with-lease=${ref}:${pull.pushed}`;
  const { code, output } = await look.shell("git", "push", lease, "--", pull.remote, `${run.head_commit}:${ref}`);
  if (code !== 0) throw new ForemanError("git_failed", `git push failed: ${oneLine(output, 300)}`);
  await changeRun(look, (tx) => updatePull(tx, run.id, { pushed: run.head_commit }));
}

/** Says whether a rebase has begun. Each commit of the base is tried once. */
export async function rebaseOntoBase(look: Look, facts: Followed): Promise<boolean> {
  const { repo, snapshot } = look;
  const { run, pull } = facts;
  const earlier = recentEvents(pull).filter(({ kind }) => kind === "base");
  const failed = earlier.filter(({ outcome }) => outcome === "failed");
  const isSpent = earlier.length >= MAX_REBASES || failed.length >= MAX_FAILED_REBASES;
  if (isSpent || earlier.some(({ commit }) => commit === snapshot.base.commit)) return false;
  const commit = await fetchBase(look, facts);
  if (await repo.isAncestor(commit, run.head_commit)) return false;

  const event = { id: `base ${commit}`, commit, kind: "base", subject: snapshot.base.name } as const;
  const edited = await mergeWithOwnEdits(repo, run.base_commit, run.head_commit);
  if (edited) {
    const note = `A rebase would lose what was edited in the merge ${edited.slice(0, 7)}, so a person has to merge the base in.`;
    await changeRun(look, (tx) => putEvent(tx, run.id, { ...event, outcome: "failed", note, owes_reply: true }));
    return false;
  }
  await start(look, event, { onto: snapshot.base.name, base: (await baseOn(repo, run, commit)).base });
  return true;
}

/** A rebase replays no merge, so it must hold nothing but what Git would have made of its parents. */
async function mergeWithOwnEdits(repo: Repo, base: string, tip: string): Promise<string | null> {
  for (const { commit, parents } of await commitsBetween(repo, base, tip)) {
    const [ours, theirs] = parents;
    if (ours && theirs && (await repo.merge(ours, theirs)).tree !== (await repo.treeOf(commit))) return commit;
  }
  return null;
}
