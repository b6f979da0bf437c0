// What an adapter tells about an agent that runs as a program.

import type { Env } from "../../../shared/util/env.ts";
import type { Access } from "../../config/access.ts";
import type { Pipes } from "../../host/children.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { AgentNeeds } from "../../sandbox/site.ts";
import type { Question } from "../backend.ts";
import type { Report } from "./report.ts";

/** What a program is started for. */
export interface AgentInput {
  prompt: string;
  model: string | null;
  folder: string;
  /** The checkout around `folder`, where that is a package. An executor must be able to write there. */
  root?: string;
  /** Outside `folder`. An executor must be able to write here. */
  scratch: string;
  env: Env;
  /** An executor's. A role that answers a question is held by its program's own settings instead. */
  sandbox?: Sandbox;
  /** The run's `--web-search`. */
  webSearch?: boolean;
  /** For a question: `folder` holds the repository, and is not empty. */
  isCheckout?: boolean;
}

/** One start of a program. */
export interface Invocation {
  args: string[];
  /** Variables for this start alone. */
  env?: Env;
  /** It prints nothing until it ends, so its silence is no sign of a stall. */
  isQuiet?: boolean;
  /** Gives the program its prompt, and passes on what it does. */
  talk(pipes: Pipes, report: Report): void | Promise<void>;
  /** Once the program is gone, adds what only its files tell. */
  afterwards?(report: Report): Promise<void>;
}

export interface Agent {
  label: string;
  /** Null where the user gives the command. */
  program: string | null;
  /** What to do when the program is missing, and when it is logged out, as sentences. */
  remedies: { install: string; login: string };
  /** Variables that it is always started with, beside or in place of the given ones. */
  env?(given: Env): Env;
  /** Whether it can reach a model as it is. Absent, or null, where it cannot be asked. */
  isLoggedIn?(program: string, env: Env): Promise<boolean | null>;
  /** The variables that would let it use the caller's provider keys, beyond those that it has anyway. */
  keysFrom(access: Access): Promise<Env>;
  /** `command` is the user's, for an agent that has no program of its own. */
  needs(env: Env, command: string): Promise<AgentNeeds>;
  work(input: AgentInput): Promise<Invocation>;
  /** It can write nothing, and read nothing of the user's but its folder. The reply ends up as the report's last words. */
  ask?(input: AgentInput, question: Question<unknown>): Promise<Invocation>;
}

/** An agent that people also drive by hand. It can be dispatched, and its sessions are captured and summarised. */
export interface ToolAgent extends Agent {
  program: string;
  /** The folder of its settings and transcripts. */
  home(env: Env): string;
  /** For a dispatch, which may do what `work` may. The prompt comes on standard input, and the events go to a file. */
  dispatchArgs(env: Env, sandbox: Sandbox): Promise<string[]>;
  /**
   * With a small model, leaving no session, and starting no hook or MCP server. The summary ends up as the report's
   * last words.
   */
  summarize(input: Omit<AgentInput, "model">): Promise<Invocation & { model: string }>;
}

export function modelFlag(model: string | null): string[] {
  return model ? ["--model", model] : [];
}

/** Where an executor must be able to write, beside its working folder. */
export function otherFoldersOf({ folder, root = folder, scratch }: AgentInput): string[] {
  return root === folder ? [scratch] : [scratch, root];
}
