// npm run eval:referee -- FOLDER --exam mini|full. Marks any folder, and exits 1 if a requirement fails.
import { stat } from "node:fs/promises";
import { Command, Option } from "commander";
import { readDocument } from "../../client/cli/invocation.ts";
import { facts, paragraphs } from "../../client/cli/terminal.ts";
import { nullIfMissing, readIfPresent } from "../../daemon/host/files.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import { DEFAULT_OPTIONS, durationMs } from "../../shared/protocol/options.ts";
import { plain } from "../../shared/util/text.ts";
import { parseExam } from "../exam/exam.ts";
import { CALLER, given, runProgram } from "../program.ts";
import { inVenue } from "../venue.ts";
import { EXAM_NAMES, type ExamName, papersOf, readPapers } from "./papers.ts";
import { mark } from "./referee.ts";

interface Flags {
  exam?: ExamName;
  referee?: string;
  plan?: string;
  sandbox?: boolean;
  verbose?: boolean;
  json?: boolean;
}

const command = new Command("npm run eval:referee --")
  .description("run a referee's black-box tests on a folder; calls no model")
  .argument("<folder>", "the project to mark", given)
  .addOption(new Option("--exam <name>", "a bundled referee").choices(EXAM_NAMES).conflicts("referee"))
  .option("--referee <dir>", "your own: req01.mjs, req02.sh, …", given)
  .option("--plan <file>", "an exam.json, whose gates are run too", given)
  .option("--sandbox", "refuse to go on where no sandbox starts")
  .option("--verbose", "show the output of what fails")
  .option("--json");

function tally(results: Record<string, boolean>): string {
  const all = Object.entries(results);
  const failed = all.flatMap(([id, passed]) => (passed ? [] : id));
  const failures = failed.length > 0 ? `; failed: ${failed.join(", ")}` : "";
  return all.length > 0 ? `${all.length - failed.length} of ${all.length} pass${failures}` : "";
}

await runProgram(command, async (signal) => {
  const flags = command.opts<Flags>();
  const folder = command.processedArgs[0] as string;
  const papers = flags.exam ? await papersOf(flags.exam) : flags.referee && (await readPapers(flags.referee));
  if (!papers) throw new ForemanError("invalid_input", "Name a referee: --exam mini, --exam full or --referee DIR.");
  if (!(await stat(folder).catch(nullIfMissing))?.isDirectory())
    throw new ForemanError("invalid_input", `${folder} is not a folder.`);
  const plan = flags.plan ? parseExam(await readDocument(flags.plan, "exam")).plan : { cards: [] };

  return inVenue({ caller: CALLER, signal }, async (venue) => {
    const logFile = `${venue.services.host.home.logs}/referee.log`;
    const limits = {
      sandbox: flags.sandbox ? ("required" as const) : ("auto" as const),
      limitMs: durationMs(DEFAULT_OPTIONS.gate_timeout),
    };
    const marks = await mark(venue, { papers, plan, folder, logFile, ...limits });
    const sweep = marks.sweep === null ? "none found" : marks.sweep ? "passes" : "fails";
    const summary = facts({ Requirements: tally(marks.requirements), "Own gates": tally(marks.gates), Sweep: sweep });
    const log = Boolean(flags.verbose) && plain((await readIfPresent(logFile)) ?? "").trim();
    console.log(flags.json ? JSON.stringify({ schema_version: 1, ...marks }) : paragraphs(log, summary));
    return Object.values(marks.requirements).includes(false) ? 1 : 0;
  });
});
