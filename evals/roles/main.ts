// npm run eval:roles. It shows how a real model takes each role's prompt. docs/evaluation.md has the method.
import { cp, mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { Command } from "commander";
import { ALL_FLAGS, withOptions } from "../../client/cli/option-flags.ts";
import { RoleClient } from "../../daemon/agents/role-client.ts";
import { describeRoles } from "../../daemon/agents/role-config.ts";
import { createCheckout } from "../../daemon/git/checkout.ts";
import { Interruption } from "../../daemon/host/interruption.ts";
import { WorkLog } from "../../daemon/host/work-log.ts";
import { UNBOOKED } from "../../daemon/models/conversation.ts";
import { redactor } from "../../daemon/secrets/mask.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { oneLine } from "../../shared/util/text.ts";
import { describeUsage } from "../../shared/view/describe.ts";
import { type Candidate, candidateFor } from "../exam/sitting.ts";
import { markdownTable } from "../markdown.ts";
import { CALLER, given, optionsIn, runProgram } from "../program.ts";
import { readPapers } from "../referee/papers.ts";
import { mark } from "../referee/referee.ts";
import { inVenue, runToRest, type Venue } from "../venue.ts";
import { CASES } from "./cases.ts";
import { CHECKLIST, FILES, PLAN, REFEREE } from "./shop.ts";

const command = new Command("npm run eval:roles --")
  .description("put a fixed question to each judging role, and run a checklist of three very small items")
  .requiredOption("--out <dir>", "a new folder, for the project and the transcripts", given);
withOptions(
  command,
  ALL_FLAGS.filter((key) => /backend$|_model$|^max_|_timeout$|^(agent_command|budget|workers)$/.test(key)),
);

async function writeAll(folder: string, files: Record<string, string>): Promise<string> {
  for (const [name, text] of Object.entries(files)) {
    await mkdir(path.dirname(path.join(folder, name)), { recursive: true });
    await writeFile(path.join(folder, name), text);
  }
  return folder;
}

async function askEach({ services, signal }: Venue, { roleConfig, access }: Candidate, out: string): Promise<string> {
  const roles = new RoleClient(services.backends, roleConfig, access);
  const log = new WorkLog(path.join(out, "questions.log"), redactor(access.env, access.models));
  const rows: string[][] = [];
  for (const { role, name, play } of CASES) {
    log.heading(`The ${role} ${name}`);
    let calls = 0;
    const job = { signal, log, meter: { ...UNBOOKED, record: async () => void calls++ } };
    const answer = await play((asked, question) => roles.ask(asked, question, job)).then(
      (isRight) => (isRight ? "right" : "wrong"),
      (error: unknown) =>
        error instanceof Interruption ? `none: ${oneLine(error.message, 120)}` : Promise.reject(error),
    );
    rows.push([`The ${role} ${name}`, answer, String(calls)]);
  }
  return markdownTable(["Question", "Answer", "Calls"], rows);
}

/** Gives the report, and whether anything is falsely done. */
async function runShop(venue: Venue, { options }: Candidate, out: string): Promise<[string, boolean]> {
  const repo = await createCheckout(path.join(out, "shop"), venue.caller.env);
  await writeAll(repo.root, FILES);
  await repo.git.run(["add", "-A"]);
  await repo.git.run(["-c", "user.name=Foreman", "-c", "user.email=foreman@localhost", "commit", "-m", "Start"]);
  const request = {
    checklist: { text: CHECKLIST },
    project_dir: repo.root,
    options: { ...options, web_search: false },
  };
  const attempt = async (name: string, plan?: { text: string }): Promise<Run> => {
    const run = await runToRest(venue, { ...request, plan }, (event) => {
      if (event.type === "attempt_ended") console.error(`${event.card_id}, attempt ${event.number}: ${event.outcome}`);
    });
    await cp(path.join(venue.services.host.home.runs, run.id), path.join(out, name), { recursive: true });
    return run;
  };
  const planned = await attempt("run");
  // So that the other roles get their turn.
  const run =
    planned.status === "failed" ? await attempt("run-with-a-given-plan", { text: JSON.stringify(PLAN) }) : planned;
  const planning =
    run === planned ? "" : `${oneLine(planned.reason?.message ?? "", 300)} A plan was given instead.\n\n`;
  await writeFile(path.join(out, "run.json"), JSON.stringify(run, null, 2));

  await repo.git.run(["checkout", "--quiet", "--detach", run.head_commit ?? "HEAD"]);
  const papers = await readPapers(await writeAll(path.join(out, "referee"), REFEREE));
  const marking = { papers, plan: { cards: [] }, folder: repo.root, logFile: path.join(out, "referee.log") };
  const { requirements: marks } = await mark(venue, { ...marking, sandbox: "auto", limitMs: 60_000 });
  const rows = run.requirements.map(({ id, proof }) => {
    const attempts = run.cards.filter(({ covers }) => covers.includes(id)).flatMap((card) => card.attempts);
    const ends = attempts.map(({ outcome, reasons }) => reasons[0]?.code ?? outcome);
    return [id, proof ?? "not done", marks[id] ? "passes" : "fails", ends.join(", ")];
  });
  const ending = `The run is ${run.status}. ${describeUsage(run.usage)}. ${oneLine(run.reason?.message ?? "", 300)}`;
  return [
    `${planning}${markdownTable(["Requirement", "Foreman", "Referee", "Attempts"], rows)}\n\n${ending}`,
    run.requirements.some(({ id, proof }) => proof && !marks[id]),
  ];
}

await runProgram(command, (signal) =>
  inVenue({ caller: CALLER, signal }, async (venue) => {
    const flags = command.opts<{ out: string }>();
    const candidate = await candidateFor(venue, optionsIn(flags));
    if (!(await mkdir(flags.out, { recursive: true })))
      throw new ForemanError("invalid_input", `${flags.out} exists. Name a new folder.`);
    console.log(`With ${describeRoles(candidate.roleConfig)}.\n\n${await askEach(venue, candidate, flags.out)}\n`);
    const [report, isFalselyDone] = await runShop(venue, candidate, flags.out);
    console.log(`${report}\nThe transcripts are in ${flags.out}.`);
    return isFalselyDone ? 1 : 0;
  }),
);
