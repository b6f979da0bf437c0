// With `ask_on_issue`, a run asks its questions on that issue, and takes the replies as answers.

import * as z from "zod";
import { code } from "../../../shared/view/markdown.ts";
import type { Redact } from "../../host/work-log.ts";
import type { Parts } from "../../ledger/parts.ts";
import { addAnswer } from "../commands/card.ts";
import { factsOf } from "../facts.ts";
import { withRunLock } from "../jobs/finish.ts";
import { COMMENT_FIELDS, type Comment, CommentNode, Conversation, commentOf } from "./conversation.ts";
import type { GitHub, Place } from "./github.ts";
import { type OpenQuestion, openQuestions, possibleAnswer, postQuestions } from "./questions.ts";

const QUERY = `
query IssueComments($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) {
      comments(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { ${COMMENT_FIELDS} } }
    }
  }
}`;

const Comments = z.object({
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  nodes: z.array(CommentNode),
});
const Reply = z.object({ repository: z.object({ issue: z.object({ comments: Comments }) }) });

export function placeOfIssue(url: string): Place & { number: number } {
  const { host, pathname } = new URL(url);
  const [, owner, name, , number] = pathname.split("/");
  return { host, repository: `${owner}/${name}`, number: Number(number) };
}

async function commentsOn(github: GitHub, number: number, after: string | null = null): Promise<Comment[]> {
  const { repository } = await github.graphql(QUERY, { ...github.names, number, after }, Reply);
  const { nodes, pageInfo } = repository.issue.comments;
  const later = pageInfo.hasNextPage ? await commentsOn(github, number, pageInfo.endCursor) : [];
  return [...nodes.map(commentOf), ...later];
}

/** Nothing is recorded here: Foreman's own comments say what it has asked, and which replies it has read. */
export async function lookAtIssue(
  { host, ledger, github, redact }: Parts & { github: GitHub; redact: Redact },
  runId: string,
  number: number,
): Promise<void> {
  const conversation = new Conversation({ github, redact, bots: [] }, number, await commentsOn(github, number));
  const open = (): Promise<OpenQuestion[]> => ledger.transact(async (tx) => openQuestions(await factsOf(tx, runId)));
  let questions = await open();
  for (const comment of conversation.comments) {
    const key = `${runId} read ${comment.id}`;
    if (conversation.isOwn(comment) || comment.isSettled || conversation.posted(key)) continue;
    const answer = possibleAnswer(conversation, questions, comment);
    const [question, ...others] = answer?.questions ?? [];
    if (!answer || !question || !(await conversation.counts(comment))) continue;
    if (others.length > 0) {
      await conversation.post(
        key,
        `Several questions are open. Start an answer with its card, as in ${code(`${question.card}:`)}.`,
      );
      continue;
    }
    await withRunLock(host, runId, () =>
      ledger.transact((tx) => addAnswer(tx, runId, { card: question.card, answer: answer.text })),
    );
    await conversation.post(key, `That is taken as the answer to ${code(question.card)}.`);
    questions = await open();
  }
  await postQuestions(conversation, questions);
}
