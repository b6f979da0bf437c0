// The keys that change what a run is to do, and that carry it into the user's branch.

import type { Live } from "../client/rpc/live.ts";
import type { Card, Run, RunRequirement } from "../shared/protocol/run.ts";
import { oneLine, some } from "../shared/util/text.ts";
import { describeMerge, describeTidying, effectOfLastOrder, labelOfOrder } from "../shared/view/orders.ts";
import { wholeText } from "../shared/view/requirement.ts";
import { cardOrders, runOrders } from "../shared/view/standing.ts";
import { type Frame, report, reportFailure } from "./frame.tsx";
import type { Actions } from "./keys.ts";

export function changeActions(
  live: Live,
  frame: Frame,
  { run, card, requirement }: { run: Run; card: Card | undefined; requirement: RunRequirement | undefined },
): Actions {
  const ofRun = { run: run.id };
  const allowed = runOrders(run);
  const ofCard = card ? cardOrders(run, card) : [];
  const item = !run.archived && !requirement?.dropped && requirement;
  const give = (order: Promise<{ run: Run }>): void => report(frame, order, (result) => effectOfLastOrder(result.run));
  const askFor = (text: string, then: (typed: string) => void, initial?: string): void =>
    frame.ask({ text, isOpen: true, initial, onAnswer: (typed) => typed && then(typed) });
  const askOptional = (text: string, then: (verify: string | undefined) => void): void =>
    frame.ask({ text, isOpen: true, onAnswer: (verify) => then(verify || undefined) });
  const note = (to?: Card) => (): void =>
    askFor(`A note to ${to?.id ?? "every card"}:`, (text) => {
      const send = (now: boolean) => (): void => give(live.call("run/note", { ...ofRun, text, card: to?.id, now }));
      if (!(to ? [to] : run.cards).some(({ phase }) => phase)) return send(false)();
      frame.ask({ text: "Restart what is under way, with its work kept?", onAnswer: send(true), onNo: send(false) });
    });
  const reword = ({ id, details }: RunRequirement, line: string): void => {
    const send = (text: string) => (): void =>
      askOptional("A new gate, or just Enter:", (verify) =>
        give(live.call("run/edit", { ...ofRun, requirement: id, text, verify })),
      );
    const text = `Keep its details? ${oneLine(details ?? "", 200)}`;
    if (details) frame.ask({ text, onAnswer: send(wholeText({ text: line, details })), onNo: send(line) });
    else send(line)();
  };
  return {
    add:
      allowed.includes("add") &&
      (() =>
        askFor("The new requirement:", (text) =>
          askOptional("Its gate, or just Enter:", (verify) => give(live.call("run/add", { ...ofRun, text, verify }))),
        )),
    edit: item && (() => askFor(`${item.id}:`, (text) => reword(item, text), item.text)),
    drop:
      item &&
      (() =>
        askFor(`Why drop ${item.id}?`, (reason) =>
          give(live.call("run/drop", { ...ofRun, requirement: item.id, reason })),
        )),
    note: allowed.includes("note") && note(),
    noteCard: ofCard.includes("note") && note(card),
    redo:
      card &&
      ofCard.includes("redo") &&
      (() =>
        askFor(`What should ${card.id} do differently?`, (note) =>
          give(live.call("run/redo", { ...ofRun, card: card.id, note })),
        )),
    sync: allowed.includes("sync") && (() => reportFailure(frame, sync(live, frame, run))),
    rebase:
      allowed.includes("rebase") &&
      (() =>
        askOptional("Rebase onto what? Just Enter for the branch it started from:", (onto) =>
          report(frame, live.call("run/rebase", { ...ofRun, onto }), ({ run: { rebase } }) =>
            rebase ? `It is being rebased onto ${rebase.onto}.` : "It stands there already.",
          ),
        )),
    merge: allowed.includes("merge") && (() => reportFailure(frame, merge(live, frame, run))),
  };
}

async function sync(live: Live, frame: Frame, { id: run }: Run): Promise<void> {
  const { changes } = await live.call("run/sync", { run, dry_run: true });
  if (changes.length === 0) return frame.say(["quiet", "The checklist has nothing new."]);
  frame.ask({
    text: `Take in: ${some(
      changes.map((change) => `${change.about ?? ""} ${labelOfOrder(change)}`.trim()),
      3,
    )}?`,
    onAnswer: () => report(frame, live.call("run/sync", { run }), "The run follows the checklist."),
  });
}

async function merge(live: Live, frame: Frame, { id: run }: Run): Promise<void> {
  const tried = async (
    how: { dry_run: true } | { into: string },
  ): Promise<{ into: string; merged: boolean; said: string }> => {
    const result = await live.call("run/merge", { run, ...how });
    const said = describeMerge(result.run, result.merge);
    if (result.merge.reasons.length > 0) throw new Error(said);
    return { ...result.merge, said };
  };
  const { into, merged } = await tried({ dry_run: true });
  const tidy = (): void =>
    report(
      frame,
      live.call("run/merge", { run, into, tick: true, clear: true }),
      ({ merge }) => describeTidying(merge) || "Nothing was left.",
    );
  if (merged)
    return frame.ask({ text: `It is in ${into}. Tick the checklist, and remove its branch?`, onAnswer: tidy });
  frame.ask({
    text: `Test the merged tree, and then merge into ${into}?`,
    onAnswer: () => {
      frame.say(["quiet", "Testing the merged tree…"]);
      report(frame, tried({ into }), ({ said }) => `${said} M again to tidy up.`);
    },
  });
}
