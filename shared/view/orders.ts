// How every view words what a person changed in a run.

import type { Order, Run, RunMerge } from "../protocol/run.ts";
import { count, some } from "../util/text.ts";
import { earlierWork, wantedRequirements } from "./run-view.ts";

const LABELS: Record<Order["kind"], string> = {
  add: "added",
  edit: "reworded",
  drop: "dropped",
  context: "context",
  note: "your note",
  answer: "answered",
  redo: "redo",
  review: "review",
  rebase: "rebasing",
  rebased: "rebased",
  rebase_failed: "no rebase",
  merge: "merged",
};

export function labelOfOrder({ kind }: Order): string {
  return LABELS[kind];
}

/** What follows the label. */
export function describeOrder({ kind, about, text, before, reason }: Order): string {
  const words = {
    add: `${about}: ${text}`,
    drop: `${about}: ${text}`,
    edit: `${about}: ${text} (before: ${before})`,
    note: `to ${about ?? "every card"}: ${text}`,
    redo: `${about}: ${text}`,
    review: `${about}: ${text}`,
    context: "has changed",
    rebase: `onto ${text}`,
    rebased: `onto ${text}, from ${before?.slice(0, 7)}`,
    rebase_failed: `onto ${text}`,
    merge: `into ${text}`,
    answer: `${about}: ${text} (asked: ${before})`,
  };
  return words[kind] + (reason ? ` · why: ${reason}` : "");
}

/** What a person has told this card, oldest first. */
export function ordersFor({ orders = [] }: Run, cardId: string): Order[] {
  return orders.filter(({ kind, about }) => (kind === "note" || kind === "answer") && (about ?? cardId) === cardId);
}

/** What the order that has just been given does, for the person who gave it. */
export function effectOfLastOrder({ orders = [], cards }: Run): string {
  const last = orders.at(-1);
  const about = last?.about ?? "";
  const landed = some(earlierWork(cards, about).map(({ id, commit }) => `${id} (${commit?.slice(0, 7)})`));
  switch (last?.kind) {
    case "add":
      return `Added ${some(
        orders.flatMap(({ kind, at, about }) => (kind === "add" && at === last.at && about) || []),
        12,
      )}.`;
    case "edit":
      return `${about} now says: ${last.text}\nBefore, it said: ${last.before}\nIt has no grade until its new words are proven.${landed && ` A new card will follow up ${landed}.`}`;
    case "drop":
      return `${about} is dropped.${landed && ` What has landed for it stays on the branch: ${landed}.`}`;
    case "redo":
      return `${cards.findLast(({ redoes }) => redoes === about)?.id} will change the work of ${about}.`;
    default:
      return `Noted for ${about || "every card"}.`;
  }
}

export function describeMerge(run: Run, merge: RunMerge): string {
  const { merged, into, commit, reasons } = merge;
  if (!merged) return [`Not merged: ${into} is as it was.`, ...reasons.map(({ message }) => message)].join("\n");
  const open = wantedRequirements(run).flatMap(({ id, proof }) => (proof ? [] : id));
  const caveat = open.length > 0 ? ` Not done: ${some(open, 12)}.` : "";
  return `Merged into ${into}, which is at ${commit.slice(0, 7)}.${caveat} ${describeTidying(merge)}`.trim();
}

export function describeTidying({ ticked, cleared, warnings }: RunMerge): string {
  const done = [
    ticked.length > 0 && `Ticked ${some(ticked, 12)}.`,
    cleared.length > 0 && `Removed ${count(cleared.length, "ref")}.`,
  ];
  return [...done, ...warnings].filter(Boolean).join(" ");
}

/** The orders that a report lists. A rebase shows by how it ended, and an answer with its card. */
export function ordersToReport({ orders = [] }: Run): Order[] {
  return orders.filter(({ kind }) => kind !== "rebase" && kind !== "answer");
}
