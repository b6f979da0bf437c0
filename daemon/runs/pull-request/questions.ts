// A card's question, asked where the user's team talks, and the comment that answers it.

import { code, quote } from "../../../shared/view/markdown.ts";
import { compose } from "../../agents/prompt-text.ts";
import type { RunFacts } from "../facts.ts";
import { waitsForAnswer } from "../state/listening.ts";
import { rulesOfPurpose } from "../state/purpose.ts";
import type { Comment, Conversation } from "./conversation.ts";

export interface OpenQuestion {
  card: string;
  text: string;
  /** A card may ask the same again after an answer. */
  key: string;
  isForTheUserAlone: boolean;
  /** The one in which a reviewer asked for the card. */
  thread?: string;
}

export function openQuestions({ run, cards }: Pick<RunFacts, "run" | "cards">): OpenQuestion[] {
  return cards
    .filter((card) => waitsForAnswer(run, card))
    .map((card) => {
      const text = card.blocked_reason?.message ?? "";
      const answers = run.orders.filter(({ kind, about }) => kind === "answer" && about === card.id).length;
      return {
        card: card.id,
        text,
        key: `${run.id} ${card.id} ${answers} ${text}`,
        isForTheUserAlone: rulesOfPurpose(card).isContested,
        thread: run.pull_request?.events.find((event) => event.card === card.id)?.thread,
      };
    });
}

export async function postQuestions(conversation: Conversation, questions: readonly OpenQuestion[]): Promise<void> {
  for (const { card, text, key, thread, isForTheUserAlone } of questions) {
    const who = isForTheUserAlone ? "Only the person who started the run can answer it." : "";
    const how = `Reply here. If several questions are open, start with ${code(`${card}:`)}. ${who}`.trim();
    await conversation.post(key, compose(`${code(card)} has a question.`, quote(text), how), thread);
  }
}

export interface PossibleAnswer {
  /** All that it may be the answer to. */
  questions: OpenQuestion[];
  /** It names its question, or stands in its thread. */
  isAddressed: boolean;
  text: string;
}

/** What a comment whose author's word counts would answer. Null if it can answer nothing. */
export function possibleAnswer(
  conversation: Conversation,
  open: readonly OpenQuestion[],
  comment: Comment,
): PossibleAnswer | null {
  const { comments } = conversation;
  const asked = open.filter(({ key, isForTheUserAlone }) => {
    const posted = conversation.posted(key);
    const isLater = posted !== undefined && comments.indexOf(posted) < comments.indexOf(comment);
    return isLater && !comment.isBot && (comment.isUsers || !isForTheUserAlone);
  });
  const words = comment.body.replace(/^\s*>.*$/gm, "").trim();
  if (!words) return null;

  const [, name = "", rest = ""] = /^[`*]*([\w-]+)[`*]*:[`*]*\s*(\S.*)$/s.exec(words) ?? [];
  const named = asked.find(({ card }) => card.toLowerCase() === name.toLowerCase());
  if (named) return { questions: [named], isAddressed: true, text: rest };
  const threadOf = ({ key }: OpenQuestion): string | undefined => conversation.posted(key)?.line?.thread;
  const quoted = asked.find(({ card }) => comment.body.includes(`${code(card)} has a question`));
  const addressed = quoted ?? (comment.line && asked.findLast((one) => threadOf(one) === comment.line?.thread));
  if (addressed) return { questions: [addressed], isAddressed: true, text: words };
  const questions = comment.line ? [] : asked.filter((one) => !threadOf(one));
  return questions.length > 0 ? { questions, isAddressed: false, text: words } : null;
}
