// A pull request as GitHub has it now. One request brings all of it, unless it has more than a page of something.

import * as z from "zod";
import { COMMENT_FIELDS, type Comment, CommentNode, commentOf } from "./conversation.ts";
import type { GitHub } from "./github.ts";

const PAGE = "pageInfo { hasNextPage endCursor }";

const QUERY = `
query FollowedPullRequest(
  $owner: String!, $name: String!, $number: Int!,
  $comments: String, $reviews: String, $threads: String, $checks: String, $baseChecks: String
) {
  repository(owner: $owner, name: $name) {
    mergeCommitAllowed rebaseMergeAllowed squashMergeAllowed
    pullRequest(number: $number) {
      id state isDraft headRefOid mergeable mergeStateStatus reviewDecision baseRefName
      baseRef { target { oid ... on Commit { statusCheckRollup { contexts(first: 100, after: $baseChecks) { ...checks } } } } }
      commits(last: 1) { nodes { commit { oid statusCheckRollup { contexts(first: 100, after: $checks) { ...checks } } } } }
      comments(first: 100, after: $comments) { ${PAGE} nodes { ${COMMENT_FIELDS} } }
      reviews(first: 100, after: $reviews) { ${PAGE} nodes { ${COMMENT_FIELDS} state submittedAt authorCanPushToRepository } }
      reviewThreads(first: 100, after: $threads) {
        ${PAGE}
        nodes {
          isResolved path
          first: comments(first: 1) { nodes { fullDatabaseId } }
          comments(last: 50) { nodes { ${COMMENT_FIELDS} state diffHunk } }
        }
      }
    }
  }
}
fragment checks on StatusCheckRollupContextConnection {
  ${PAGE}
  nodes {
    __typename
    ... on StatusContext { id context state description targetUrl }
    ... on CheckRun {
      id name conclusion detailsUrl title summary startedAt
      checkSuite { status workflowRun { workflow { name } } }
    }
  }
}`;

const PageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() });

function pageOf<Node>(node: z.ZodType<Node>): z.ZodType<{ pageInfo: z.infer<typeof PageInfo>; nodes: Node[] }> {
  return z.object({ pageInfo: PageInfo, nodes: z.array(node) });
}

const Text = z.string().nullable();

const CheckNode = z.discriminatedUnion("__typename", [
  z.object({
    __typename: z.literal("StatusContext"),
    id: z.string(),
    context: z.string(),
    state: z.string(),
    description: Text,
    targetUrl: Text,
  }),
  z.object({
    __typename: z.literal("CheckRun"),
    id: z.string(),
    name: z.string(),
    conclusion: Text,
    detailsUrl: Text,
    title: Text,
    summary: Text,
    startedAt: Text,
    checkSuite: z.object({
      status: z.string(),
      workflowRun: z.object({ workflow: z.object({ name: z.string() }) }).nullable(),
    }),
  }),
]);
type CheckNode = z.infer<typeof CheckNode>;

const Commit = z.object({ oid: z.string(), statusCheckRollup: z.object({ contexts: pageOf(CheckNode) }).nullish() });

const Review = CommentNode.extend({ state: z.string(), submittedAt: Text, authorCanPushToRepository: z.boolean() });

const Thread = z.object({
  isResolved: z.boolean(),
  path: z.string(),
  first: z.object({ nodes: z.array(z.object({ fullDatabaseId: Text })) }),
  comments: z.object({ nodes: z.array(CommentNode.extend({ state: z.string(), diffHunk: z.string() })) }),
});

const Reply = z.object({
  repository: z.object({
    mergeCommitAllowed: z.boolean(),
    rebaseMergeAllowed: z.boolean(),
    squashMergeAllowed: z.boolean(),
    pullRequest: z.object({
      id: z.string(),
      state: z.enum(["OPEN", "CLOSED", "MERGED"]),
      isDraft: z.boolean(),
      headRefOid: z.string(),
      mergeable: z.string(),
      mergeStateStatus: z.string(),
      reviewDecision: Text,
      baseRefName: z.string(),
      baseRef: z.object({ target: Commit }).nullable(),
      commits: z.object({ nodes: z.array(z.object({ commit: Commit })) }),
      comments: pageOf(CommentNode),
      reviews: pageOf(Review),
      reviewThreads: pageOf(Thread),
    }),
  }),
});
type Repository = z.infer<typeof Reply>["repository"];
type Pull = Repository["pullRequest"];

export interface Check {
  /** A job that is run again has a new one. */
  id: string;
  /** With its workflow's, if it has one. */
  name: string;
  /** An `interrupted` one was canceled or timed out. One that is `held` waits for a person. */
  state: "passed" | "pending" | "held" | "interrupted" | "failed";
  /** Other jobs of its workflow are still running. */
  hasRunningSiblings: boolean;
  url: string;
  /** What it says of itself. */
  summary: string;
  /** For a job of GitHub Actions. */
  job?: { id: string; name: string };
}

export interface Snapshot
  extends Pick<Pull, "id" | "state" | "isDraft" | "mergeable" | "mergeStateStatus" | "reviewDecision"> {
  head: string;
  base: { name: string; commit: string | null };
  /** Those that the repository allows. First is the one that keeps the proven commits as they are. */
  mergeMethods: string[];
  /** Of `head`. */
  checks: Check[];
  baseChecks: Check[];
  /** From all three places, oldest first. */
  comments: Comment[];
}

