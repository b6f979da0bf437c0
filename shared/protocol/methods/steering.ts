// Changing a run after its start, and carrying its branch into the user's.
import * as z from "zod";
import { Order, RunMerge } from "../run.ts";
import { CardOrder, Document, Into, OneRun, RunOrder, RunQuery, Words } from "./params.ts";

const wording = {
  verify: Words.optional().describe("Its gate, which must fail before the work."),
  check: Words.optional().describe("Or a gate that may pass already."),
  reason: Words.optional().describe("For the report."),
};

const relayed = z
  .boolean()
  .default(false)
  .describe("An agent passes it on. What only a person may decide is then refused with `confirmation_required`.");

export const steeringMethods = {
  "run/add": {
    doc: "Add a requirement, or those of a checklist. They get the next ids, and are planned against what has landed.",
    params: RunOrder.extend({ text: Words.optional(), checklist: Document.optional(), ...wording }),
    result: OneRun,
  },
  "run/edit": {
    doc: "Reword a requirement, with its details on further lines. It loses its grade. Open cards are planned again, and landed work gets a follow-up card.",
    params: RunOrder.extend({ requirement: Words, text: Words, ...wording, relayed }),
    result: OneRun,
  },
  "run/drop": {
    doc: "Drop a requirement. Its open cards are archived, and what has landed stays.",
    params: RunOrder.extend({
      requirement: Words.describe("Or a card of `run/redo` that has not landed."),
      reason: Words,
      relayed,
    }),
    result: OneRun,
  },
  "run/sync": {
    doc: "Add, reword and drop requirements as the checklist file has been edited since it was last read.",
    params: RunOrder.extend({
      checklist: Document.optional().describe("By default, the run's own file."),
      dry_run: z.boolean().default(false),
      relayed,
    }),
    result: OneRun.extend({ changes: z.array(Order), warnings: z.array(z.string()) }),
  },
  "run/note": {
    doc: "Tell every later prompt something, of one card or of all. It outranks the plan. Blocked cards get fresh attempts.",
    params: RunOrder.extend({
      text: Words,
      card: Words.optional(),
      now: z.boolean().default(false).describe("Restart the attempts under way, with their work kept, at no cost."),
    }),
    result: OneRun,
  },
  "run/redo": {
    doc: "Add a card that changes a landed card's work as the note says. The first card's witnesses must still pass.",
    params: CardOrder.extend({ note: Words }),
    result: OneRun,
  },
  "run/rebase": {
    doc: "Replay the run's commits on a new base, and prove each again. The branch moves only if all of that succeeds.",
    params: RunOrder.extend({ onto: Words.optional().describe("By default, the branch that the run started from.") }),
    result: OneRun,
  },
  "run/diff": {
    doc: "Show what a run has landed: all of it, or each commit of one requirement or card. A card with none shows its last work.",
    params: RunQuery.extend({ of: Words.optional() }),
    result: OneRun.extend({ commits: z.array(z.string()), diff: z.string() }),
  },
  "run/picture": {
    doc: "Give one of a run's pictures, by the path in its evidence, as a `data:` address. It is null if the file is gone.",
    params: RunQuery.extend({ file: Words }),
    result: z.object({ url: z.string().nullable() }),
  },
  "run/merge": {
    doc: "Merge a run's work, and nothing else, into the checked-out branch, once the merged tree has passed the tree check.",
    params: RunOrder.extend({
      into: Into,
      clear: z.boolean().default(false).describe("Then remove the run's branch and its private refs."),
      tick: z.boolean().default(false).describe("Then tick what has a grade in the checklist file, or in the task."),
      dry_run: z.boolean().default(false).describe("Only name the branch, and make the refusals that need no test."),
    }),
    result: OneRun.extend({ merge: RunMerge }),
  },
} as const;
