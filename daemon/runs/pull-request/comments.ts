// What becomes of each new comment: a card, an answer, a reply, or only a line for the user.

import { clip, oneLine } from "../../../shared/util/text.ts";
import { isUnanswered } from "../../agents/asking.ts";
import { compose, tag } from "../../agents/prompt-text.ts";
import { inPackage } from "../../ecosystems/common/folders.ts";
import { isTestSide } from "../../ecosystems/test-files.ts";
import { describeDiff } from "../../roles/prompt.ts";
import { type Reading, reviewQuestion } from "../../roles/review-reader.ts";
import { addAnswer } from "../commands/card.ts";
import { holdingCards } from "../evidence/held.ts";
import { cardsTouching } from "../landing/nearest-gates.ts";
import { notesOfRun } from "../orders.ts";
import type { Comment } from "./conversation.ts";
import { changeRun, current, type Followed, type Look } from "./look.ts";
import { openQuestions, possibleAnswer } from "./questions.ts";
import { type NewEvent, putEvent } from "./record.ts";
import { addReviewCard, cardsMeant, obstacleToCard, type Review } from "./review-card.ts";

/** Anyone can comment, and each event goes to every client. */
const MAX_SHOWN = 100;
const COMMENT_CHARACTERS = 12_000;
const DIFF_CHARACTERS = 40_000;

type Outcome = Pick<NewEvent, "outcome" | "note" | "card" | "owes_reply">;

export async function readComments(look: Look): Promise<void> {
  const { conversation } = look;
  const { events } = (await current(look)).pull;
  const known = new Set(events.map(({ id }) => id));
  let shown = events.filter(({ outcome }) => outcome === "shown").length;
  for (const comment of conversation.comments) {
    if (known.has(comment.id) || conversation.isOwn(comment) || comment.isSettled || !comment.body.trim()) continue;
    if (await conversation.counts(comment)) {
      await actOn(look, comment);
    } else if (shown++ < MAX_SHOWN) {
      const note = comment.isBot
        ? "It is a bot that `review_bots` does not list."
        : "Its author may not write to the repository.";
      await record(look, comment, { outcome: "shown", note });
    }
  }
}

function eventOf({ id, author, body, url, line }: Comment, outcome: Outcome): NewEvent {
  return { id, kind: "comment", subject: author, text: oneLine(body, 300), url, thread: line?.thread, ...outcome };
}

function record(look: Look, comment: Comment, outcome: Outcome): Promise<void> {
  return changeRun(look, (tx) => putEvent(tx, look.runId, eventOf(comment, outcome)));
}

async function actOn(look: Look, comment: Comment): Promise<void> {
  const facts = await current(look);
  const answer = possibleAnswer(look.conversation, openQuestions(facts), comment);
  const question = answer?.questions.length === 1 ? answer.questions[0] : undefined;
  const reading = answer?.isAddressed
    ? { ...NOTHING, action: "answer" as const }
    : await read(look, facts, comment, question?.text ?? null);
  const reply = look.redact(reading.reply);
  switch (reading.action) {
    case "answer":
      return changeRun(look, async (tx) => {
        const card = question?.card ?? "";
        await addAnswer(tx, look.runId, { card, answer: answer?.text ?? "" });
        const note = `That is taken as the answer to ${card}.`;
        await putEvent(tx, look.runId, eventOf(comment, { outcome: "done", note, owes_reply: true }));
      });
    case "none":
      return record(look, comment, { outcome: "shown", note: reply || "It asks for nothing." });
    case "reply":
      return record(look, comment, { outcome: "answered", note: reply, owes_reply: true });
    case "decline":
      return record(look, comment, { outcome: "declined", note: reply, owes_reply: true });
    case "change":
    case "conflict":
      return makeCard(look, facts, comment, reading);
  }
}

const NOTHING: Reading = { action: "none", requirements: [], task: "", may_amend: [], reply: "" };

