import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import type { Command } from "commander";
import { VERSION } from "../../../shared/package.ts";
import { ForemanError, hasCode, messageOf } from "../../../shared/protocol/errors.ts";
import type { Check } from "../../../shared/protocol/methods.ts";
import { indent, plain } from "../../../shared/util/text.ts";
import { hostedDaemon } from "../../rpc/hosted.ts";
import type { Invocation } from "../invocation.ts";
import { longCall } from "../long-call.ts";
import { ALL_FLAGS, type FlagKey, optionsFrom, withOptions } from "../option-flags.ts";
import { confirm, paint, paragraphs, section, type Tone } from "../terminal.ts";
import { trialChecks } from "../views/trial.ts";

interface Flags {
  projectDir?: string;
  writeConfig?: boolean;
  live?: boolean;
}

const OLDEST_NODE = "20.19";

const PROJECT_FLAGS: readonly FlagKey[] = ["package", "setup", "sweep", "copy", "teardown", "gate_timeout", "sandbox"];
const ROLE_FLAGS: readonly FlagKey[] = ALL_FLAGS.filter((key) => /backend$|_model$|^agent_command$/.test(key));

const MARKS: Record<Check["status"], [Tone, string]> = {
  ok: ["good", "✓"],
  absent: ["quiet", "·"],
  warning: ["notable", "!"],
  problem: ["bad", "✗"],
};

export function addDoctor(program: Command, cli: Invocation): void {
  const doctor = program
    .command("doctor")
    .description("check Node, Git, the daemon, keys, agents and hooks; exits 1 if no run could start")
    .option("--live", "also make one tiny call for each role's backend, which costs a few cents at most")
    .option(
      "--project-dir <dir>",
      "try this project instead: set it up, run its sweep and its checks, and offer settings",
    )
    .option("--write-config", "write the settings that are offered, unless the project has some");
  withOptions(doctor, [...PROJECT_FLAGS, ...ROLE_FLAGS]).action(async (flags: Flags) => {
    const options = optionsFrom(flags);
    if (flags.projectDir !== undefined) {
      if (!flags.live && !ROLE_FLAGS.some((key) => key in options)) return tryProject(cli, flags.projectDir, flags);
      throw new ForemanError(
        "invalid_input",
        "Trying a project calls no model. Check the roles without --project-dir.",
      );
    }
    if (flags.writeConfig || PROJECT_FLAGS.some((key) => key in options))
      throw new ForemanError("invalid_input", "These flags are for trying a project. Name it with --project-dir.");
    const checks = [nodeCheck(), ...(await daemonChecks(cli, flags))];
    cli.print({ doctor: verdictOf(checks) }, () => checks.map(describe).join("\n"));
  });
}

/** Also sets the exit status. */
function verdictOf(checks: Check[]): { healthy: boolean; checks: Check[] } {
  const healthy = checks.every(({ status }) => status !== "problem");
  if (!healthy) process.exitCode = 1;
  return { healthy, checks };
}

async function tryProject(cli: Invocation, folder: string, flags: Flags): Promise<void> {
  if (flags.writeConfig && hostedDaemon())
    throw new ForemanError("invalid_input", "--write-config cannot reach the files of a hosted daemon. Leave it out.");
  const params = { caller: cli.caller, project_dir: path.resolve(folder), options: optionsFrom(flags) };
  const { trial } = await longCall(cli, "project/try", params);
  const { config } = trial;
  const verdict = verdictOf(trialChecks(trial));
  if (!cli.json) {
    const title = config.exists ? `${config.path} is left as it is. Compare it with` : `Settings for ${config.path}`;
    cli.print({}, () => paragraphs(verdict.checks.map(describe).join("\n"), section(title, plain(config.yaml))));
  }
  const mayWrite = config.yaml !== "" && !config.exists && !hostedDaemon();
  const written =
    mayWrite &&
    (flags.writeConfig || (!cli.json && verdict.healthy && (await confirm("\nForeman can write this file."))));
  if (written) {
    await mkdir(path.dirname(config.path), { recursive: true });
    await writeFile(config.path, config.yaml, { flag: "wx" });
  }
  const outcome = written
    ? "\nThe file is written."
    : mayWrite
      ? "\nNothing is written. --write-config writes it."
      : "";
  cli.print({ doctor: { ...verdict, trial, config_written: written } }, () => outcome);
}

function nodeCheck(): Check {
  const isOld = process.versions.node.localeCompare(OLDEST_NODE, "en", { numeric: true }) < 0;
  const remedy = isOld ? `Install Node ${OLDEST_NODE} or newer, and then Foreman again.` : null;
  return { name: "node", status: isOld ? "problem" : "ok", detail: `Node ${process.versions.node}`, remedy };
}

async function daemonChecks(cli: Invocation, flags: Flags): Promise<Check[]> {
  try {
    const { pid, version } = await cli.call("daemon/status", {});
    const remedy =
      version === VERSION ? null : `This command is ${VERSION}. Run \`foreman daemon restart\`; runs go on afterwards.`;
    const daemon: Check = {
      name: "daemon",
      status: remedy ? "warning" : "ok",
      detail: `${version}, pid ${pid}, in ${hostedDaemon()?.url ?? cli.home.root}`,
      remedy,
    };
    const request = { caller: cli.caller, options: optionsFrom(flags), live: flags.live };
    return [daemon, ...(await cli.call("daemon/examine", request)).checks];
  } catch (error) {
    if (hasCode(error, "invalid_input")) throw error;
    return [{ name: "daemon", status: "problem", detail: "It does not answer.", remedy: messageOf(error) }];
  }
}

function describe({ name, status, detail, remedy }: Check): string {
  const [tone, mark] = MARKS[status];
  const advice = remedy && status !== "absent" ? `\n${indent(plain(remedy), " ".repeat(19))}` : "";
  return `${paint(tone, `${mark} ${name.padEnd(16)}`)} ${plain(detail)}${advice}`;
}
