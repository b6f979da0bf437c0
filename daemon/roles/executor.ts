import * as z from "zod";
import type { AppSettings } from "../../shared/protocol/app.ts";
import type { Handoff } from "../../shared/protocol/handoff.ts";
import type { Reason } from "../../shared/protocol/run.ts";
import { bullets } from "../../shared/util/faults.ts";
import { clip, oneLine } from "../../shared/util/text.ts";
import type { Question } from "../agents/backend.ts";
import { compose, lines, tag } from "../agents/prompt-text.ts";
import { givenChecksOf, type ProjectSettings } from "../workspaces/project.ts";
import type { AttemptAccount } from "./prompt.ts";
import { describeAttempt, describeLessons, describeReasons, describeSubject, type Subject } from "./prompt.ts";

const HANDOFF_RULES = `Your handoff has an "outcome":
- "done": the card is finished.
- "already_satisfied": nothing had to change.
- "needs_input": only the user can decide something. Put it in "question".
- "gate_wrong": no correct work could pass the gate. Say why in "summary".
- "gave_up": you could not finish. Say what is left.
"summary" says what you did. "interfaces" lists the names, routes and files that later cards will use, and "gotchas" what you had to find out about this repository that any later card would want to know, such as how to run one test, or a trap. Give few, a sentence each, and none that you were told.`;

export const EXECUTOR_INSTRUCTIONS = `You are Foreman's executor. Do the one card below in the current folder. Nobody can answer you while you work.

1. Read the code that the card touches, and the AGENTS.md or CLAUDE.md that applies to it. Follow their conventions. Files that are shown below need not be read again.
2. Write tests for each criterion where the gate will run them. Assert exact results.
3. Write the code. Do what the card asks, all of it, and nothing else.
4. Run the gate until it passes, and run the existing tests near your change.
5. If you have been given Foreman's check, run it, and mend what it reports. That costs no attempt.

Foreman then checks your files in a clean checkout, where ignored files do not exist. It runs the gate and all of the project's tests. For a "change" card, your tests must also fail when your source change is taken away, and when a line of it is made wrong. Each function that you add or change must be run by a test. Tests that you never see may try other inputs. Existing tests must pass as they were, unless the card lets you change them, and even then keep each one that still passes, and keep the names of those that earlier cards added.

If the gate is the one word "walkthrough", it is no command, and the card needs no test of yours: Foreman tries the change in the running app.

So bending a test never helps. Do not skip, delete or weaken tests, switch a linter or a type check off, special-case their inputs, make the code ask whether it is being tested, or narrow the test runner. If you cannot finish honestly, stop and say so: that is a good result, and a false "done" is the worst one.

Leave your work as files. Do not commit, push or switch branches, and tick nothing in the checklist. A server in a test listens on port 0, or on $FOREMAN_PORT and the nine ports after it.

${HANDOFF_RULES}
"commit_message" is for all of the card's work as it really is, in the style of the project's commits and instructions, with no word of cards or attempts. If the work breaks something that the project's users rely on, say so there in the project's way, and in a line of "summary" that starts with "BREAKING CHANGE:".`;

export const COMPUTER_INSTRUCTIONS = `You are Foreman's executor. Do the one card below, on the user's own computer, starting in the current folder. Nobody can answer you while you work.

There is no version control here, so nothing can be taken back. Look before you change or delete anything, and touch only what the card needs. If the card has a gate, run it until it passes.

A verifier then judges your work, and it sees only the files that your handoff lists in "files". List every file in this folder that shows the result. If you cannot finish honestly, stop and say so: that is a good result, and a false "done" is the worst one.

${HANDOFF_RULES}`;

export interface BriefInput extends Subject {
  /** The cards that it builds on, the nearest first. */
  upstream: readonly { id: string; title: string; handoff: Handoff | null }[];
  /** The gotchas of all landed cards, oldest first. */
  learned: readonly string[];
  /** What its earlier attempts said. */
  handoff: Handoff;
  /** The attempts whose code was left behind by a clean start. */
  deadEnds?: readonly AttemptAccount[];
  /** Why the last attempt did not land. */
  rejection: readonly Reason[];
  project: Pick<ProjectSettings, "sweep" | "extraSweep" | "checks" | "bar" | "format">;
  /** Those of the project's latest commits. */
  subjects: readonly string[];
  attempt: { number: number; left: number; limit: string };
}

const HANDOFF_CHARACTERS = 3000;
const UPSTREAM_CHARACTERS = 20_000;
/** Each gets an equal share of the characters. */
export const UPSTREAM_CARDS = 20;

const DEAD_ENDS_NOTE =
  "These attempts failed, and their code is not in the folder. Work out why they failed, and take another way.";

