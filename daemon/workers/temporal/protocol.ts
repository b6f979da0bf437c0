// All that passes through Temporal. A work request goes out as one activity. While it runs, its worker sends messages
// to the run's inbox, as activities of their own. No secret and no environment is in either.
// Temporal stores them across an upgrade, so the names of activities, and of what an executor sends back, cannot change.

import { gunzipSync, gzipSync } from "node:zlib";
import * as z from "zod";
import { Sight, Walkthrough } from "../../../shared/protocol/app.ts";
import { Bar } from "../../../shared/protocol/bar.ts";
import { Handoff } from "../../../shared/protocol/handoff.ts";
import { RunOptions } from "../../../shared/protocol/options.ts";
import { Depth, Examination, Reason, ReasonCode, TestChanges } from "../../../shared/protocol/run.ts";
import { explained } from "../../host/disk.ts";
import { Halt, Interruption, Wait, WorkerLost } from "../../host/interruption.ts";
import { Consumption } from "../../models/usage.ts";

export const WORK_ACTIVITY = "foreman-piece";
export const MESSAGE_ACTIVITY = "foreman-letter";

const Commit = z.string().regex(/^[0-9a-f]{40,64}$/);
/** It becomes part of a ref and of a path. */
const Name = z.string().regex(/^\w[\w-]*$/);
const Texts = z.array(z.string()).readonly();
const Names = z.array(z.string());
const Finding = Reason.extend({
  about: z.object({ tests: Names, waiver: z.string() }).optional(),
  failing: Names.optional(),
});

const Claim = z.object({
  base: Commit,
  commit: Commit,
  gate: z.string(),
  kind: z.enum(["change", "keep", "rework"]),
  may_amend: Texts,
  amendable: Texts.optional(),
  earlierGates: Texts,
  waivers: Texts,
  walkthrough: z.string().optional(),
});

const HeldGate = z.object({
  card: Name,
  gate: z.string(),
  since: Commit,
  witnesses: Texts,
  namesakes: Texts,
  isInBase: z.boolean(),
  isUnlikelyToBreak: z.boolean().optional(),
});
const ExaminerFile = z.object({ path: z.string(), content: z.string(), command: z.string() });
const TreeFailure = z.object({
  card: z.string().nullable(),
  finding: Finding,
  excuse: z.enum(["accepted", "base"]).optional(),
});
const HeldResult = z.object({ failures: z.array(TreeFailure), witnesses: z.record(z.string(), Names) });

/** An `Interruption`, or any other error, on its way to the other side. */
const Failure = z.object({
  kind: z.enum(["halt", "wait", "lost"]),
  code: ReasonCode,
  message: z.string(),
  until: z.string().nullable(),
});
export type Failure = z.infer<typeof Failure>;

/** The orders of `Worker`'s methods. */
export const Work = z.discriminatedUnion("kind", [
  z.object({
    kind: z.enum(["setUp", "baseline"]),
    order: z.object({ commit: Commit, goesWithoutFiles: z.boolean().optional() }),
  }),
  z.object({ kind: z.literal("vet"), order: z.object({ base: Commit, gate: z.string() }) }),
  z.object({
    kind: z.literal("execute"),
    order: z.object({
      attempt: z.object({ run_id: Name, card_id: Name, number: z.int() }),
      base: Commit,
      carry: z.object({ commit: Commit, conflicts: Names }).nullable(),
      model: z.string().optional(),
      brief: z.string(),
      images: z.array(z.object({ name: z.string(), url: z.string() })).optional(),
      files: z.array(z.string()).optional(),
      claim: Claim.pick({ gate: true, kind: true, may_amend: true, amendable: true, waivers: true }).optional(),
      terms: z.object({ limitMs: z.number(), maxTurns: z.number(), webSearch: z.boolean(), policed: z.boolean() }),
    }),
    /** What the user said of the executor. The worker chooses its backend, with its own programs and keys. */
    options: RunOptions,
  }),
  z.object({
    kind: z.literal("prove"),
    order: Claim.extend({
      mayAppeal: z.boolean(),
      fromNothing: z.boolean().optional(),
      willBeWalked: z.boolean().optional(),
    }),
  }),
  z.object({ kind: z.literal("outlineApp"), order: z.object({ base: Commit, commit: Commit }) }),
  z.object({ kind: z.literal("walk"), order: Claim.extend({ walkthrough: z.string(), keep: z.boolean() }) }),
  z.object({
    kind: z.literal("examine"),
    order: Claim.extend({ ...ExaminerFile.shape, keep: z.boolean(), failedBefore: Texts.optional() }),
  }),
  z.object({ kind: z.literal("askHook"), order: z.object({ commit: Commit, message: z.string(), hooks: Texts }) }),
  z.object({ kind: z.literal("relock"), order: z.object({ commit: Commit, locks: Texts }) }),
  z.object({
    kind: z.literal("sweep"),
    order: z.object({
      base: Commit,
      commit: Commit,
      earlierGates: Texts,
      completes: Texts,
      fromNothing: z.boolean().optional(),
      isLast: z.boolean().optional(),
      knownFailures: Texts.optional(),
      members: z
        .array(
          z.object({ claim: Claim, passed: Texts, witnesses: Texts.optional(), isBuiltOn: z.boolean().optional() }),
        )
        .readonly(),
      held: z.array(HeldGate).readonly().optional(),
      accepted: Texts.optional(),
    }),
  }),
  z.object({
    kind: z.literal("checkTree"),
    order: z.object({
      base: Commit,
      commit: Commit,
      namedAt: Commit,
      gates: z.array(HeldGate).readonly(),
      amendable: Texts.optional(),
      accepted: Texts.optional(),
      examinations: z.array(z.object({ card: Name, examination: ExaminerFile.extend({ tests: Texts }) })).readonly(),
      walkthroughs: z
        .array(z.object({ card: Name, content: z.string() }))
        .readonly()
        .optional(),
      holdout: z.object({ requirements: Texts.nullable(), dropped: Texts.optional() }),
      traces: z.boolean(),
    }),
  }),
]);
export type Work = z.infer<typeof Work>;

