import { execFile } from "node:child_process";
import { type Env, omitEnv } from "../../../shared/env.ts";
import { ForemanError, messageOf } from "../../../shared/errors.ts";
import { shellWord } from "../../../shared/text.ts";
import { withoutKeys } from "../secrets.ts";

/** Foreman's own Git commands run no hooks, start no helpers, and reach the disk before the ledger names them. */
const CONFIG = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.sparseCheckout=false",
  "core.safecrlf=false",
  "core.quotePath=false",
  "core.fsync=loose-object,reference",
  "core.fsyncMethod=batch",
  "submodule.recurse=false",
  "gc.auto=0",
].flatMap((setting) => ["-c", setting]);

/** A caller inside a Git hook has these set, and they would point every command at its repository. */
const LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|NAMESPACE)$/;

const LIMIT_MS = 600_000;
const OUTPUT_BYTES = 100e6;

export function withoutGitLocation(env: Env): Env {
  return omitEnv(env, (name) => LOCATION.test(name));
}

export interface GitResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** Git, in one folder. */
export class Git {
  readonly #env: Env;

  constructor(
    readonly cwd: string,
    env: Env,
    private readonly extra: Env = {},
  ) {
    this.#env = withoutKeys(withoutGitLocation(env));
  }

  /** The same Git with more variables, such as another index, and perhaps in another folder. */
  with(extra: Env, cwd = this.cwd): Git {
    return new Git(cwd, this.#env, { ...this.extra, ...extra });
  }

  /** For commands whose exit code is an answer. */
  try(args: string[], input?: string | Uint8Array): Promise<GitResult> {
    return this.#start("git", this.#withConfig(args), args, input);
  }

  /** Runs commands in turn, until one fails. A shell starts them, which takes a fraction of the time that Node does. */
  async chain(commands: string[][], input?: string): Promise<string> {
    const script = commands.map((args) => ["git", ...this.#withConfig(args)].map(shellWord).join(" ")).join(" && ");
    const names = [commands.map(([name]) => name).join(" or ")];
    const { code, stdout, stderr } = await this.#start("/bin/sh", ["-c", script], names, input);
    if (code !== 0) throw this.failure(names, stderr);
    return stdout.trimEnd();
  }

  #withConfig(args: string[]): string[] {
    return ["-C", this.cwd, ...CONFIG, ...args];
  }

  /** Not execa, whose streams cost more than most Git commands. */
  #start(program: string, argv: string[], args: string[], input?: string | Uint8Array): Promise<GitResult> {
    const env = { ...this.#env, ...this.extra, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0" };
    return new Promise((resolve, reject) => {
      const { stdin } = execFile(
        program,
        argv,
        { env, timeout: LIMIT_MS, maxBuffer: OUTPUT_BYTES },
        (error, stdout, stderr) => {
          const code = error ? error.code : 0;
          if (typeof code === "number") resolve({ code, stdout, stderr });
          else if (code === "ENOENT")
            reject(new ForemanError("git_not_found", "Git is not on PATH. Install Git 2.38 or newer."));
          else reject(this.failure(args, error?.signal ? "It was ended." : messageOf(error)));
        },
      );
      stdin?.on("error", () => {}).end(input);
    });
  }

  /** The command's output, whole. Any failure throws. */
  async raw(args: string[], input?: string | Uint8Array): Promise<string> {
    const { code, stdout, stderr } = await this.try(args, input);
    if (code !== 0) throw this.failure(args, stderr);
    return stdout;
  }

  async run(args: string[], input?: string | Uint8Array): Promise<string> {
    return (await this.raw(args, input)).trimEnd();
  }

  /** The fields of a command that was given `-z`. */
  async fields(args: string[]): Promise<string[]> {
    return (await this.raw(args)).split("\0").filter(Boolean);
  }

  failure(args: string[], said: string): ForemanError {
    return new ForemanError("git_failed", `git ${args[0]} failed in ${this.cwd}: ${said.trim()}`);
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
