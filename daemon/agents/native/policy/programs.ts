// What the policy knows of programs: which run another command, and how their flags are written.
import { words } from "./options.ts";

/** A program that runs the command in its operands. */
export interface Wrapper {
  /** Flags that take a value. */
  valued?: string[];
  /** Operands that come before the command. */
  skip?: number;
  /** Flags whose value is the folder to run in. */
  folder?: string[];
  /** Flags whose value is shell text to run. */
  script?: string[];
  /** Flags with which it runs nothing. */
  inert?: string[];
}

const NODE_RUNNER: Wrapper = { valued: words("-p --package -w --workspace -c --call"), script: words("-c --call") };

/** By program, or by program and subcommand. */
export const WRAPPERS = new Map<string, Wrapper>([
  ...words("nohup setsid builtin busybox corepack cross-env").map((name): [string, Wrapper] => [name, {}]),
  ["sudo", { valued: words("-u --user -g --group -p -D --chdir"), folder: words("-D --chdir") }],
  ["doas", { valued: ["-u"] }],
  ["env", { valued: words("-u --unset -C --chdir -S"), folder: words("-C --chdir"), script: ["-S"] }],
  ["command", { inert: words("-v -V") }],
  ["exec", { valued: ["-a"] }],
  ["time", { valued: words("-f --format -o --output") }],
  ["nice", { valued: words("-n --adjustment") }],
  ["ionice", { valued: words("-c -n") }],
  ["stdbuf", { valued: words("-i -o -e") }],
  ["watch", { valued: words("-n --interval") }],
  ["timeout", { valued: words("-s --signal -k --kill-after"), skip: 1 }],
  ["flock", { valued: words("-w --timeout -E"), skip: 1 }],
  ["xargs", { valued: words("-I -n --max-args -P --max-procs -L -d --delimiter -a -s -E") }],
  ...["npx", "pnpx", "bunx", "npm exec", "npm x", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x"].map(
    (name): [string, Wrapper] => [name, NODE_RUNNER],
  ),
  ["uvx", { valued: words("--from --with -p --python") }],
  ["uv run", { valued: words("--with -p --python --group --extra --project --directory"), folder: ["--directory"] }],
  ["pipx run", { valued: ["--spec"] }],
  ["poetry run", {}],
  ["bundle exec", {}],
]);

export const SHELLS = new Set(words("sh bash zsh dash ksh ash fish"));

/** They run a program from standard input unless they are given one. */
export const INTERPRETERS = new Set(words("python node perl ruby php"));

export const DOWNLOADERS = new Set(words("curl wget fetch http https"));

/** They print some of the lines that they read. */
export const FILTERS = new Set(words("grep sort uniq head tail tee cat"));

/** Flags that take a value and may come before a subcommand, which their value must not be mistaken for. */
export const VALUED_FLAGS = new Map<string, string[]>([
  ["git", words("-C -c --git-dir --work-tree --namespace --config-env")],
  ["npm", words("-w --workspace --prefix -C --registry --tag --access --otp --userconfig --loglevel")],
  ["pnpm", words("-F --filter -C --dir --registry")],
  ["yarn", words("--cwd --registry")],
  ["cargo", words("-C -Z --config --color --manifest-path")],
  ["uv", words("--directory --project")],
  ["poetry", words("-C --directory")],
  ["docker", words("-H --host -c --context --config -l --log-level -f --file")],
  ["gh", words("-R --repo")],
]);