export async function readPullRequest(github: GitHub, number: number): Promise<Snapshot> {
  const pages: Repository[] = [];
  const cursors: Record<string, string> = {};
  for (let hasMore = true; hasMore; ) {
    const { repository } = await github.graphql(QUERY, { ...github.names, number, ...cursors }, Reply);
    pages.push(repository);
    const lists = Object.entries(listsOf(repository.pullRequest));
    for (const [name, list] of lists) if (list?.pageInfo.endCursor) cursors[name] = list.pageInfo.endCursor;
    hasMore = lists.some(([, list]) => list?.pageInfo.hasNextPage);
  }
  return snapshotOf(
    pages[0] as Repository,
    pages.map(({ pullRequest }) => pullRequest),
  );
}

/** By the names of their cursors in the query. */
function listsOf(pull: Pull): Record<string, { pageInfo: z.infer<typeof PageInfo> } | undefined> {
  return {
    comments: pull.comments,
    reviews: pull.reviews,
    threads: pull.reviewThreads,
    checks: pull.commits.nodes[0]?.commit.statusCheckRollup?.contexts,
    baseChecks: pull.baseRef?.target.statusCheckRollup?.contexts,
  };
}

function snapshotOf(repository: Repository, pages: readonly Pull[]): Snapshot {
  const { id, state, isDraft, mergeable, mergeStateStatus, reviewDecision, ...pull } = repository.pullRequest;
  const allowed = {
    merge: repository.mergeCommitAllowed,
    rebase: repository.rebaseMergeAllowed,
    squash: repository.squashMergeAllowed,
  };
  const heads = pages.flatMap(({ commits }) => commits.nodes.map(({ commit }) => commit));
  return {
    id,
    state,
    isDraft,
    mergeable,
    mergeStateStatus,
    reviewDecision,
    head: pull.headRefOid,
    base: { name: pull.baseRefName, commit: pull.baseRef?.target.oid ?? null },
    mergeMethods: Object.entries(allowed).flatMap(([method, isAllowed]) => (isAllowed ? method : [])),
    // A push between two pages must not mix the checks of two commits.
    checks: heads.every(({ oid }) => oid === pull.headRefOid) ? checksOf(heads) : [],
    baseChecks: checksOf(pages.flatMap(({ baseRef }) => baseRef?.target ?? [])),
    comments: pages.flatMap(commentsOf).sort((a, b) => a.at.localeCompare(b.at)),
  };
}

const STATES: Record<string, Check["state"] | undefined> = {
  SUCCESS: "passed",
  NEUTRAL: "passed",
  SKIPPED: "passed",
  FAILURE: "failed",
  ERROR: "failed",
  CANCELLED: "interrupted",
  TIMED_OUT: "interrupted",
  STALE: "interrupted",
  STARTUP_FAILURE: "interrupted",
  ACTION_REQUIRED: "held",
};

/** A workflow may have run twice on one commit, and then the later job of each name counts. */
function checksOf(commits: readonly z.infer<typeof Commit>[]): Check[] {
  const startOf = (node: CheckNode): string => (node.__typename === "CheckRun" && node.startedAt) || "9";
  const checks = commits
    .flatMap(({ statusCheckRollup }) => statusCheckRollup?.contexts.nodes ?? [])
    .sort((a, b) => startOf(a).localeCompare(startOf(b)))
    .map(checkOf);
  return [...new Map(checks.map((check) => [check.name, check])).values()];
}

function checkOf(node: CheckNode): Check {
  const { id } = node;
  if (node.__typename === "StatusContext") {
    const { context: name, targetUrl, description } = node;
    const state = STATES[node.state] ?? "pending";
    return { id, name, state, hasRunningSiblings: false, url: targetUrl ?? "", summary: description ?? "" };
  }
  const { workflowRun, status } = node.checkSuite;
  const url = node.detailsUrl ?? "";
  const job = workflowRun && /\/job\/(\d+)/.exec(url)?.[1];
  return {
    id,
    name: workflowRun ? `${workflowRun.workflow.name} / ${node.name}` : node.name,
    state: STATES[node.conclusion ?? ""] ?? "pending",
    hasRunningSiblings: workflowRun !== null && status !== "COMPLETED",
    url,
    summary: [node.title, node.summary].filter(Boolean).join("\n"),
    job: job ? { id: job, name: node.name } : undefined,
  };
}

/** A review that is still a draft is shown to its author, and says nothing yet. */
function commentsOf({ comments, reviews, reviewThreads }: Pull): Comment[] {
  const ofReviews = reviews.nodes.flatMap((node): Comment[] => {
    const { state, submittedAt, authorCanPushToRepository: isWriters } = node;
    if (state !== "APPROVED" && state !== "CHANGES_REQUESTED" && state !== "COMMENTED") return [];
    return [{ ...commentOf(node), at: submittedAt ?? node.createdAt, review: state, isWriters }];
  });
  const onLines = reviewThreads.nodes.flatMap(({ isResolved, path: file, first, comments: own }) =>
    own.nodes
      .filter(({ state }) => state !== "PENDING")
      .map((node): Comment => {
        const line = { thread: first.nodes[0]?.fullDatabaseId ?? "", file, hunk: node.diffHunk };
        return { ...commentOf(node), isSettled: isResolved || node.isMinimized, line };
      }),
  );
  return [...comments.nodes.map(commentOf), ...ofReviews, ...onLines];
}
