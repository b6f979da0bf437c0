import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Command } from "commander";
import { ForemanError, messageOf } from "../../../shared/protocol/errors.ts";
import { bullets } from "../../../shared/util/faults.ts";
import { plain, shellWord } from "../../../shared/util/text.ts";
import { type Invocation, readDocument } from "../invocation.ts";
import { optionsFrom, withOptions } from "../option-flags.ts";
import { confirmScope } from "../scope.ts";
import { paragraphs, suggestion } from "../terminal.ts";

interface DraftFlags {
  file?: string;
  issue?: string;
  output?: string;
  projectDir?: string;
  package?: string;
  yes?: boolean;
}

const EXAMPLES = `
Examples:
  foreman draft "Coupons expire, and can be used once" --project-dir . -o todo.md
  foreman draft --issue 42 --project-dir . -o todo.md`;

export function addDraft(program: Command, cli: Invocation): void {
  const command = program
    .command("draft")
    .description("write a checklist from a paragraph, a spec or an issue, for you to edit")
    .argument("[text...]")
    .option("--file <spec>", "a file to draft from; - for standard input")
    .option("--issue <ref>", "a GitHub issue, read with gh: a number, an address or owner/name#number")
    .option("-o, --output <file>", "a new file")
    .option("--project-dir <dir>", "the Git repo that it is for; otherwise a new project")
    .option("-y, --yes", "do not ask about the folder to work in")
    .addHelpText("after", EXAMPLES);
  withOptions(command, ["backend", "planner_backend", "planner_model", "package", "mock"]).action(
    async (words: string[], flags: DraftFlags) => {
      const { file, issue, output, projectDir } = flags;
      if ([words[0], file, issue].filter((source) => source !== undefined).length !== 1)
        throw new ForemanError("invalid_input", "Give one thing to draft from: a text, --file SPEC or --issue REF.");
      // It may be a draft that the person has edited since.
      if (output && existsSync(output))
        throw new ForemanError("invalid_input", `${output} exists. Remove it, or name another file.`);
      const text = file ? (await readDocument(file, "spec")).text : words.join(" ");
      await confirmScope(cli, projectDir, flags);
      const project_dir = projectDir && path.resolve(projectDir);
      const request = { caller: cli.caller, text, issue, project_dir, options: optionsFrom(flags) };
      const result = await cli.call("checklist/draft", request);
      const { draft } = result;
      try {
        if (output) writeFileSync(output, draft.text, { flag: "wx" });
      } catch (error) {
        // The draft was paid for, so it goes where it can.
        if (!cli.json) process.stdout.write(plain(draft.text));
        throw new ForemanError("invalid_input", `Cannot write the draft to ${output}: ${messageOf(error)}`, result);
      }
      cli.print(result, () => (output ? summary(output, draft.questions, flags) : plain(draft.text)));
    },
  );
}

function summary(file: string, questions: string[], flags: DraftFlags): string {
  const where = [
    ...(flags.projectDir ? ["--project-dir", flags.projectDir] : []),
    ...(flags.package ? ["--package", flags.package] : []),
  ];
  return paragraphs(
    `Wrote ${plain(file)}.`,
    questions.length > 0 && `Settle its open questions as you edit it:\n${plain(bullets(questions))}`,
    suggestion("When it says what you want", `foreman run ${[file, ...where].map(shellWord).join(" ")}`),
    flags.issue !== undefined &&
      plain(`To have its questions asked on the issue, add --ask-on-issue ${shellWord(flags.issue)}`),
  );
}
