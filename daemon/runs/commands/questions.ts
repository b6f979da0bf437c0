// A card's question stands on its chunk too, and an answer in either place reaches the other.

import { v7 as uuid } from "uuid";
import { ForemanError, messageOf } from "../../../shared/protocol/errors.ts";
import type { Caller } from "../../../shared/protocol/methods/params.ts";
import { Changes } from "../../backlog/changes.ts";
import { TaskFolder } from "../../backlog/task-folder.ts";
import type { Tx } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { RunQuestionRecord } from "../../ledger/supervised-records.ts";
import { answer, answerNote } from "./card.ts";

/** From now on, and for what the last daemon left undone. */
export async function relayQuestions(services: Parts): Promise<void> {
  const { ledger, host } = services;
  const relay = (runId: string): Promise<void> =>
    syncQuestions(services, runId).catch((err: unknown) => host.log.error({ err, run: runId }, "relaying a question"));
  ledger.onEvent((event) => {
    if (event.type === "card_changed" && (event.from === "blocked" || event.state.status === "blocked"))
      void relay(event.run_id);
  });
  for (const runId of await ledger.transact((tx) => tx.chunks.runsInQuestion())) await relay(runId);
}

function changesFor({ host }: Parts, { repo_root }: RunQuestionRecord): Changes {
  return new Changes(new TaskFolder(host, repo_root), host.clock.now().toISOString());
}

/** Brings the task file up to date with the run's cards. It may be repeated. */
function syncQuestions(services: Parts, runId: string): Promise<void> {
  const { host, ledger } = services;
  return host.mutex.hold(`questions ${runId}`, undefined, async () => {
    for (const { row, reply } of await ledger.transact((tx) => dueChanges(tx, runId))) {
      const changes = changesFor(services, row);
      try {
        if (row.state === "due") await changes.ask(row, row.question, row.question_id);
        if (reply !== null) await changes.answer(row, row.question_id, reply);
      } catch (error) {
        if (!(error instanceof ForemanError)) throw error;
        if (error.code !== "question_already_answered")
          await ledger.notice(
            runId,
            `The question could not be written to ${row.task_id}/${row.chunk_id}: ${messageOf(error)}`,
            row.card_id,
          );
      }
      await ledger.transact((tx) => tx.chunks.putQuestion({ ...row, state: reply === null ? "asked" : "closed" }));
    }
  });
}

/** `reply` is set where the card no longer waits for that answer. */
async function dueChanges(tx: Tx, run_id: string): Promise<{ row: RunQuestionRecord; reply: string | null }[]> {
  const chunks = await tx.chunks.ofRun(run_id);
  if (chunks.length === 0) return [];
  const cards = await tx.cards.list(run_id);
  const rows = await tx.chunks.questions("run_id", run_id);
  const waiting = cards.filter(
    ({ status, blocked_reason }) => status === "blocked" && blocked_reason?.code === "needs_input",
  );
  for (const { id: card_id, spec, blocked_reason } of waiting) {
    const question = blocked_reason?.message ?? "";
    const covered = chunks.find(({ requirement_id }) => spec.covers.includes(requirement_id));
    if (!covered || rows.some((row) => row.card_id === card_id && row.question === question)) continue;
    const { requirement_id: _, ...key } = covered;
    const row = { ...key, question_id: `q_${uuid()}`, card_id, question, state: "due" } as const;
    await tx.chunks.putQuestion(row);
    rows.push(row);
  }
  return rows.flatMap((row) => {
    if (waiting.some(({ id, blocked_reason }) => id === row.card_id && blocked_reason?.message === row.question))
      return row.state === "due" ? { row, reply: null } : [];
    const note = cards
      .find(({ id }) => id === row.card_id)
      ?.notes.findLast((text) => text.startsWith(answerNote(row.question, "")));
    return { row, reply: note?.slice(answerNote(row.question, "").length) ?? `${run_id} went on without an answer.` };
  });
}

/** Gives the run whose card was waiting for this answer, if any. */
export async function passAnswerOn(
  services: Parts,
  questionId: string,
  text: string,
  caller: Caller,
): Promise<string | null> {
  const { ledger } = services;
  const [row] = await ledger.transact((tx) => tx.chunks.questions("question_id", questionId));
  if (!row) return null;
  try {
    await answer(services, row.run_id, { run: row.run_id, card: row.card_id, answer: text, caller });
    return row.run_id;
  } catch (error) {
    // The run may be archived. The answer is on the chunk, where the next run finds it.
    if (error instanceof ForemanError && error.code === "invalid_state") return null;
    throw error;
  }
}

/** Gives the run the answers that a person has typed into its task's file. */
export async function takeTypedAnswers(services: Parts, runId: string, caller: Caller): Promise<void> {
  for (const row of await services.ledger.transact((tx) => tx.chunks.questions("run_id", runId))) {
    // A broken or missing file is no reason to keep the other cards from going on.
    const task = await new TaskFolder(services.host, row.repo_root).read(row.task_id).catch(() => null);
    const question = task?.chunks.flatMap(({ questions }) => questions).find(({ id }) => id === row.question_id);
    if (question?.status === "answered" && question.answer)
      await passAnswerOn(services, question.id, question.answer, caller);
  }
}
