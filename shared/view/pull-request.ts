// A followed pull request, in the same words in every view.

import type { PullRequest, PullRequestEvent } from "../protocol/pull-request.ts";
import { oneLine } from "../util/text.ts";
import type { Tone } from "./tone.ts";

export const OUTCOME_TONES: Record<PullRequestEvent["outcome"], Tone> = {
  working: "strong",
  done: "good",
  answered: "good",
  declined: "notable",
  failed: "bad",
  shown: "quiet",
};

export function describePull({ number, state, merge, waiting_for }: PullRequest): string {
  if (state === "left") return `Pull request #${number} is no longer followed.`;
  if (state !== "following") return `Pull request #${number} is ${state}.`;
  const end = merge ? " Foreman merges it once it is green and approved." : "";
  return `Pull request #${number} waits for ${oneLine(waiting_for).replace(/\.$/, "")}.${end}`;
}

/** What happened. */
export function titleOfPullEvent({ kind, subject, text }: PullRequestEvent): string {
  const titles = {
    check: `${subject} failed.`,
    comment: `${subject} says: "${oneLine(text, 160)}"`,
    push: `${subject} was pushed to the pull request.`,
    base: `${subject} has moved.`,
  };
  return oneLine(titles[kind]);
}

/** What Foreman made of it. */
export function resultOfPullEvent({ outcome, note, card }: PullRequestEvent): string {
  if (outcome === "working") return card ? `It is the card ${card}.` : "The run is proven again on top of it.";
  return oneLine(outcome === "shown" ? `Not acted on. ${note}` : (note.split("\n")[0] ?? ""), 400);
}

export function describePullEvent(event: PullRequestEvent): string {
  return `${titleOfPullEvent(event)}\n${resultOfPullEvent(event)}`;
}
