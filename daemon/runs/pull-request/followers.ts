// Looks at GitHub for each run that follows a pull request, or waits for an answer on an issue.

import { messageOf } from "../../../shared/protocol/errors.ts";
import type { RunEvent } from "../../../shared/protocol/events.ts";
import { durationMs } from "../../../shared/protocol/options.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { isActive } from "../../../shared/view/run-view.ts";
import { keptAccess } from "../../config/access.ts";
import { userShell } from "../../git/user-shell.ts";
import { pause } from "../../host/clock.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { redactor } from "../../secrets/mask.ts";
import { releaseAccess, withRunLock } from "../jobs/finish.ts";
import { rolesOf, WHOLE_RUN } from "../jobs/wiring.ts";
import { tellUser } from "../notify/notify.ts";
import { listeningRuns } from "../scheduler/recovery.ts";
import type { Services } from "../services.ts";
import { listensOn } from "../state/listening.ts";
import { Conversation } from "./conversation.ts";
import { followPullRequest } from "./follow.ts";
import { GitHub, RateLimited } from "./github.ts";
import { lookAtIssue, placeOfIssue } from "./issue.ts";
import { NoLongerFollowed } from "./look.ts";
import { followedPull, updatePull } from "./record.ts";
import { readPullRequest } from "./snapshot.ts";

const USUAL_INTERVAL = "30s";
/** While nothing changes, each pause is this much longer than the last, up to ten times the first. */
const SLOWING = { factor: 1.5, most: 10 };

/** By then it is no hiccup, but perhaps a login that has expired or a hook that refuses the push. */
const LASTING_TROUBLE_LOOKS = 4;

/** What one run's loop remembers. A new daemon starts without it, which costs one look at most. */
interface Follower {
  /** Ends the pause between two looks. */
  nudge: AbortController;
  /** All that the last look saw, to tell whether anything has changed. */
  seen: string;
  quietLooks: number;
  /** The head and the base that the last look found ready to merge. */
  ready: string | null;
  /** Why the last looks have failed, and how many in a row. */
  trouble: { message: string; looks: number } | null;
}

export class GitHubFollowers {
  readonly #followers = new Map<string, Follower>();
  readonly #loops = new Set<Promise<void>>();
  readonly #stopping = new AbortController();

  constructor(private readonly services: Services) {}

  async start(): Promise<void> {
    const { ledger } = this.services;
    ledger.onEvent((event) => isWorthALook(event) && this.wake(event.run_id));
    for (const { id } of await ledger.transact(listeningRuns)) this.wake(id);
  }

