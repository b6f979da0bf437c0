// One start of an app, in a workspace of its own, with the driver beside it in the sandbox.

import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { createRequire } from "node:module";
import path from "node:path";
import { createInterface } from "node:readline";
import type { Writable } from "node:stream";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import { plain, shellWord } from "../../shared/util/text.ts";
import type { Pipes } from "../host/children.ts";
import { inTempFolder, readEnds, realOrSame, sizeOf } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import type { Job } from "../host/work-log.ts";
import { describeDenials } from "../sandbox/denials.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import type { Project } from "../workspaces/project.ts";
import type { Workspace, Workspaces } from "../workspaces/workspaces.ts";
import { findBrowser } from "./browser.ts";
import type { DriverSetup, LookOrder, PageView, Start, Walk, WalkOrder } from "./driver/messages.ts";
import type { AppAt } from "./find.ts";
import { launchOf } from "./find.ts";

const DRIVER_FOLDER = path.join(PACKAGE_ROOT, "dist", "app");
const SILENCE_MS = 60_000;
const ANSWER_MS = 7 * 60_000;
/** It is ended long before, by whoever started it. */
const LIFE_MS = 86_400_000;
const SENDS_DATA = /\.(post|put|patch|delete)\(|\bfetch\(/;

export interface AppParts {
  host: Host;
  project: Project;
  workspaces: Workspaces;
}

/** Why an app did not start. */
export interface StartFailure {
  kind: Exclude<Start["kind"], "started">;
  /** With the end of its output. */
  message: string;
}

const FAILURES = { silent: "It does not answer.", taken: "Another process has its port." };

export class RunningApp {
  failure: StartFailure | null = null;
  /** How many of its programs answer. */
  listeners = 0;
  /** A walkthrough may have changed its data, so the next one needs a new start. */
  isUsed = false;
  readonly #stop = new AbortController();
  #ended: Promise<unknown> = Promise.resolve();
  #driver!: { input: Writable; lines: AsyncIterator<string>; outputFile: string; root: string };
  #denialsIn: (said: string) => string[] = () => [];
  #loggedBytes = 0;
  /** What it printed last, as the file goes with it. */
  #lastOutput = "";

  private constructor(private readonly parts: AppParts) {}

  /** It outlives `job`. Whoever gets it must call `end`, unless it has a `failure`. */
  static async start(parts: AppParts, at: AppAt, job: Job): Promise<RunningApp> {
    const running = new RunningApp(parts);
    const start = await running.#unlessAborted(job, async () => {
      const setup = await new Promise<DriverSetup>((resolve, reject) => {
        const own = { ...job, signal: running.#stop.signal };
        running.#ended = parts.workspaces
          .use({ head: at.commit, tree: at.commit }, own, (workspace) => running.#drive(at, workspace, own, resolve))
          .catch(reject);
      });
      return running.#ask<Start>(setup, setup.limitMs + ANSWER_MS);
    });
    if (start?.kind === "started") running.listeners = start.listeners;
    else await running.end();
    const output = await running.#logOutput(job);
    if (start?.kind === "started") return running;

    const kind = start?.kind ?? "ended";
    const how = start?.kind === "ended" ? start.how : start ? FAILURES[start.kind] : "It was ended.";
    const message = `${how}\n${output.slice(-3000)}`.trim() + describeDenials(running.#denialsIn(output));
    running.failure = { kind, message };
    job.log.write(how);
    return running;
  }

  async look(order: Omit<LookOrder, "kind">, job: Job): Promise<PageView> {
    return withoutSecrets(await this.#order<PageView>({ kind: "look", ...order }, job), job);
  }

  async walk(order: Omit<WalkOrder, "kind">, job: Job): Promise<Walk> {
    const { tests, fault } = await this.#order<Walk>({ kind: "walk", ...order }, job);
    this.isUsed ||= SENDS_DATA.test(order.content) || tests.some(({ hasWritten }) => hasWritten);
    const masked = tests.map((test) => ({
      ...test,
      message: job.log.redact(test.message),
      view: test.view && withoutSecrets(test.view, job),
    }));
    return { tests: masked, fault: fault && job.log.redact(fault) };
  }

  get hasEnded(): boolean {
    return this.#stop.signal.aborted;
  }

  /** Returns once all of its processes are gone. */
  async end(): Promise<void> {
    this.#stop.abort();
    await this.#ended;
  }

  async #drive(at: AppAt, workspace: Workspace, job: Job, onReady: (setup: DriverSetup) => void): Promise<void> {
    const { host, project } = this.parts;
    const { command, env } = await launchOf(project, at, workspace, job);
    const browser = await findBrowser(project.env);
    const { site } = workspace.sandbox;
    const sandbox = new Sandbox(host, { ...site, readable: [...site.readable, ...(await driverFolders(browser))] });
    const port = env.FOREMAN_PORT ?? "";
    await inTempFolder(workspace.slot.path, async (folder) => {
      const scratch = path.join(folder, "scratch");
      const outputFile = path.join(folder, "output");
      await mkdir(scratch);
      const url = at.app.url?.replace(/\$\{?(FOREMAN_)?PORT\b\}?/g, port) ?? null;
      const listeners = url ? 1 : (at.app.listeners ?? 1);
      const talk = ({ stdin, stdout }: Pipes): void => {
        const lines = createInterface({ input: stdout })[Symbol.asyncIterator]();
        this.#driver = { input: stdin, lines, outputFile, root: workspace.folder };
        onReady({ command, url, listeners, browser, scratch, silenceMs: SILENCE_MS, limitMs: project.limitMs });
      };
      job.log.heading(`the app at ${at.commit.slice(0, 7)}: ${at.app.start}`);
      const launch = {
        command: `exec ${shellWord(process.execPath)} ${shellWord(path.join(DRIVER_FOLDER, "driver.cjs"))}`,
        cwd: workspace.cwd,
        env: { ...env, PORT: port, CI: "1", BROWSER: "none", PYTHONUNBUFFERED: "1" },
        outputFile,
        limitMs: LIFE_MS,
        signal: job.signal,
        talk,
      };
      try {
        this.#denialsIn = (await sandbox.run(launch, { kind: "command", writable: [scratch] })).denialsIn;
      } finally {
        this.#stop.abort();
        this.#lastOutput = await this.#newOutput();
      }
    });
  }

  async #order<Answer>(order: LookOrder | WalkOrder, job: Job): Promise<Answer> {
    const answer = await this.#unlessAborted(job, () => this.#ask<Answer>(order, ANSWER_MS));
    if (!answer) await this.end();
    const output = await this.#logOutput(job);
    if (answer) return answer;
    throw new AppLost(`The app was ended while it was being used.\n${output.slice(-2000)}`.trim());
  }

  /** Null if the driver has ended, or was ended for taking too long. */
  async #ask<Answer>(message: object, limitMs: number): Promise<Answer | null> {
    const cancel = this.parts.host.clock.after(limitMs, () => this.#stop.abort());
    this.#driver.input.write(`${JSON.stringify(message)}\n`);
    const { value } = await this.#driver.lines.next().finally(cancel);
    return value?.endsWith("}") ? JSON.parse(value) : null;
  }

  async #unlessAborted<T>({ signal }: Job, work: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const stop = (): void => this.#stop.abort(signal.reason);
    signal.addEventListener("abort", stop);
    try {
      return await work();
    } finally {
      signal.removeEventListener("abort", stop);
      if (signal.aborted) await this.#ended.then(() => signal.throwIfAborted());
    }
  }

  async #newOutput(): Promise<string> {
    if (!this.#driver) return "";
    const { outputFile, root } = this.#driver;
    const from = this.#loggedBytes;
    this.#loggedBytes = await sizeOf(outputFile);
    return plain(await readEnds(outputFile, 8000, from)).replaceAll(`${root}/`, "");
  }

  async #logOutput({ log }: Job): Promise<string> {
    const output = log.redact(this.hasEnded ? this.#lastOutput : await this.#newOutput()).trim();
    log.write(output);
    return output;
  }
}

/** It took too much memory or time. */
export class AppLost extends Error {}

/** Foreman and the browser may be installed in a place that the sandbox hides. */
async function driverFolders(browser: string | null): Promise<string[]> {
  const require = createRequire(path.join(DRIVER_FOLDER, "driver.cjs"));
  const packages = ["playwright", "playwright-core", "axe-core"];
  const lookedIn = (require.resolve.paths("playwright") ?? []).flatMap((folder) =>
    packages.map((name) => path.join(folder, name)),
  );
  const real = await Promise.all(lookedIn.filter((folder) => existsSync(folder)).map(realOrSame));
  // Some package managers link each package to a folder in which its dependencies lie beside it.
  const beside = real.flatMap((folder) => packages.map((name) => path.join(path.dirname(folder), name)));
  const ofBrowser = browser ? [path.dirname(await realOrSame(browser))] : [];
  return [...new Set([DRIVER_FOLDER, ...lookedIn, ...beside, ...ofBrowser])].filter((folder) => existsSync(folder));
}

/** A picture cannot be masked, so a page that shows a secret gets none. */
function withoutSecrets({ pictures, ...texts }: PageView, { log }: Job): PageView {
  const masked: typeof texts = JSON.parse(JSON.stringify(texts), (_key, value) =>
    typeof value === "string" ? log.redact(value) : value,
  );
  return { ...masked, pictures: masked.outline === texts.outline ? pictures : {} };
}
