// A scratch home with a real daemon, scratch repositories, and the built `foreman` to call.
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { afterAll, onTestFinished } from "vitest";
import { findDaemon, stopDaemon } from "../../client/rpc/daemon.ts";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { homeAt } from "../../shared/util/paths.ts";
import { reduce } from "../../shared/view/run-view.ts";
import { writeFiles } from "../proof/cases/staging.ts";

type Files = Record<string, string>;

export interface ExecOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string | Buffer;
}

export interface RunSpec extends ExecOptions {
  /** Without one, a repository that holds notes.txt. */
  repo?: string;
  cards: object[];
  /** A shell script for the command backend. Without one, the flags or the environment say what executes. */
  agent?: string;
  /** With a model, the verifier, arbiter and replanner take part. */
  model?: { env: Record<string, string> };
  flags?: string[];
  requirements?: number;
}

/** Card `Tn`, which covers `Rn` and by default wants a file named after it. */
export const card = (n: number, more: object = {}) => ({
  id: `T${n}`,
  title: `Card ${n}`,
  covers: [`R${n}`],
  acceptance_criteria: ["Its gate passes"],
  test_strategy: `test -f T${n}.txt`,
  ...more,
});

/** What passes that default gate. */
export const WRITE_FILE = 'echo done > "$FOREMAN_CARD_ID.txt"\n';

/** Shell that writes a file. */
export const put = (file: string, text: string) =>
  `mkdir -p ${path.dirname(file)}\ncat > ${file} <<'END'\n${text}\nEND\n`;

/** Shell that hands over. */
export const handOver = (handoff: object) => `cat > "$FOREMAN_HANDOFF" <<'END'\n${JSON.stringify(handoff)}\nEND\n`;

export const outcomesOf = (run: Run, index = 0) => run.cards[index]!.attempts.map((attempt) => attempt.outcome);

export const codesOf = (run: Run, index = 0) =>
  run.cards[index]!.attempts.flatMap((attempt) => attempt.reasons.map((reason) => reason.code));

export { writeFiles };

/** Shell for one word that names a process, also from a sandbox, whose processes have numbers of their own. */
export const processName = (pid: string) => `${pid}@$(readlink /proc/self/ns/pid)`;

/** The number that the tests know such a process by, or 0 if it is gone. */
export function pidOf(name: string) {
  const [own, namespace] = name.trim().split("@");
  if (!namespace) return Number(own);
  const isIt = (pid: string) => {
    try {
      const numbers = /^NSpid:(.*)/m.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))![1]!.split("\t");
      return numbers.at(-1) === own && fs.readlinkSync(`/proc/${pid}/ns/pid`) === namespace;
    } catch {
      return false;
    }
  };
  return Number(fs.readdirSync("/proc").find((pid) => /^\d/.test(pid) && isIt(pid)) ?? 0);
}

export function isAlive(pid: number) {
  if (pid === 0) return false;
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" })
      .trim()
      .startsWith("Z");
  } catch {
    return false;
  }
}

/** One world for a whole test file. */
export function sharedWorld(env: ExecOptions["env"] = {}) {
  const world = new World(env);
  afterAll(() => world.end());
  return world;
}

/** A world for one test, such as one that kills its daemon. */
export function ownWorld(env: ExecOptions["env"] = {}) {
  const world = new World(env);
  onTestFinished(() => world.end());
  return world;
}

export class World {
  // Directly under /tmp, as a socket's path must be short.
  root = fs.realpathSync(fs.mkdtempSync("/tmp/fm-"));
  bin = path.join(this.root, "bin");
  /** Scripts, latches and what they leave. Confined commands may write there, and not to the home or a repository. */
  files = path.join(this.root, "files");
  env: Record<string, string | undefined>;
  home;

  /** Its PATH has only the system's tools, so no test can reach an agent or a key of whoever runs it. `env.PATH` adds to that. */
  constructor({ PATH, ...env }: NonNullable<ExecOptions["env"]> = {}) {
    const user = writeFiles(path.join(this.root, "user"), {
      ".gitconfig": "[user]\n\tname = Dev\n\temail = dev@example.test\n",
    });
    fs.mkdirSync(this.bin);
    fs.mkdirSync(this.files);
    for (const name of ["node", "npm", "npx", "git"]) {
      const found =
        name === "node"
          ? process.execPath
          : execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
      fs.symlinkSync(found, path.join(this.bin, name));
    }
    const { bin } = JSON.parse(fs.readFileSync(path.join(PACKAGE_ROOT, "package.json"), "utf8"));
    for (const [name, file] of Object.entries<string>(bin))
      fs.symlinkSync(path.join(PACKAGE_ROOT, file), path.join(this.bin, name));
    this.env = {
      HOME: user,
      PATH: [this.bin, PATH, "/usr/bin:/bin"].filter(Boolean).join(":"),
      LANG: "C.UTF-8",
      GIT_CONFIG_NOSYSTEM: "1",
      FOREMAN_HOME: path.join(user, ".foreman"),
      FOREMAN_WRITABLE: this.files,
      FOREMAN_WEB_SEARCH: "off",
      FOREMAN_EXAMINER: "off",
      FOREMAN_BROWSER: "off",
      FOREMAN_DESKTOP_NOTIFICATIONS: "off",
      npm_config_update_notifier: "false",
      // What a variable names stays readable, even in a home or in /tmp. Tests borrow fixtures and runners from here.
      TESTED_CHECKOUT: PACKAGE_ROOT,
      ...env,
    };
    this.home = homeAt(this.env.FOREMAN_HOME, this.env);
  }

  folder(files: Files = {}, parent = this.files) {
    return writeFiles(fs.mkdtempSync(path.join(parent, "d")), files);
  }

