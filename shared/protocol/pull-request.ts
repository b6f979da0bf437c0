import * as z from "zod";

/** One thing that happened on a pull request, and what Foreman made of it. */
export const PullRequestEvent = z.object({
  id: z.string(),
  kind: z.enum(["check", "comment", "push", "base"]),
  at: z.string(),
  subject: z.string().describe("The comment's author, the checks that failed, or the commit or branch."),
  text: z.string().describe("The start of a comment."),
  url: z.string().optional(),
  outcome: z
    .enum(["working", "done", "answered", "declined", "failed", "shown"])
    .describe("Foreman has not acted on one that is `shown`."),
  note: z.string().describe("What Foreman did or replied, or why it did nothing."),
  card: z.string().optional(),
  checks: z.array(z.string()).optional().describe("The names of the checks."),
});
export type PullRequestEvent = z.infer<typeof PullRequestEvent>;

export const PullRequest = z.object({
  url: z.string(),
  number: z.number(),
  state: z.enum(["following", "merged", "closed", "left"]).describe("`left` is open, but no longer followed."),
  merge: z.boolean().describe("Foreman merges it once it is green and approved."),
  waiting_for: z.string().describe("While it is followed: what has to happen next."),
  events: z.array(PullRequestEvent).describe("Oldest first."),
});
export type PullRequest = z.infer<typeof PullRequest>;
