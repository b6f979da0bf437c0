// The keys that steer a run. Whatever cannot be taken back is confirmed first.

import type { Live } from "../client/rpc/live.ts";
import type { Card, Run } from "../shared/protocol/run.ts";
import { count } from "../shared/util/text.ts";
import { liveCards } from "../shared/view/run-view.ts";
import { cardOrders, runOrders } from "../shared/view/standing.ts";
import { type Frame, report } from "./frame.tsx";
import type { Actions } from "./keys.ts";

export function orderActions(live: Live, frame: Frame, run: Run, card: Card | undefined): Actions {
  const { ask } = frame;
  const allowed: string[] = [...runOrders(run), ...(card ? cardOrders(run, card) : [])];
  const ofRun = { run: run.id };
  const id = card?.id ?? "";
  const ofCard = { ...ofRun, card: id };
  const accept = (reason: string): void =>
    ask({
      text: `Land ${id} despite all that its details list? That cannot be undone.`,
      onAnswer: () => {
        frame.say(["quiet", `Running the rest of ${id}'s proof…`]);
        report(frame, live.call("run/accept", { ...ofCard, reason }), `${id} is accepted.`);
      },
    });
  const retry = (note: string, model: string): void =>
    report(
      frame,
      live.call("run/retry", { ...ofCard, note: note || undefined, model: model || undefined }),
      `${id} has fresh attempts.`,
    );
  const orders: Actions = {
    stop: () => report(frame, live.call("run/stop", ofRun), "It stops once the attempts under way have finished."),
    cancel: () =>
      ask({
        text: "End the attempts under way? Their work is kept.",
        onAnswer: () => report(frame, live.call("run/cancel", ofRun), "It is canceled."),
      }),
    resume: () => report(frame, live.call("run/resume", ofRun), "It goes on."),
    approve: () =>
      ask({
        text: `Approve the plan of ${count(liveCards(run.cards).length, "card")}, and start spending?`,
        onAnswer: () => report(frame, live.call("run/approve", ofRun), "The plan is approved."),
      }),
    answer: () =>
      ask({
        text: `Answer ${id}:`,
        isOpen: true,
        onAnswer: (answer) =>
          answer && report(frame, live.call("run/answer", { ...ofCard, answer }), `${id} has its answer.`),
      }),
    retry: () =>
      ask({
        text: `A hint for ${id}, or just Enter:`,
        isOpen: true,
        onAnswer: (note) =>
          ask({ text: "Another model, or just Enter:", isOpen: true, onAnswer: (model) => retry(note, model) }),
      }),
    accept: () => ask({ text: `Why accept ${id}?`, isOpen: true, onAnswer: (reason) => reason && accept(reason) }),
  };
  return Object.fromEntries(Object.entries(orders).filter(([name]) => allowed.includes(name)));
}