  file(name: string, text = "") {
    return path.join(this.folder({ [name]: text }), name);
  }

  git(folder: string, ...args: string[]) {
    return execFileSync("git", args, { cwd: folder, env: this.env, encoding: "utf8", stdio: "pipe" }).trim();
  }

  repo(files: Files = { "notes.txt": "start\n" }) {
    const folder = this.folder(files, this.root);
    this.git(folder, "init", "-q", "-b", "trunk");
    this.git(folder, "add", "-A");
    this.git(
      folder,
      "-c",
      "user.name=Dev",
      "-c",
      "user.email=dev@example.test",
      "commit",
      "-q",
      "--no-gpg-sign",
      "-m",
      "Start",
    );
    return folder;
  }

  /** A file at a run's tip. */
  landed(run: Run, file: string) {
    return this.git(run.repo_path, "show", `${run.head_commit}:${file}`);
  }

  landedFiles(run: Run) {
    return this.git(run.repo_path, "ls-tree", "-r", "--name-only", run.head_commit!).split("\n");
  }

  /**
   * A meeting point with a shell script. The script runs `shell`, which blocks there; `reached` gives the pid of the
   * script that arrived, and `open` lets it go on.
   */
  latch() {
    const folder = this.folder();
    const [arrived, go] = [path.join(folder, "arrived"), path.join(folder, "go")];
    execFileSync("mkfifo", [arrived, go]);
    return {
      shell: `{ echo ${processName("$$")} > ${arrived}; read _ < ${go}; }`,
      reached: async () => pidOf((await this.exec("cat", [arrived])).stdout),
      open: () => this.exec("sh", ["-c", `echo > ${go}`]),
    };
  }

  spawn(command: string, args: string[], { cwd = this.root, env = {}, input = "" }: ExecOptions = {}) {
    const child = spawn(command, args, { cwd, env: { ...this.env, ...env } });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    child.stdin.on("error", () => {}).end(input);
    this.#children.add(child);
    const done = new Promise<{ exit: number | null; stdout: string; stderr: string }>((resolve, reject) =>
      child.on("error", reject).on("close", (exit) => resolve({ exit, ...output })),
    ).finally(() => this.#children.delete(child));
    /** Waits until the output so far matches. */
    const printed = (pattern: RegExp) =>
      new Promise<RegExpExecArray>((resolve, reject) => {
        const look = () => {
          const match = pattern.exec(output.stdout);
          if (match) resolve(match);
        };
        child.stdout.on("data", look);
        look();
        done.then(() => reject(new Error(`${command} ended without ${pattern}:\n${output.stderr}`)), reject);
      });
    return { child, done, printed };
  }

  #children = new Set<ReturnType<typeof spawn>>();

  exec(command: string, args: string[], options?: ExecOptions) {
    return this.spawn(command, args, options).done;
  }

  /** `foreman … --json`: its exit status, and the fields of its envelope. */
  async foreman(args: string[], options?: ExecOptions) {
    const { exit, stdout, stderr } = await this.exec("foreman", [...args, "--json"], options);
    try {
      return { ...JSON.parse(stdout || stderr), exit };
    } catch {
      throw new Error(`foreman ${args.join(" ")} exited with ${exit} and no JSON:\n${stdout}${stderr}`);
    }
  }

  checklist(items: number) {
    return this.file("list.md", Array.from({ length: items }, (_, index) => `- [ ] Item ${index + 1}\n`).join(""));
  }

  runArgs({ repo = this.repo(), cards, agent, model, flags = [], requirements = cards.length }: RunSpec) {
    return [
      "run",
      this.checklist(requirements),
      "--project-dir",
      repo,
      "--plan",
      this.file("plan.json", JSON.stringify({ schema_version: 1, cards })),
      ...(agent === undefined ? [] : ["--agent-command", `sh ${this.file("agent.sh", agent)}`]),
      ...(model ? [] : ["--gates-only"]),
      ...flags,
    ];
  }

  /** Runs a fixed plan, and follows it unless the flags say `--detach`. */
  run(spec: RunSpec): Promise<{ exit: number; run: Run; error: { code: string; message: string } }> {
    return this.foreman(this.runArgs(spec), { ...spec, env: { ...spec.model?.env, ...spec.env } });
  }

  async start(spec: RunSpec) {
    const { run, error } = await this.run({ ...spec, flags: [...(spec.flags ?? []), "--detach"] });
    if (error) throw new Error(error.message);
    return run;
  }

  async wait(run: { id: string }): Promise<Run> {
    return (await this.foreman(["run", "wait", run.id])).run;
  }

  /** A connection to the daemon, which must be running. */
  async connect() {
    const found = await findDaemon(this.home);
    if (!found) throw new Error("No daemon is running.");
    return found;
  }

  /** Follows a run's events until it looks like this. */
  async until(run: { id: string }, holds: (run: Run) => unknown): Promise<Run> {
    const { client } = await this.connect();
    let { run: view, seq } = await client.call("run/read", { run: run.id });
    if (!holds(view)) {
      await new Promise<void>((resolve) => {
        client.on("event", ({ event }) => {
          if (!holds(view)) view = reduce(view, event);
          if (holds(view)) resolve();
        });
        void client.call("events/subscribe", { run: run.id, after_seq: seq }).catch(() => {});
      });
    }
    client.close();
    return view;
  }

  async events(run: { id: string }) {
    return (await this.foreman(["run", "logs", run.id])).events;
  }

  async crashDaemon() {
    const { client, daemon } = await this.connect();
    process.kill(daemon.pid, "SIGKILL");
    await client.closed;
  }

  async end() {
    for (const child of this.#children) child.kill("SIGTERM");
    const found = await findDaemon(this.home);
    if (found) await stopDaemon(found);
    if (!process.env.KEEP_SCRATCH) fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