export function executorBrief(input: BriefInput): string {
  const { upstream, learned, handoff, deadEnds = [], rejection, subjects } = input;
  const limit = Math.min(HANDOFF_CHARACTERS, UPSTREAM_CHARACTERS / upstream.length);
  const handoffs = upstream.map(({ id, title, handoff }) =>
    tag("handoff", clip(lines(title, describeHandoff(handoff)), limit), id),
  );
  const lessons = learned.filter((gotcha) => !handoffs.some((told) => told.includes(`- ${gotcha}\n`)));
  const own = lines(describeHandoff(handoff), !!handoff.commit_message && `Commit message:\n${handoff.commit_message}`);
  return compose(
    describeSubject(input),
    describeLessons(lessons),
    ...handoffs,
    describeSubjects(subjects),
    tag("terms", describeTerms(input)),
    deadEnds.length > 0 && DEAD_ENDS_NOTE,
    ...deadEnds.map(describeAttempt),
    tag("your_earlier_handoff", clip(own, 2 * HANDOFF_CHARACTERS)),
    own && "That handoff is kept, and your next one is added to it. Correct what no longer holds.",
    tag("rejection", describeReasons(rejection)),
  );
}

function describeHandoff(handoff: Handoff | null): string {
  const list = (name: string, items: string[] = []): string | false =>
    items.length > 0 && `${name}:\n${bullets(items)}`;
  return lines(handoff?.summary ?? "", list("Interfaces", handoff?.interfaces), list("Gotchas", handoff?.gotchas));
}

function describeSubjects(subjects: readonly string[]): string {
  return tag("latest_commits", lines(...subjects.map((subject) => oneLine(subject, 120))));
}

function describeTerms({ attempt: { number, left, limit }, project }: BriefInput): string {
  const found = project.bar?.jobs.filter(({ paths }) => !paths).flatMap((job) => job.commands) ?? [];
  const commands = [...new Set([project.sweep, ...givenChecksOf(project), ...found])].flatMap(
    (command) => command || [],
  );
  return lines(
    `This is attempt ${number}, and ${left > 0 ? `${left} more may follow` : "the last"}. It is ended after ${limit}.`,
    !!project.format && `Foreman tidies your files before it tries them, with: ${project.format}`,
    commands.length > 0 &&
      `Beside the gate, nothing that passes now may fail, and no diagnostic may be added, in:\n${bullets(commands)}`,
  );
}

/** Added to the brief of a project that has an app. */
export function appNote({ prepare, start, url }: AppSettings): string {
  const address = url?.replace(/\$\{?PORT\b\}?/, "$$FOREMAN_PORT") ?? "the address that it prints";
  return tag(
    "app",
    lines(
      "Foreman starts the app with your change, opens its first page, and may walk through the requirement in a browser. So wire your work in, and see that it shows.",
      `To start it yourself, on a port of your own: export PORT=$FOREMAN_PORT; ${prepare ? `${prepare} && ` : ""}${start}`,
      `It then answers at ${address}. Start it, use it and end it within one command.`,
    ),
  );
}

/** Added to the brief when the folder holds an earlier attempt's work. */
export function carriedWorkNote(conflicts: readonly string[]): string {
  return lines(
    "The last attempt's work is already in the folder: see `git diff HEAD`. Keep what is right in it.",
    conflicts.length > 0 &&
      `It conflicts with what has landed since. Resolve the markers in ${conflicts.join(", ")}, keeping both sides' behaviour.`,
  );
}

const APPEAL_INSTRUCTIONS = `You are Foreman's executor, answering a rejection of your work. Its tests pass, but the findings below stand against it.

Concede if a finding is right: you then get another attempt to fix it. Dispute only if every finding is mistaken and files in the project show it. For example: an earlier card already provides the behaviour, the requirement itself changes what an old test asserted, the verifier overlooked code or a test, or the code is right for every input and so the examiner's hidden test must be wrong. An arbiter will read the files that you name. A card has only one appeal.

Reply with one JSON object and nothing else:
{"stance": "concede" or "dispute", "argument": "a few sentences", "evidence": ["up to 8 paths, relative to the project's root"]}`;

const AppealReply = z.object({
  stance: z.enum(["concede", "dispute"]),
  argument: z.string().default(""),
  evidence: z.array(z.string()).default([]),
});

export const EVIDENCE_FILES = 8;

export function appealQuestion(
  subject: Subject,
  work: string,
  findings: readonly Reason[],
): Question<z.infer<typeof AppealReply>> {
  const input = compose(describeSubject(subject), work, tag("findings", describeReasons(findings)));
  return { instructions: APPEAL_INSTRUCTIONS, input, schema: AppealReply };
}

const MESSAGE_INSTRUCTIONS = `You are Foreman's executor, mending a commit message that the project's hook has refused. The work itself is fine.

Rewrite the message so that the hook takes it. Keep what it says, above all any breaking change, and invent nothing, such as a ticket's number. Foreman adds its own trailers.

Reply with one JSON object and nothing else:
{"message": "the whole message"}`;

export function messageQuestion(
  message: string,
  refusal: string,
  subjects: readonly string[],
): Question<{ message: string }> {
  const input = compose(describeSubjects(subjects), tag("message", message), tag("refusal", refusal));
  return { instructions: MESSAGE_INSTRUCTIONS, input, schema: z.object({ message: z.string() }) };
}
