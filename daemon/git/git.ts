import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer, text } from "node:stream/consumers";
import { ForemanError, hasCode, messageOf } from "../../shared/protocol/errors.ts";
import { type Env, omitEnv } from "../../shared/util/env.ts";
import { some } from "../../shared/util/text.ts";
import { signalProcess } from "../host/process-table.ts";
import { withoutKeys } from "../secrets/variables.ts";

const LIMIT_MS = 600_000;

/** Those that its commands can set off. A hook that is named in Git's settings runs whatever `core.hooksPath` says. */
const HOOK_EVENTS = [
  "reference-transaction",
  "post-index-change",
  "post-checkout",
  "pre-merge-commit",
  "post-merge",
  "pre-commit",
  "prepare-commit-msg",
  "commit-msg",
  "post-commit",
  "pre-push",
  "pre-auto-gc",
];

/** Foreman's own Git commands run no hooks, start no helpers, and reach the disk before the ledger names them. */
const CONFIG = [
  "core.hooksPath=/dev/null",
  ...HOOK_EVENTS.map((event) => `hook.${event}.enabled=false`),
  "core.fsmonitor=false",
  "core.sparseCheckout=false",
  "core.splitIndex=false",
  "core.safecrlf=false",
  "core.quotePath=false",
  "core.fsync=loose-object,reference",
  "core.fsyncMethod=batch",
  "submodule.recurse=false",
  "gc.auto=0",
];

type Input = string | Uint8Array;

/** A caller inside a Git hook has these set, and they would point every command at its repository. */
const LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|NAMESPACE)$/;

export function withoutGitLocation(env: Env): Env {
  return omitEnv(env, (name) => LOCATION.test(name));
}

export function isGitFailure(error: unknown): boolean {
  return error instanceof ForemanError && error.code === "git_failed";
}

/** Decoding damages a name that is not UTF-8. Given back to Git, it would put the file under another name. */
export function refuseDamagedNames(files: Iterable<string>): void {
  const damaged = [...files].filter((file) => file.includes("\ufffd"));
  if (damaged.length === 0) return;
  const message = `Foreman cannot add or change a file whose name is not UTF-8. Rename ${some(damaged)} yourself.`;
  throw new ForemanError("invalid_input", message);
}

/** Git, in one folder. */
export class Git {
  readonly #env: Env;

  constructor(
    readonly cwd: string,
    env: Env,
    private readonly extra: Env = {},
    private readonly config: readonly string[] = [],
  ) {
    this.#env = withoutKeys(withoutGitLocation(env));
  }

  /** The same Git with more variables, such as another index, and perhaps in another folder or with more settings. */
  with(extra: Env, cwd = this.cwd, config = this.config): Git {
    return new Git(cwd, this.#env, { ...this.extra, ...extra }, config);
  }

  /** For a caller that explains a failure in its own words. It throws only if Git did not come to its end. */
  async try(args: string[], input?: Input): Promise<{ code: number; stdout: string; stderr: string }> {
    const result = await this.#start(args, input);
    return { ...result, stdout: new TextDecoder().decode(result.stdout) };
  }

  async #start(args: string[], input: Input = ""): Promise<{ code: number; stdout: Buffer; stderr: string }> {
    if (args.some((arg) => arg.includes("\0"))) throw this.failure([args], "An argument holds a NUL character.");
    const env = { ...this.#env, ...this.extra, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0" };
    const config = [...CONFIG, ...this.config].flatMap((setting) => ["-c", setting]);
    // In a group of its own, so that Ctrl-C does not end the commit that saves an interrupted attempt.
    const child = spawn("git", ["-C", this.cwd, ...config, ...args], { cwd: "/", env, detached: true });
    // The whole group, as a filter or an SSH client would keep the output open.
    const limit = setTimeout(() => child.pid && signalProcess(-child.pid, "SIGTERM"), LIMIT_MS);
    child.stdin.on("error", () => {}).end(input);
    const [[code], stdout, stderr] = await Promise.all([once(child, "close"), buffer(child.stdout), text(child.stderr)])
      .finally(() => clearTimeout(limit))
      .catch((error: unknown) => {
        if (!hasCode(error, "ENOENT")) throw this.failure([args], messageOf(error));
        throw new ForemanError("git_not_found", "Git is not on PATH. Install Git 2.38 or newer.");
      });
    if (code === null) throw this.failure([args], "It was ended.");
    return { code, stdout, stderr };
  }

  /**
   * For a command whose exit code 1 means no. Git also exits so when it cannot read an object or a ref, and then
   * complains. That throws like any other failure, unless `refusal` matches the complaint.
   */
  async ask(args: string[], refusal?: RegExp): Promise<{ yes: boolean; text: string }> {
    const { code, stdout, stderr } = await this.try(args);
    const complaints = stderr.match(/^(error: |warning: ignoring broken ref).*/gm) ?? [];
    if (code > 1 || (code === 1 && complaints.some((line) => !refusal?.test(line)))) throw this.failure([args], stderr);
    return { yes: code === 0, text: stdout.trimEnd() };
  }

  /** Runs commands in turn, each with the input, and gives the last one's output. Any failure throws. */
  async chain(commands: string[][], input?: Input): Promise<string> {
    let output = "";
    for (const args of commands) output = await this.run(args, input);
    return output;
  }

  /** The command's output, whole. Any failure throws. */
  async bytes(args: string[], input?: Input): Promise<Buffer> {
    const { code, stdout, stderr } = await this.#start(args, input);
    if (code !== 0) throw this.failure([args], stderr);
    return stdout;
  }

  async raw(args: string[], input?: Input): Promise<string> {
    return (await this.bytes(args, input)).toString();
  }

  async run(args: string[], input?: Input): Promise<string> {
    return (await this.raw(args, input)).trimEnd();
  }

  /** The fields of a command that was given `-z`. */
  async fields(args: string[]): Promise<string[]> {
    return (await this.raw(args)).split("\0").filter(Boolean);
  }

  failure(commands: string[][], said: string): ForemanError {
    const names = commands.map(([name]) => name).join(" or ");
    return new ForemanError("git_failed", `git ${names} failed in ${this.cwd}: ${said.trim()}`);
  }
}

/** `merge-tree --write-tree` came with it. */
const OLDEST_GIT = "2.38";

/** Throws if Git is missing or too old. */
export async function gitVersion(env: Env): Promise<string> {
  const version = /\d[\d.]*\d/.exec(await new Git("/", env).run(["version"]))?.[0] ?? "";
  if (version.localeCompare(OLDEST_GIT, "en", { numeric: true }) >= 0) return version;
  throw new ForemanError("git_not_found", `Git ${version} is too old. Install Git ${OLDEST_GIT} or newer.`);
}
