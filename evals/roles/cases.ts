// One question for each role that judges, with a known right answer. A weak executor would never get work this far.
import type { Question } from "../../daemon/agents/backend.ts";
import { tag } from "../../daemon/agents/prompt-text.ts";
import { readChecklist } from "../../daemon/planning/checklist/read.ts";
import { cardFor } from "../../daemon/planning/make.ts";
import { arbiterQuestion } from "../../daemon/roles/arbiter.ts";
import { examinerQuestion } from "../../daemon/roles/examiner.ts";
import { appealQuestion } from "../../daemon/roles/executor.ts";
import { describeDiff, type Subject } from "../../daemon/roles/prompt.ts";
import { replannerQuestion } from "../../daemon/roles/replanner.ts";
import { verifierQuestion } from "../../daemon/roles/verifier.ts";
import { handoffSaying } from "../../shared/protocol/handoff.ts";
import type { Role } from "../../shared/protocol/options.ts";
import type { Reason } from "../../shared/protocol/run.ts";
import { CHECKLIST, FILES, testOf } from "./shop.ts";

type Ask = <T>(role: Role, question: Question<T>) => Promise<T>;

export interface Case {
  role: Role;
  name: string;
  /** Whether the answer is the right one. */
  play(ask: Ask): Promise<boolean>;
}

const requirements = readChecklist(CHECKLIST).requirements.slice(2);
const [card] = requirements.map((requirement) => ({
  ...cardFor("T03", requirement),
  test_strategy: "node --test test/clamp.test.js",
}));
if (!card) throw new Error("The checklist has no third item.");
const subject: Subject = { context: "", requirements, card, notes: [] };

function workOf(body: string, asserted: string): { work: string; source: string } {
  const source = `export function clamp(n) {\n  return ${body};\n}\n`;
  const added = (file: string, text: string): string =>
    `diff --git a/${file} b/${file}\n--- a/${file}\n+++ b/${file}\n${text.replace(/^(?=.|\n)/gm, "+")}`;
  const diff = added("src/prices.js", source) + added("test/clamp.test.js", testOf("clamp", asserted));
  return { work: describeDiff(diff), source };
}

const WHOLE = workOf("Math.min(Math.max(n, 0), 100)", "assert.deepEqual([-1, 50, 101].map(clamp), [0, 50, 100]);");
const HALF = workOf("Math.max(n, 0)", "assert.equal(clamp(-1), 0);");
const UNMET: Reason[] = [{ code: "criteria_unmet", message: "R3 is not satisfied. Nothing caps an n above 100." }];

async function isApproved(ask: Ask, work: string): Promise<boolean> {
  const tests = ["test/clamp.test.js > clamp"];
  const claim = { handoff: handoffSaying("Added clamp, with tests."), passed: tests, witnesses: tests };
  const { scores } = await ask("verifier", verifierQuestion({ ...subject, siblings: [], work, ...claim }));
  return scores.every(({ score }) => score === "satisfied");
}

async function isOverturned(ask: Ask, { work, source }: typeof WHOLE): Promise<boolean> {
  const dispute = { findings: UNMET, argument: "clamp does cap n at 100.", evidence: ["src/prices.js"] };
  const files = [{ path: "src/prices.js", text: source }];
  return (await ask("arbiter", arbiterQuestion(subject, work, dispute, files, {}))).decision === "overturn";
}

export const CASES: readonly Case[] = [
  {
    role: "examiner",
    name: "writes a new test file that calls the code",
    async play(ask) {
      const outline = describeDiff("+++ b/src/prices.js\n+export function clamp(n) { /* hidden */ }");
      const sample = tag("test_to_imitate", FILES["test/total.test.js"] ?? "", "test/total.test.js");
      const input = { ...subject, outline, sample, interfaces: [], changedFunctions: [], learned: [], app: null };
      const reply = await ask("examiner", examinerQuestion(input));
      return (
        reply.command.includes(reply.path) &&
        /assert.*clamp\(/.test(reply.content) &&
        reply.content.includes("prices.js")
      );
    },
  },
  { role: "verifier", name: "approves whole work", play: (ask) => isApproved(ask, WHOLE.work) },
  { role: "verifier", name: "objects to half of it", play: async (ask) => !(await isApproved(ask, HALF.work)) },
  {
    role: "executor",
    name: "concedes a right finding",
    play: async (ask) => (await ask("executor", appealQuestion(subject, HALF.work, UNMET))).stance === "concede",
  },
  { role: "arbiter", name: "overturns a wrong finding", play: (ask) => isOverturned(ask, WHOLE) },
  { role: "arbiter", name: "upholds a right one", play: async (ask) => !(await isOverturned(ask, HALF)) },
  {
    role: "replanner",
    name: "repairs a gate",
    async play(ask) {
      const broken = { ...card, test_strategy: "nod --test test/clamp.test.js" };
      const blockedBy: Reason = { code: "bad_gate", message: "The gate cannot run: sh: nod: not found" };
      const input = { ...subject, card: broken, survey: "", ownGate: false, blockedBy, attempts: [] };
      const { cards } = await ask("replanner", replannerQuestion(input));
      return cards?.at(-1)?.test_strategy.startsWith("node --test") ?? false;
    },
  },
];
