import { isUnanswered } from "../../agents/asking.ts";
// Settles a card's commit message before it is queued. A refused one costs no attempt, and never keeps work from landing.

import { ASKING_BACKENDS } from "../../../shared/protocol/options.ts";
import type { Repo } from "../../git/repo.ts";
import type { Job } from "../../host/work-log.ts";
import type { CardRecord, CommitMessage, Proof, RunRecord } from "../../ledger/records.ts";
import { hooksOf } from "../../proof/commit-hook.ts";
import { conclusionOf } from "../../proof/pipeline.ts";
import { messageQuestion } from "../../roles/executor.ts";
import type { Worker } from "../../workers/worker.ts";
import { asConventional, fullMessage, messageOrDefault, withoutTrailers } from "../landing/commit-message.ts";
import type { Ask } from "./ask.ts";

export async function settleMessage(
  { repo, worker, ask, job }: { repo: Repo; worker: Worker; ask: Ask; job: Job },
  { run, card, commit, proof }: { run: RunRecord; card: CardRecord; commit: string; proof: Proof },
  written: string | undefined,
): Promise<CommitMessage> {
  const first = await messageOrDefault(repo, run, card, written);
  const hooks = await hooksOf(repo, run.base_commit);
  if (hooks.length === 0) return { text: first };
  const conclusion = conclusionOf(proof, [], { flaky_tests: [] });
  let accepted: string | undefined;
  const refusalOf = async (text: string): Promise<string | null> => {
    const message = await fullMessage(repo, { run, card, message: text, conclusion, proven: proof });
    const answer = await worker.askHook({ commit, message, hooks }, job);
    // What the hook added is kept, and what `fullMessage` did will be added again.
    const added = answer.message.split("\n").filter((line) => line && !message.includes(line));
    if (!answer.refusal) accepted = added.length > 0 ? withoutTrailers(answer.message) : text;
    return answer.refusal;
  };

  const refusal = await refusalOf(first);
  if (refusal && canAnswer(run)) {
    const check = async ({ message }: { message: string }): Promise<string[]> => {
      const text = withoutTrailers(message);
      const fault = text ? await refusalOf(text) : "The message is empty.";
      return fault ? [fault] : [];
    };
    const question = messageQuestion(first, refusal, await repo.subjects(run.base_commit));
    await ask("executor", { ...question, check }, commit).catch((error: unknown) => {
      if (!isUnanswered(error)) throw error;
    });
  }
  if (accepted === undefined) await refusalOf(asConventional(first, card));
  if (accepted !== undefined) return { text: accepted };
  await job.notice?.(
    `The project's commit-msg hook refuses the message, which has to be reworded by hand.\n${refusal}`,
  );
  return { text: first, refusal: refusal ?? undefined };
}

function canAnswer({ role_config: { players } }: RunRecord): boolean {
  return [players.executor, players.verifier].some((one) => ASKING_BACKENDS.some((name) => name === one?.backend));
}