/** And their results. */
export const RESULTS = {
  setUp: z.null(),
  baseline: Names,
  vet: Reason.nullable(),
  execute: z.object({
    submission: z.object({
      base_commit: Commit,
      commit: Commit,
      handoff: Handoff,
      left_out: Names.optional(),
      ending: z.enum(["finished", "crashed", "timed_out", "interrupted"]),
    }),
    cause: Failure.optional(),
  }),
  prove: z.object({
    claim: Claim.pick({ kind: true, gate: true }).optional(),
    is_doubted: z.boolean().optional(),
    findings: z.array(Finding),
    grade: z.enum(["proven", "checked", "judged"]),
    note: z.string(),
    witnesses: Names,
    passed: Names,
    amended_tests: Names,
    by_exit_code: z.boolean().optional(),
    excused_steps: Names.optional(),
    silenced: Names.optional(),
    depth: Depth.optional(),
    first_page: Sight.optional(),
    walkthrough: Walkthrough.optional(),
  }),
  outlineApp: z.string().nullable(),
  walk: Walkthrough.extend({ advice: z.string().optional(), isIdle: z.boolean().optional() }),
  examine: Examination.extend({ fault: z.string().optional() }),
  askHook: z.object({ message: z.string(), refusal: z.string().nullable() }),
  relock: z.record(z.string(), z.string()),
  sweep: z.object({
    findings: z.array(Finding),
    flaky_tests: Names,
    culprits: z.array(z.object({ member: z.int().nonnegative(), finding: Finding })).optional(),
    suspects: z.array(z.int().nonnegative()).optional(),
    tests: z.array(TestChanges.extend({ amended: Names })).optional(),
    held: HeldResult.optional(),
    unheld: Names.optional(),
  }),
  checkTree: HeldResult.extend({
    failures: z.array(TreeFailure.extend({ requirement: z.string().nullish(), examination: Examination.optional() })),
    failingBefore: Names,
    unheld: Names.default([]),
    cause: z.object({ commit: Commit, finding: Finding }).nullable(),
  }),
};

/** Whom a request's log and spending belong to. */
const Owner = z.object({ card_id: Name.nullable(), number: z.int().nullable() });

export const WorkRequest = z.object({
  version: z.string(),
  id: z.string(),
  run_id: Name,
  owner: Owner,
  /** The id of the run's connection: new after a resume or a restart. A worker's baselines last no longer. */
  stint: Name,
  exchange: z.string(),
  project: z.object({
    setup: z.string().nullable(),
    sweep: z.string().nullable(),
    checks: Texts,
    bar: Bar.nullish(),
    app: RunOptions.shape.app,
    copy: Texts,
    extraSetup: z.string().nullish(),
    extraSweep: z.string().nullish(),
    package: z.string().optional(),
    teardown: z.string().optional(),
    exclusiveTests: z.boolean().optional(),
    sandbox: z.enum(["auto", "required", "off"]),
    grants: z.object({ env: Texts, writable: Texts, network: Texts }),
    testPaths: Texts,
    limitMs: z.number(),
    depthRuns: z.number().optional(),
    depthLimitMs: z.number().optional(),
    format: z.string().optional(),
  }),
  /** A commit of the held-out tests. */
  holdout: Commit.nullable(),
  work: Work,
});
export type WorkRequest = z.infer<typeof WorkRequest>;

