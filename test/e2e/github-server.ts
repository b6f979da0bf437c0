// A scripted GitHub for the real `gh` and Git. It listens on a socket of the test's own, and its repositories are on
// disk, where a stand-in for SSH finds them.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import type { World } from "../support/world.ts";
import { TOOLS } from "./agents-setup.ts";
import { answerGraphQL, answerRest, type RestReply, type RestScript } from "./github-description.ts";

export const HOST = "forge.test";

/** Today's name for each that a repository goes by. */
const NAMES = { "acme/shop": "acme/shop", "former/shop": "acme/shop", "dev/shop": "Dev/shop" };
/** The login of `gh`. */
const USER = "dev";
const PERMISSIONS = { dev: "write", maintainer: "write", reader: "read" };

export interface Pull {
  into: string;
  /** `owner:branch`. */
  head: string;
  base: string;
  body: string;
  draft: boolean;
}

export interface Comment {
  author: string;
  body: string;
  /** Its place, if that is not the pull request's own conversation. */
  issue?: boolean;
  review?: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED";
  file?: string;
  replyTo?: number;
  isHidden?: boolean;
  isResolved?: boolean;
}

export interface Job {
  name: string;
  /** Null while it runs. */
  conclusion: string | null;
  step?: string;
  log?: string;
}

const refusal = (type: string, message: string) => Object.assign(new Error(message), { type });

/** Pages of `size`, whatever is asked for, so that a few items are enough to need a second one. */
const connection =
  (nodes: object[], size = 100) =>
  ({ after, last }) => {
    const start = last ? Math.max(nodes.length - last, 0) : Number(after ?? 0);
    const page = nodes.slice(start, last ? undefined : start + size);
    const end = start + page.length;
    return { nodes: page, pageInfo: { hasNextPage: end < nodes.length, endCursor: page.length > 0 ? `${end}` : null } };
  };

export class ScriptedGitHub {
  env: Record<string, string> = {};
  pulls: Pull[] = [];
  /** The rest is of the first pull request, and of the issue 7. A comment's id is its place here, from 1. */
  comments: Comment[] = [];
  state: "OPEN" | "CLOSED" | "MERGED" = "OPEN";
  requiresReview = false;
  pageSize = 100;
  /** The jobs of a commit, which is asked for once, and again for each job that is run again. */
  ci: (commit: string, attempt: number) => Job[] = () => [];
  /** Answers in the script's place. */
  intercept?: () => RestReply | undefined;
  /** The method and path of each request. */
  requests: string[] = [];
  merges: { sha: string; merge_method: string }[] = [];
  reruns = 0;
  #jobs: (Job & { commit: string; attempt: number })[] = [];
  #forge: string;
  #uploads = 0;

