import type * as z from "zod";
import type { Handoff } from "../../shared/protocol/handoff.ts";
import type { Role } from "../../shared/protocol/options.ts";
import type { Env } from "../../shared/util/env.ts";
import type { Job } from "../host/work-log.ts";
import type { Ending } from "../ledger/records.ts";
import type { Image, Meter } from "../models/conversation.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";

/** Gives a folder that holds one commit and nothing else. It is made when it is first asked for. */
export type Checkout = () => Promise<string>;

/** One role's use of a backend. */
export interface Call extends Job {
  role: Role;
  /** Null leaves the choice to the backend. */
  model: string | null;
  meter: Meter;
  /** What the role may read while it answers a question. */
  checkout?: Checkout;
  /** What a person has said to the card since its brief was written, or since this was last called. */
  newNotes?(): Promise<string[]>;
}

/** A card to be done in a folder. */
export interface Assignment {
  /** The same for every card. The backend adds how to hand over. */
  instructions: string;
  brief: string;
  /** Files of the project that spare the executor a search. It can read them itself, so they are the first to give way. */
  reference?: string;
  folder: string;
  /** The checkout that `folder` is a package of, or `folder` itself. All of it may be read and changed. */
  root?: string;
  /** An empty folder outside the checkout, for this assignment alone. */
  scratch: string;
  /** The caller's environment with the attempt's variables. The sandbox withholds its secrets. */
  env: Env;
  limitMs: number;
  maxTurns: number;
  /** Whether the native executor gets `web_search`. */
  webSearch: boolean;
  /** Whether the command policy applies to its `run_command`. */
  policed: boolean;
  /** For its program, or its commands. */
  sandbox: Sandbox;
  /** Runs the card's quick proof on the folder as it is. */
  check?(signal: AbortSignal): Promise<CheckResult>;
  /** Starts the app from the folder as it is, and opens one of its paths. */
  look?(path: string, signal: AbortSignal): Promise<PageReport>;
  /** Those that came with the last refusal. */
  images?: readonly Image[];
}

export interface PageReport {
  text: string;
  images: Image[];
}

export interface CheckResult {
  passed: boolean;
  text: string;
}

/** How the executor stopped. None of it decides the card's state. */
export interface ExecutorResult {
  ending: Exclude<Ending, "interrupted">;
  handoff: Handoff;
}

export interface Question<T> {
  /** The same for every question of a role. They describe the reply's shape. */
  instructions: string;
  input: string;
  /** They follow the input, for a model that takes images. */
  images?: readonly Image[];
  /** Free of transforms, so that it can be given to an agent as JSON Schema. */
  schema: z.ZodType<T>;
  /** Faults that the schema cannot see. A reply that has any is asked for again. */
  check?(reply: T): string[] | Promise<string[]>;
  /** Whether a reply lets work through. Such a reply counts only if nothing follows it. */
  approves?(reply: T): boolean;
  /** Throw `TooLong` at once for a reply that was cut off, as the caller can ask for less. */
  divisible?: boolean;
}

/**
 * What does a role's work. Both methods throw a `Wait` or a `Halt` for what is not the card's fault, and the signal's
 * reason once it aborts.
 */
export interface Backend {
  work(assignment: Assignment, call: Call): Promise<ExecutorResult>;
  /** A prompt and a schema in, validated JSON out. Absent where the backend can only work. */
  ask?<T>(question: Question<T>, call: Call): Promise<T>;
}
