import path from "node:path";
import type { Command } from "commander";
import { PACKAGE_ROOT } from "../../../shared/package.ts";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import { FIXED_OPTIONS } from "../../../shared/protocol/flags.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { describeLeftOut } from "../../../shared/view/readiness.ts";
import { type Invocation, readDocument } from "../invocation.ts";
import { ALL_FLAGS, optionsFrom, withOptions } from "../option-flags.ts";
import { confirmScope } from "../scope.ts";
import { confirm, paragraphs, suggestion } from "../terminal.ts";
import { openingCommands, runHeader } from "../views/run.ts";
import { watchRun } from "../watch.ts";

interface StartFlags {
  checklist?: string;
  task?: string;
  resume?: string;
  projectDir?: string;
  package?: string;
  out?: string;
  plan?: string;
  forceDirty?: boolean;
  computerMode?: boolean;
  workDir?: string;
  yes?: boolean;
  mock?: boolean;
  model?: string;
  detach?: boolean;
  quiet?: boolean;
}

export const START_EXAMPLES = `
Examples:
  foreman run checklist.md --project-dir .       work on this repo, on a new branch
  foreman run checklist.md --out ./service       start a new project
  foreman run --task SHOP-7                      a backlog task's chunks that are ready
  foreman run checklist.md --project-dir . --review-plan
  foreman run checklist.md --project-dir . --gates-only --agent-command 'my-agent'`;

export function addStart(run: Command, cli: Invocation): void {
  const start = run
    .command("start", { isDefault: true })
    .description("plan a checklist, carry it out, and follow it (the default)")
    .argument("[checklist]", "Markdown or plain text; - for standard input")
    .option("--checklist <file>", "the same as the argument")
    .option("--task <id>", "instead of a checklist: a backlog task's open chunks, in this repo")
    .option("--project-dir <dir>", "an existing Git repo; otherwise a new one is made")
    .option("--out <dir>", "where to make the new one (default: in FOREMAN_HOME)")
    .option("--force-dirty", "take uncommitted work along, as a commit of its own")
    .option("--computer-mode", "work in place in any folder: no Git, no command policy")
    .option("--work-dir <dir>", "that folder (default: the current one)")
    .option("-y, --yes", "ask nothing: confirm computer mode, and the folder to work in")
    .option("--plan <file>", "use this plan, and no planner")
    .option("--resume <run>", "the same as `foreman run resume`")
    .option("--detach", "return at once")
    .option("-q, --quiet", "return at once, and print only the run's id")
    .addHelpText("after", START_EXAMPLES);
  withOptions(start, ALL_FLAGS).action(async (argument: string | undefined, flags: StartFlags) => {
    const file = argument ?? flags.checklist;
    if ([argument, flags.checklist, flags.task, flags.resume].filter((given) => given !== undefined).length > 1) {
      throw new ForemanError(
        "invalid_input",
        "Give one checklist, or --task, or --resume alone: a run that is resumed has its checklist.",
      );
    }
    if (flags.resume !== undefined) return resumeRun(cli, flags.resume, flags);
    if (file === undefined && flags.task === undefined)
      throw new ForemanError(
        "missing_argument",
        "Name a checklist: foreman run checklist.md. See `foreman run --help`.",
      );
    if (!flags.out && !flags.computerMode)
      await confirmScope(cli, flags.projectDir ?? (flags.task === undefined ? undefined : "."), flags);
    return startRun(cli, file, flags);
  });

  const resume = run
    .command("resume")
    .description("go on with the same plan; blocked cards get fresh attempts")
    .argument("<run>")
    .option("--model <model>", "the executor's model for the blocked cards alone")
    .option("--detach", "return at once");
  withOptions(
    resume,
    ALL_FLAGS.filter((key) => !FIXED_OPTIONS.includes(key)),
  ).action((id: string, flags: StartFlags) => resumeRun(cli, id, flags));
}

export function addDemo(program: Command, cli: Invocation): void {
  const demo = program
    .command("demo")
    .description("build a small service with a scripted model: no key, no network")
    .option("--full", "20 items, not 5")
    .option("--out <dir>", "where to make the project (default: in FOREMAN_HOME)")
    .option("--detach", "return at once");
  withOptions(demo, ["mock_delay", "workers"]).action((flags: StartFlags & { full?: boolean }) => {
    // The demo starts Node some 70 times and uses no network. Reading extra certificates can triple each start.
    delete process.env.NODE_EXTRA_CA_CERTS;
    const checklist = path.join(PACKAGE_ROOT, "demo", `requirements_${flags.full ? "full" : "mini"}.md`);
    return startRun(cli, checklist, { ...flags, mock: true });
  });
}

async function startRun(cli: Invocation, file: string | undefined, flags: StartFlags): Promise<void> {
  const request = {
    caller: cli.caller,
    checklist: file === undefined ? undefined : await readDocument(file, "checklist"),
    task: flags.task,
    plan: flags.plan ? await readDocument(flags.plan, "plan") : undefined,
    project_dir: flags.projectDir && path.resolve(flags.projectDir),
    out: flags.out && path.resolve(flags.out),
    force_dirty: flags.forceDirty,
    computer_mode: flags.computerMode,
    work_dir: flags.workDir && path.resolve(flags.workDir),
    options: optionsFrom(flags),
  };
  const started = await cli.call("run/start", { ...request, confirmed: flags.yes }).catch(async (error: unknown) => {
    const isAsking = error instanceof ForemanError && error.code === "confirmation_required";
    if (!isAsking || cli.json || !(await confirm((error.details as { risk: string }).risk))) throw error;
    return cli.call("run/start", { ...request, confirmed: true });
  });
  const { run, ...more } = started;
  if (!flags.quiet && !flags.detach) return watchRun(cli, run, true, more);
  for (const { chunk_id, blockers } of more.left_out ?? [])
    cli.warn(describeLeftOut(`${flags.task}/${chunk_id}`, blockers));
  return flags.quiet ? cli.print(started, () => run.id) : detached(cli, started);
}

async function resumeRun(cli: Invocation, id: string, flags: StartFlags): Promise<void> {
  const { run } = await cli.call("run/resume", {
    run: id,
    caller: cli.caller,
    options: optionsFrom(flags),
    model: flags.model,
  });
  await (flags.detach ? detached(cli, { run }) : watchRun(cli, run, false));
}

function detached(cli: Invocation, result: { run: Run }): void {
  const { run } = result;
  cli.print(result, () =>
    paragraphs(runHeader(run), openingCommands(run), suggestion("Follow it", `foreman run wait ${run.id}`)),
  );
}