  /** Has the run looked at soon, if it has anything to look for. */
  wake(runId: string): void {
    if (this.#stopping.signal.aborted) return;
    const known = this.#followers.get(runId);
    if (known) {
      known.nudge.abort();
      return;
    }
    const follower: Follower = { nudge: new AbortController(), seen: "", quietLooks: 0, ready: null, trouble: null };
    this.#followers.set(runId, follower);
    const loop = this.#loop(runId, follower)
      .catch((err: unknown) => {
        this.#followers.delete(runId);
        if (!this.#stopping.signal.aborted) this.services.host.log.error({ err, run: runId }, "following a run failed");
      })
      .finally(() => this.#loops.delete(loop));
    this.#loops.add(loop);
  }

  async stop(): Promise<void> {
    this.#stopping.abort(new Error("The daemon is stopping."));
    await Promise.all(this.#loops);
  }

  async #loop(runId: string, follower: Follower): Promise<void> {
    const { host, ledger } = this.services;
    const { signal } = this.#stopping;
    for (let hasLooked = false; ; ) {
      signal.throwIfAborted();
      follower.nudge = new AbortController();
      const { run, place } = await ledger.transact(async (tx) => {
        const found = await tx.runs.get(runId);
        const mayListen = found.pull_request || found.settings.ask_on_issue;
        return { run: found, place: mayListen ? listensOn(found, await tx.cards.list(runId)) : null };
      });
      if (!place) {
        if (hasLooked) await withRunLock(host, runId, () => releaseAccess(this.services, runId));
        if (follower.nudge.signal.aborted) continue;
        this.#followers.delete(runId);
        return;
      }
      hasLooked = true;
      const waitMs = await this.#lookOnce(run, follower);
      await pause(host.clock, waitMs, AbortSignal.any([signal, follower.nudge.signal])).catch(() => {});
    }
  }

  /** Gives the time until the next look. */
  async #lookOnce(run: RunRecord, follower: Follower): Promise<number> {
    const { host } = this.services;
    const { signal } = this.#stopping;
    const intervalMs = durationMs(run.settings.poll_interval ?? USUAL_INTERVAL);
    follower.quietLooks += 1;
    try {
      await (followedPull(run)
        ? host.mutex.hold(`pull request ${run.id}`, signal, () => this.#lookAtPull(run, follower))
        : this.#lookAtIssue(run));
      follower.trouble = null;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof NoLongerFollowed) return 0;
      await this.#noteTrouble(run, follower, error);
      if (error instanceof RateLimited) return Math.max(error.untilMs - host.clock.now().getTime(), intervalMs);
    }
    return intervalMs * Math.min(SLOWING.factor ** follower.quietLooks, SLOWING.most);
  }

  async #lookAtPull(run: RunRecord, follower: Follower): Promise<void> {
    const { host, ledger } = this.services;
    const { signal } = this.#stopping;
    const pull = followedPull(run);
    if (!pull) return;
    const { access, repo, ask, job } = await rolesOf(this.services, run, WHOLE_RUN, signal);
    const { redact } = job.log;
    const caller = { cwd: run.repo_path, env: access.env, signal };
    const github = new GitHub(host, { host: pull.route.host, repository: pull.route.into }, caller);
    const snapshot = await readPullRequest(github, pull.number);
    const conversation = new Conversation(
      { github, redact, bots: run.settings.review_bots ?? [] },
      pull.number,
      snapshot.comments,
    );
    const shell = userShell(host, { ...caller, outputBytes: 4000 });
    const look = {
      host,
      ledger,
      runId: run.id,
      repo,
      env: access.env,
      signal,
      shell,
      github,
      ask,
      redact,
      snapshot,
      conversation,
    };

    const commits = `${snapshot.head} ${snapshot.base.commit}`;
    const wasReady = follower.ready === commits;
    follower.ready = null;
    const waiting = await followPullRequest(look, wasReady);
    if (waiting?.isReady) follower.ready = commits;
    const seen = JSON.stringify([snapshot, waiting]);
    if (seen !== follower.seen) follower.quietLooks = 0;
    follower.seen = seen;

    if (waiting === null) {
      follower.nudge.abort();
      const { state } = (await ledger.transact((tx) => tx.runs.get(run.id))).pull_request ?? pull;
      return tellUser(this.services, run, access, { text: `Its pull request is ${state}.`, link: pull.url });
    }
    await ledger.transact((tx) => updatePull(tx, run.id, { waiting_for: waiting.what }));
    if (waiting.needsPerson && waiting.what !== pull.waiting_for)
      await tellUser(this.services, run, access, {
        text: `Its pull request waits for ${waiting.what}.`,
        link: pull.url,
      });
  }

  async #lookAtIssue(run: RunRecord): Promise<void> {
    const { host, ledger } = this.services;
    const { signal } = this.#stopping;
    const { access, job } = await rolesOf(this.services, run, WHOLE_RUN, signal);
    const { number, ...place } = placeOfIssue(run.settings.ask_on_issue ?? "");
    const github = new GitHub(host, place, { cwd: run.repo_path, env: access.env, signal });
    await lookAtIssue({ host, ledger, github, redact: job.log.redact }, run.id, number);
  }

  /** The next look tries again, so the same trouble is told of only once. */
  async #noteTrouble(run: RunRecord, follower: Follower, error: unknown): Promise<void> {
    const { host, ledger } = this.services;
    const access = await keptAccess(host.home, run.id);
    const message = oneLine(redactor(access?.env ?? {}, access?.models ?? {})(messageOf(error)), 400);
    const looks = follower.trouble?.message === message ? follower.trouble.looks + 1 : 1;
    follower.trouble = { message, looks };
    const waiting_for = error instanceof RateLimited ? message : `another try, after this: ${message}`;
    const text = `On GitHub, Foreman waits for ${waiting_for}`;
    await ledger.transact((tx) => updatePull(tx, run.id, { waiting_for }));
    if (looks === 1) await ledger.notice(run.id, text);
    const link = run.pull_request?.url ?? run.settings.ask_on_issue ?? "";
    if (looks === LASTING_TROUBLE_LOOKS && access) await tellUser(this.services, run, access, { text, link });
  }
}

function isWorthALook(event: RunEvent): boolean {
  if (event.type === "card_changed")
    return event.from !== "blocked" && event.state.blocked_reason?.code === "needs_input";
  if (event.type !== "run_changed") return false;
  const { from, state } = event;
  return state.archived || state.pull_request?.state === "left" || (from !== state.status && !isActive(state));
}
