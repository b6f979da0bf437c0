import type { Card, Run } from "../protocol/run.ts";
import { plain, shellWord } from "../util/text.ts";
import { hasPlaceholders, isActive, tipRef } from "./run-view.ts";
import { isForAPerson, stuckCards } from "./standing.ts";

type NextStep = [purpose: string, command: string];

const SHOWN_CARDS = 3;

/** What to do now, each with the exact command. */
export function nextSteps(run: Run): NextStep[] {
  const foreman = (verb: string, ...args: string[]): string => ["foreman run", verb, run.id, ...args].join(" ");
  const questions = stuckCards(run).filter(({ blocked_reason }) => blocked_reason?.code === "needs_input");
  const answers = questions.slice(0, SHOWN_CARDS).flatMap((card) => unblockSteps(card, foreman));
  if (isActive(run)) return [...answers, ["Follow it:", foreman("wait")]];
  if (run.status === "complete" || run.archived) return reviewSteps(run, foreman);
  if (run.status === "awaiting_approval") {
    return [
      ...answers,
      ["Approve the plan:", foreman("approve")],
      ["Or edit it first:", `${foreman("plan", "-o plan.yaml")}; then ${foreman("approve", "--plan plan.yaml")}`],
    ];
  }
  const stuck = stuckCards(run);
  if (run.reason?.code === "rebase_failed") {
    return [
      ["Tell the executor what to do, and try again:", `${foreman("note", '"…"')}; then ${foreman("rebase")}`],
      ["Or go on from the old base:", foreman("resume")],
    ];
  }
  const steps = stuck.slice(0, SHOWN_CARDS).flatMap((card) => unblockSteps(card, foreman));
  const onlyQuestions =
    run.status === "blocked" && !run.reason && stuck.every((card) => card.blocked_reason?.code === "needs_input");
  const resume: NextStep[] = onlyQuestions ? [] : [resumeStep(run, foreman)];
  const landed: NextStep[] =
    run.head_commit === run.base_commit ? [] : [["Review what has landed:", foreman("report")]];
  return [...steps, ...resume, ...landed];
}

function resumeStep(run: Run, foreman: (verb: string, ...args: string[]) => string): NextStep {
  if (run.reason?.code === "budget_spent")
    return ["Go on with a higher budget:", foreman("resume", `--budget ${Math.ceil(run.ceiling.usd * 2)}`)];
  const copies = run.reason?.code === "needs_files" && /`(--copy [^`]+)`/.exec(run.reason.message)?.[1];
  if (copies) return ["Go on with a copy in each workspace:", foreman("resume", plain(copies))];
  return [run.status === "blocked" ? "Try everything that is blocked again:" : "Go on:", foreman("resume")];
}

function unblockSteps(card: Card, foreman: (verb: string, ...args: string[]) => string): NextStep[] {
  const { id, blocked_reason } = card;
  const drop: NextStep = [`Or leave the work as it is:`, foreman("drop", id, '--reason "…"')];
  if (isForAPerson(card)) return [[`When you have checked ${id}:`, foreman("accept", id, '--reason "…"')]];
  if (blocked_reason?.code === "needs_input") return [[`Answer ${id}:`, foreman("answer", id, '"…"')]];
  if (blocked_reason?.code === "bad_gate") return [[`Give ${id} a better gate:`, foreman("retry", id, "--gate '…'")]];
  const amend: NextStep = [
    "If it is meant to change what those tests assert:",
    foreman("retry", id, "--may-amend FILE"),
  ];
  return [
    [`See what happened to ${id}:`, foreman("logs", id)],
    [`Try ${id} again, with a hint:`, foreman("retry", id, '--note "…"')],
    ...(blocked_reason?.code === "tests_amended" ? [amend] : []),
    ...(card.purpose === "review" && !card.commit ? [drop] : []),
  ];
}

function reviewSteps(run: Run, foreman: (verb: string) => string): NextStep[] {
  if (hasPlaceholders(run)) return [["See which real models you can use:", "foreman doctor"]];
  const report: NextStep = ["Read the evidence:", foreman("report")];
  if (!run.branch) return [report];
  const folder = shellWord(run.repo_path);
  if (run.new_project) return [report, ["See the project:", `cd ${folder} && git log --stat ${run.branch}`]];
  const review: NextStep[] = [report, ["Review the change:", foreman("diff")]];
  const isFollowed = run.pull_request?.state === "following";
  if (isFollowed || run.merged?.commit === run.head_commit || run.head_commit === run.base_commit) return review;
  const byGit = `git -C ${folder} merge ${run.branch_note ? tipRef(run.id) : run.branch}`;
  return [...review, ["Merge it:", run.archived ? byGit : foreman("merge")]];
}
