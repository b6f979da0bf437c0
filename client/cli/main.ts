// foreman. A thin client: it parses the command line, calls the daemon, and prints.

import { Command, CommanderError } from "commander";
import { VERSION } from "../../shared/package.ts";
import { type ErrorCode, EXIT_CODES, ForemanError, hasCode } from "../../shared/protocol/errors.ts";
import { flagOf } from "../../shared/protocol/flags.ts";
import { plain } from "../../shared/util/text.ts";
import { addCatalog } from "./commands/catalog.ts";
import { addChunk } from "./commands/chunk.ts";
import { addCompletion } from "./commands/completion.ts";
import { addDaemon } from "./commands/daemon.ts";
import { addDispatch } from "./commands/dispatch.ts";
import { addDoctor } from "./commands/doctor.ts";
import { addDraft } from "./commands/draft.ts";
import { addGc } from "./commands/gc.ts";
import { addInstall } from "./commands/install.ts";
import { addMcp } from "./commands/mcp.ts";
import { addPlanning } from "./commands/plan.ts";
import { addDecision, addQuestion } from "./commands/question.ts";
import { addReview } from "./commands/review.ts";
import { addRun } from "./commands/run.ts";
import { addSession } from "./commands/session.ts";
import { addDemo } from "./commands/start.ts";
import { addInit, addTask } from "./commands/task.ts";
import { addVerify } from "./commands/verify.ts";
import { addViews } from "./commands/views.ts";
import { addWork } from "./commands/work.ts";
import { Invocation } from "./invocation.ts";

const EXAMPLES = `
Examples:
  foreman demo                                   see it work, with no key
  foreman draft "Coupons expire" -o todo.md      turn a wish, a spec or an issue into a list
  foreman checklist todo.md                      see what it reads in your list
  foreman run todo.md --project-dir .            do the list on a new branch of this repo
  foreman run report last                        the evidence, as Markdown

Exit status: 0 success, 1 failure, 2 bad usage or input, 3 a run or proof that is not complete.`;

const USAGE_ERRORS: Record<string, ErrorCode> = {
  "commander.unknownCommand": "unknown_command",
  "commander.excessArguments": "unknown_command",
  "commander.unknownOption": "unknown_option",
  "commander.missingArgument": "missing_argument",
  "commander.optionMissingArgument": "option_missing_argument",
  "commander.missingMandatoryOptionValue": "missing_mandatory_option_value",
  "commander.help": "missing_command",
};

/** Completion comes last, as it lists all the others. */
const GROUPS = {
  "Checklists:": [addDemo, addRun, addDraft, addPlanning, addVerify],
  "Backlog:": [addInit, addTask, addChunk, addQuestion, addDecision, addDispatch, addReview],
  "Sessions:": [addInstall, addWork, addSession, addCatalog],
  "Foreman itself:": [addViews, addDoctor, addDaemon, addGc, addMcp, addCompletion],
};

/** Defining every command takes a tenth of a call's time, so it stops at the one that is `named`. */
function programFor(cli: Invocation, named: string | undefined): Command {
  const program = new Command("foreman")
    .description("Turns a checklist into a Git branch on which every item is proven by tests, or says which are not.")
    .option("--json", "print one JSON object; it may stand anywhere")
    .option("-V, --version", "print the version")
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {}, writeErr: (text) => cli.json || process.stderr.write(text) })
    .addHelpText("after", EXAMPLES);
  for (const [heading, adders] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const add of adders) {
      add(program, cli);
      if (program.commands.some((command) => command.name() === named)) return program;
    }
  }
  return program;
}

function asForemanError(error: unknown): ForemanError {
  if (error instanceof CommanderError) {
    const code = USAGE_ERRORS[error.code] ?? "invalid_input";
    return new ForemanError(
      code,
      code === "missing_command" ? "Name a subcommand." : `${error.message.replace(/^error: /, "")}. See --help.`,
    );
  }
  const { code, message, details } = ForemanError.from(error);
  // The daemon knows a flag by its name in the protocol.
  const withFlags = message.replace(/^options\.(\w+):/gm, (_, key: string) => flagOf(key));
  return new ForemanError(code, withFlags, details);
}

async function main(argv: string[]): Promise<void> {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const args = argv.filter((arg, index) => arg !== "--json" || index > end);
  const cli = new Invocation(args.length < argv.length);
  try {
    if (args[0] === "--version" || args[0] === "-V") cli.print({ version: VERSION }, () => VERSION);
    else await programFor(cli, args[0]).parseAsync(args.length > 0 ? args : ["--help"], { from: "user" });
  } catch (thrown) {
    if (thrown instanceof CommanderError && thrown.exitCode === 0) return;
    const { code, message, details } = asForemanError(thrown);
    const exit_code = EXIT_CODES[code] ?? 1;
    console.error(
      cli.json
        ? JSON.stringify({ schema_version: 1, error: { code, message, exit_code, details } })
        : `foreman: ${plain(message)}`,
    );
    process.exitCode = exit_code;
  } finally {
    cli.close();
  }
}

// A reader such as `head` may leave early.
process.stdout.on("error", (error) => process.exit(hasCode(error, "EPIPE") ? process.exitCode : 1));
void main(process.argv.slice(2));