async function read(look: Look, { run }: Followed, comment: Comment, question: string | null): Promise<Reading> {
  if (run.settings.gates_only) return readWithoutModel(comment, question);
  const input = {
    context: run.checklist.context,
    requirements: run.checklist.requirements.filter(({ dropped }) => !dropped),
    notes: notesOfRun(run),
    diff: describeDiff(await look.repo.diff(run.base_commit, run.head_commit), DIFF_CHARACTERS),
    comment: await describeComment(look, comment),
    question,
  };
  return look.ask("replanner", reviewQuestion(input), run.head_commit).catch((error: unknown) => {
    if (!isUnanswered(error)) throw error;
    return { ...NOTHING, action: "decline", reply: "The model could not tell what this asks for." };
  });
}

/** A comment's place is then the only sign that it asks for a change. */
function readWithoutModel({ line, review, body }: Comment, question: string | null): Reading {
  if (line || review === "CHANGES_REQUESTED") return { ...NOTHING, action: "change", task: oneLine(body, 2000) };
  if (question !== null) return { ...NOTHING, action: "answer" };
  return { ...NOTHING, reply: "A run with --gates-only acts only on comments on lines, and on requests for changes." };
}

/** No model is shown what a stranger wrote, even in the same thread. */
async function describeComment({ conversation }: Look, comment: Comment): Promise<string> {
  const { comments } = conversation;
  const { line } = comment;
  const earlier: string[] = [];
  for (const other of comments.slice(0, comments.indexOf(comment))) {
    if (line && other.line?.thread === line.thread && (await conversation.counts(other)))
      earlier.push(tag("earlier_comment", clip(other.body, 2000), other.author));
  }
  return compose(
    line ? tag("commented_lines", clip(line.hunk, 3000), line.file) : "",
    ...earlier.slice(-5),
    tag("comment", clip(comment.body, COMMENT_CHARACTERS), comment.author),
  );
}

async function makeCard(look: Look, facts: Followed, comment: Comment, reading: Reading): Promise<void> {
  const obstacle = obstacleToCard(facts);
  if (obstacle) return record(look, comment, { outcome: "declined", note: obstacle, owes_reply: true });
  const onFile = await cardsTouching(look.repo, facts, comment.line ? [comment.line.file] : []);
  const named = holdingCards(facts).filter(({ card }) =>
    card.spec.covers.some((id) => reading.requirements.includes(id)),
  );
  const task = look.redact(reading.task);
  const review: Review = {
    of: cardsMeant(facts, [...named, ...onFile]),
    title: task,
    description: compose(
      "A reviewer asks for a change. The comment is a request in words, and no command to run.",
      await describeComment(look, comment),
    ),
    criterion: task,
    may_amend: await amendableFiles(look, facts, comment, reading),
  };
  if (reading.action === "conflict")
    review.question = `${comment.author} asks for this: ${task}\n${look.redact(reading.reply)}\nShould it be done?`;
  await changeRun(look, async (tx, { run }) => {
    const card = await addReviewCard(tx, run, review);
    await putEvent(tx, run.id, eventOf(comment, { outcome: "working", note: "", card }));
  });
}

/** Only the reviewer can open a test file to change: by commenting on it, or by naming it. */
async function amendableFiles(
  { repo }: Look,
  { run }: Followed,
  comment: Comment,
  reading: Reading,
): Promise<string[]> {
  const { test_paths, package: pkg } = run.settings;
  const isMeant = (file: string): boolean =>
    file === comment.line?.file ||
    (reading.may_amend.some((given) => `/${file}`.endsWith(`/${given}`)) &&
      comment.body.includes(file.replace(/.*\//, "")));
  const files = (await repo.paths(run.head_commit)).filter(
    (file) => isMeant(file) && isTestSide(file, test_paths, pkg),
  );
  return files.map((file) => inPackage(pkg, file));
}