export function commitsIn({ order }: Work): string[] {
  const { base, commit, namedAt }: Partial<Record<"base" | "commit" | "namedAt", string>> = order;
  const carry = "carry" in order && order.carry?.commit;
  const claims = "members" in order ? order.members.flatMap(({ claim }) => [claim.base, claim.commit]) : [];
  return [base, commit, carry, namedAt, ...claims].filter((id) => typeof id === "string");
}

const Note = z.discriminatedUnion("type", [
  z.object({ type: z.literal("placed"), worker: z.string() }),
  z.object({ type: z.literal("log"), text: z.string() }),
  z.object({ type: z.literal("notice"), message: z.string() }),
  z.object({ type: z.literal("waiting"), model: z.string(), waitMs: z.number() }),
  z.object({ type: z.literal("used"), consumption: Consumption }),
  /** The admitted model call was served with so many tokens, or failed. */
  z.object({ type: z.literal("ticket"), tokens: z.number().nullable() }),
]);
export type Note = z.infer<typeof Note>;

/** JSON writes no limit as null. */
const Limit = z
  .number()
  .nullable()
  .transform((limit) => limit ?? Number.POSITIVE_INFINITY);

const Question = z.discriminatedUnion("type", [
  z.object({ type: z.literal("allow") }),
  z.object({
    type: z.literal("admit"),
    account: z.string(),
    model: z.string(),
    tokens: z.number(),
    limits: z.object({ concurrency: Limit, requestsPerMinute: Limit, tokensPerMinute: Limit }),
  }),
  z.object({ type: z.literal("refused"), account: z.string(), delayMs: z.number().nullable() }),
]);
export type Question = z.infer<typeof Question>;

/** One may arrive twice. A request's are numbered, and each is sent only after the last was answered. */
export const WorkerMessage = z.object({
  /** The work request's id. */
  piece: z.string(),
  owner: Owner,
  seq: z.int(),
  notes: z.array(Note),
  question: Question.optional(),
});
export type WorkerMessage = z.infer<typeof WorkerMessage>;

export const Answer = z.object({
  failure: Failure.optional(),
  /** To `admit`: false means that it should ask again. It keeps its place in the line. */
  isAdmitted: z.boolean().optional(),
  /** To `refused`. */
  pauseMs: z.number().optional(),
});
export type Answer = z.infer<typeof Answer>;

/** A request's result, with the messages that are not known to have arrived. */
export const WorkResult = z.object({
  value: z.unknown().optional(),
  failure: Failure.optional(),
  letters: z.array(WorkerMessage),
});
export type WorkResult = z.infer<typeof WorkResult>;

export function inboxQueue(runId: string): string {
  return `foreman-${runId}`;
}

export function failureOf(error: unknown): Failure {
  const kind = error instanceof WorkerLost ? "lost" : error instanceof Wait ? "wait" : "halt";
  const until = (error instanceof Wait && error.until?.toISOString()) || null;
  return { kind, until, code: error instanceof Interruption ? error.code : "fault", message: explained(error) };
}

export function errorOf({ kind, code, message, until }: Failure): Error {
  if (kind === "lost") return new WorkerLost(message);
  return kind === "wait" ? new Wait(code, message, until ? new Date(until) : null) : new Halt(code, message);
}

/** Temporal refuses a payload of 2 MB, which the names of a large suite's tests can fill. */
const PLAIN_CHARACTERS = 400_000;

/** As it is, so that Temporal's own tools can show it, unless it is long. */
export function packed(value: object): object {
  const text = JSON.stringify(value);
  return text.length > PLAIN_CHARACTERS ? { gzip: gzipSync(text).toString("base64") } : value;
}

export function unpacked(payload: unknown): unknown {
  const gzip = z.object({ gzip: z.string() }).safeParse(payload).data?.gzip;
  return gzip ? JSON.parse(gunzipSync(Buffer.from(gzip, "base64")).toString()) : payload;
}