  constructor(
    private readonly world: World,
    private readonly host = HOST,
  ) {
    this.#forge = world.folder();
    for (const [name, today] of Object.entries(NAMES)) {
      world.git(this.#forge, "init", "-q", "--bare", `${today}.git`);
      const owner = path.join(this.#forge, path.dirname(name));
      if (!fs.existsSync(owner)) fs.symlinkSync(path.dirname(today), owner);
    }
  }

  async listen() {
    const { world } = this;
    const breaches: string[] = [];
    const server = createServer(async (request, response) => {
      const sent = await text(request);
      const url = new URL(request.url!, `https://${this.host}`);
      this.requests.push(`${request.method} ${url.pathname}`);
      const {
        status,
        body = "",
        headers,
      } = this.intercept?.() ??
      this.#answer(request.method!, url, sent.startsWith("{") ? JSON.parse(sent) : null, breaches);
      const isText = typeof body === "string";
      response.writeHead(status, { "content-type": isText ? "text/plain" : "application/json", ...headers });
      response.end(isText ? body : JSON.stringify(body));
    });
    const socket = path.join(world.root, "github.sock");
    await once(server.listen(socket), "listening");
    onTestFinished(() => {
      server.close().closeAllConnections();
      expect(breaches).toEqual([]);
    });
    fs.symlinkSync(path.join(TOOLS, "gh/bin/gh"), path.join(world.bin, "gh"));
    this.env = {
      GH_CONFIG_DIR: world.folder({ "config.yml": `version: "1"\nhttp_unix_socket: ${socket}\n` }),
      GH_HOST: this.host,
      GH_ENTERPRISE_TOKEN: "dummy",
      GH_TOKEN: "ghp_dummy",
      GH_NO_UPDATE_NOTIFIER: "1",
      DO_NOT_TRACK: "1",
      GIT_SSH_VARIANT: "simple",
      GIT_SSH_COMMAND: `sh ${world.file("ssh", `cd ${this.#forge} && eval "$2"`)}`,
    };
    return this;
  }

  /** A repository's folder, to which a person pushes. */
  folderOf(owner = "acme") {
    return path.join(this.#forge, owner, "shop.git");
  }

  tipIn(owner: string, branch: string) {
    return this.world.git(this.folderOf(owner), "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
  }

  get head() {
    return this.tipIn(...(this.pulls[0]!.head.split(":") as [string, string]));
  }

  /** Gives its id. */
  say(comment: Comment) {
    return this.comments.push(comment);
  }

  /** What Foreman has posted. */
  get replies() {
    return this.comments.filter(({ body }) => body.includes("<!-- foreman"));
  }

  #answer(method: string, url: URL, body, breaches: string[]): RestReply {
    const { pathname } = url;
    if (pathname.endsWith("/graphql")) return { status: 200, body: answerGraphQL(body, this.#root(), breaches) };
    // Neither is part of the API: where `gh` uploads a picture, and where a log is downloaded from.
    if (pathname === "/user-attachments/assets")
      return { status: 200, body: { url: `https://${this.host}${pathname}/picture-${++this.#uploads}` } };
    if (pathname.startsWith("/logs/")) return { status: 200, body: this.#jobs[Number(pathname.slice(6)) - 1]!.log };
    return answerRest(method, url, body, this.#restScript(), breaches);
  }

  #urlOf(pull: Pull) {
    return `https://${this.host}/${pull.into}/pull/${this.pulls.indexOf(pull) + 1}`;
  }

  #restScript(): RestScript {
    const posted = (comment: Omit<Comment, "author">) => ({
      status: 201,
      body: { id: this.say({ author: USER, ...comment }), body: comment.body },
    });
    return {
      "GET /meta": () => ({ status: 200 }),
      "GET /repos/{owner}/{repo}/pulls": ({ owner, repo, query }) => {
        const fits = (pull: Pull) => ["head", "base"].every((key) => (query.get(key) ?? pull[key]) === pull[key]);
        const found = this.pulls.filter((pull) => pull.into === `${owner}/${repo}` && fits(pull));
        return { status: 200, body: found.map((pull) => ({ html_url: this.#urlOf(pull) })) };
      },
      "PATCH /repos/{owner}/{repo}/pulls/{pull_number}": ({ pull_number, body }) => {
        Object.assign(this.pulls[pull_number - 1]!, body);
        return { status: 200, body };
      },
      "POST /repos/{owner}/{repo}/issues/{issue_number}/comments": ({ issue_number, body }) =>
        posted({ body: body.body, issue: issue_number === "7" }),
      "POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies": ({ comment_id, body }) =>
        this.comments[comment_id - 1]?.file
          ? posted({ body: body.body, replyTo: Number(comment_id) })
          : { status: 404 },
      "GET /repos/{owner}/{repo}/collaborators/{username}/permission": ({ username }) => ({
        status: 200,
        body: { permission: PERMISSIONS[username] ?? "none" },
      }),
      "GET /repos/{owner}/{repo}/actions/jobs/{job_id}": ({ job_id }) => {
        const { step = "Set up job", conclusion } = this.#jobs[job_id - 1]!;
        return { status: 200, body: { steps: [{ name: step, conclusion: conclusion!.toLowerCase() }] } };
      },
      "GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs": ({ job_id }) => ({
        status: 302,
        headers: { location: `https://${this.host}/logs/${job_id}` },
      }),
      "POST /repos/{owner}/{repo}/actions/jobs/{job_id}/rerun": ({ job_id }) => {
        const { name, commit, attempt } = this.#jobs[job_id - 1]!;
        this.reruns += 1;
        this.#jobs.push({
          ...this.ci(commit, attempt + 1).find((job) => job.name === name)!,
          commit,
          attempt: attempt + 1,
        });
        return { status: 201 };
      },
      "PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge": ({ body }) => this.#merge(body),
    };
  }

  #merge(request): RestReply {
    if (request.sha !== this.head) return { status: 409, body: { message: "Head branch was modified." } };
    if (this.#mergeState() !== "CLEAN") return { status: 405, body: { message: "Pull Request is not mergeable" } };
    const { base } = this.pulls[0]!;
    const git = (...args: string[]) => this.world.git(this.folderOf(), ...args);
    const sha = git("commit-tree", "-p", base, "-p", request.sha, "-m", "Merge", this.#mergedTree()!);
    git("update-ref", `refs/heads/${base}`, sha);
    this.merges.push(request);
    this.state = "MERGED";
    return { status: 200, body: { sha, merged: true } };
  }

  /** Null where the two branches conflict. */
  #mergedTree() {
    const cwd = this.folderOf();
    const { head, base } = this.pulls[0]!;
    const [owner, branch] = head.split(":") as [string, string];
    this.world.git(cwd, "fetch", "-q", this.folderOf(owner), `+${branch}:refs/pull/1/head`);
    const args = ["merge-tree", "--write-tree", base, "refs/pull/1/head"];
    const { status, stdout } = spawnSync("git", args, { cwd, encoding: "utf8", env: this.world.env });
    return status === 0 ? stdout.trim() : null;
  }

  #reviewDecision() {
    const latest = this.comments.findLast(({ review }) => review && review !== "COMMENTED")?.review;
    return this.requiresReview ? (latest ?? "REVIEW_REQUIRED") : null;
  }

  #mergeState() {
    if (!this.#mergedTree()) return "DIRTY";
    if (this.pulls[0]!.draft || (this.#reviewDecision() ?? "APPROVED") !== "APPROVED") return "BLOCKED";
    return this.#jobsOf(this.head).every(({ conclusion }) => conclusion === "SUCCESS") ? "CLEAN" : "UNSTABLE";
  }

  #jobsOf(commit: string) {
    if (!this.#jobs.some((job) => job.commit === commit))
      this.#jobs.push(...this.ci(commit, 1).map((job) => ({ ...job, commit, attempt: 1 })));
    return [...new Map(this.#jobs.filter((job) => job.commit === commit).map((job) => [job.name, job])).values()];
  }

  #commit(oid: string) {
    const jobs = this.#jobsOf(oid);
    const status = jobs.every(({ conclusion }) => conclusion) ? "COMPLETED" : "IN_PROGRESS";
    const checks = jobs.map((job) => ({
      __typename: "CheckRun",
      id: `job-${this.#jobs.indexOf(job) + 1}`,
      name: job.name,
      conclusion: job.conclusion,
      detailsUrl: `https://${this.host}/acme/shop/actions/runs/1/job/${this.#jobs.indexOf(job) + 1}`,
      checkSuite: { status, workflowRun: { workflow: { name: "CI" } } },
    }));
    const statusCheckRollup = checks.length > 0 ? { contexts: connection(checks, this.pageSize) } : null;
    return { __typename: "Commit", oid, statusCheckRollup };
  }

  #nodes(isWanted: (comment: Comment, id: number) => unknown) {
    return this.comments.flatMap((comment, index) => {
      const { author, body, review, isHidden } = comment;
      const id = index + 1;
      const node = {
        id: `comment-${id}`,
        fullDatabaseId: `${id}`,
        url: `https://${this.host}/acme/shop/pull/1#comment-${id}`,
        body,
        createdAt: new Date(1e12 + id * 1000).toISOString(),
        isMinimized: isHidden,
        viewerDidAuthor: author === USER,
        // A member of the organisation need not have the right to write.
        authorAssociation: author in PERMISSIONS ? "MEMBER" : "NONE",
        author: { __typename: author.endsWith("-bot") ? "Bot" : "User", login: author },
        state: review ?? "SUBMITTED",
        diffHunk: "@@ -0,0 +1 @@",
      };
      return isWanted(comment, id) ? node : [];
    });
  }

  #pullRequest(pull: Pull) {
    const number = this.pulls.indexOf(pull) + 1;
    const threads = this.comments.flatMap(({ file, isResolved }, index) => {
      const comments = connection(this.#nodes(({ replyTo }, id) => (replyTo ?? id) === index + 1));
      return file ? { path: file, isResolved, comments } : [];
    });
    return {
      id: `${number}`,
      number,
      url: this.#urlOf(pull),
      body: pull.body,
      repository: { databaseId: 1, viewerPermission: "WRITE" },
      state: this.state,
      isDraft: pull.draft,
      baseRefName: pull.base,
      baseRef: () => ({ target: this.#commit(this.tipIn("acme", pull.base)) }),
      headRefOid: () => this.head,
      commits: () => ({ nodes: [{ commit: this.#commit(this.head) }] }),
      mergeable: () => (this.#mergedTree() ? "MERGEABLE" : "CONFLICTING"),
      mergeStateStatus: () => this.#mergeState(),
      reviewDecision: this.#reviewDecision(),
      comments: connection(
        this.#nodes(({ issue, review, file, replyTo }) => !(issue || review || file || replyTo)),
        this.pageSize,
      ),
      reviews: connection(
        this.#nodes(({ review }) => review),
        this.pageSize,
      ),
      reviewThreads: connection(threads, this.pageSize),
    };
  }

  #repository({ owner, name: given }) {
    const id = NAMES[`${owner}/${given}`.toLowerCase()];
    if (!id) throw refusal("NOT_FOUND", "Could not resolve to a Repository");
    const [login, name] = id.split("/");
    const issue = ({ number }) => {
      if (number !== 7) throw refusal("NOT_FOUND", "Could not resolve to an issue");
      const comments = connection(
        this.#nodes((comment) => comment.issue),
        this.pageSize,
      );
      const url = `https://${this.host}/${id}/issues/7`;
      return { __typename: "Issue", id: "issue", url, title: `${given} ${number}`, body: "It's $(slow).", comments };
    };
    return {
      id,
      name,
      owner: { __typename: "Organization", login },
      url: `https://${this.host}/${id}`,
      defaultBranchRef: { name: "main" },
      hasIssuesEnabled: true,
      mergeCommitAllowed: true,
      issue,
      issueOrPullRequest: issue,
      pullRequest: ({ number }) => this.#pullRequest(this.pulls[number - 1]!),
    };
  }

  #root() {
    return {
      repository: (names) => this.#repository(names),
      createPullRequest: ({ input: { repositoryId: into, headRefName, baseRefName: base, body, draft } }) => {
        // A head with no owner is looked for in the base's repository.
        const head = headRefName.includes(":") ? headRefName : `${into.split("/")[0]}:${headRefName}`;
        if (!this.tipIn(...(head.split(":") as [string, string])))
          throw refusal("UNPROCESSABLE", "Head ref must be a branch");
        this.pulls.push({ into, head, base, body, draft });
        return { pullRequest: this.#pullRequest(this.pulls.at(-1)!) };
      },
      updatePullRequest: ({ input }) => {
        this.pulls[input.pullRequestId - 1]!.body = input.body;
        return {};
      },
      markPullRequestReadyForReview: ({ input }) => {
        this.pulls[input.pullRequestId - 1]!.draft = false;
        return {};
      },
    };
  }
}
