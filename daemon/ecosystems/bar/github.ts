// Reads the GitHub Actions workflows that run on pull requests.

import path from "node:path";
import * as z from "zod";
import type { Env } from "../../../shared/util/env.ts";
import { parseYaml } from "../../host/typed-text.ts";
import { fromAll } from "../all.ts";
import type { ProjectFiles } from "../common/files.ts";
import { readManifest } from "../common/files.ts";
import { resolvedIn } from "../common/folders.ts";
import type { CiJob, CiStep } from "./ci-job.ts";
import { portable } from "./ci-job.ts";
import type { Contexts } from "./expressions.ts";
import { mayHold, namesSecret, substituted } from "./expressions.ts";
import { rowsOf } from "./matrix.ts";
import { kindOfName } from "./names.ts";

const Text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const Texts = z.record(z.string(), Text.catch("")).catch({});
const Values = z.record(z.string(), z.unknown());
/** `$/` is another way to name the repository's own files. */
const Uses = z
  .string()
  .transform((name) => name.replace(/^\$\//, "./"))
  .catch("");
const Defaults = z.object({ run: Texts }).catch({ run: {} });
const Inputs = z.record(z.string(), z.object({ default: z.unknown().optional() }).nullable()).catch({});

const Step = z.object({
  id: z.string().catch(""),
  name: Text.catch(""),
  if: Text.catch("true"),
  run: Text.optional(),
  uses: Uses,
  with: Texts,
  env: Texts,
  shell: z.string().optional(),
  "working-directory": z.string().optional(),
  "continue-on-error": Text.catch("false"),
});
type Step = z.infer<typeof Step>;

const Job = z.object({
  name: Text.catch(""),
  if: Text.catch("true"),
  "runs-on": z.unknown().optional(),
  "continue-on-error": Text.catch("false"),
  environment: z.unknown().optional(),
  needs: z.preprocess((needs) => [needs].flat(), z.array(z.string())).catch([]),
  strategy: z.object({ matrix: Values }).catch({ matrix: {} }),
  defaults: Defaults,
  env: Texts,
  uses: Uses,
  with: Values.catch({}),
  steps: z.array(Step).catch([]),
});
type Job = z.infer<typeof Job>;

const Trigger = z
  .object({
    paths: z.array(z.string()).optional(),
    tags: z.unknown().optional(),
    branches: z.unknown().optional(),
    types: z.array(z.string()).optional().catch(undefined),
    inputs: Inputs,
  })
  .catch({ inputs: {} });

const Workflow = z.object({
  on: z.preprocess(
    (on) =>
      typeof on === "string" || Array.isArray(on) ? Object.fromEntries([on].flat().map((name) => [name, {}])) : on,
    z.record(z.string(), Trigger),
  ),
  defaults: Defaults,
  env: Texts,
  jobs: z.record(z.string(), Job),
});
type Workflow = z.infer<typeof Workflow>;

const CompositeAction = z.object({ inputs: Inputs, runs: z.object({ steps: z.array(Step) }) });

const DEEPEST = 4;
/** A matrix over targets or versions can have dozens of rows that differ in one flag. */
const VARIANTS = 6;
const OTHER_SYSTEM = /windows|macos|darwin/i;
const ACTIONS = new Map(fromAll(({ checks }) => Object.entries(checks?.actions ?? {})));

/** Where one step runs. */
interface Scope {
  files: ProjectFiles;
  contexts: Contexts;
  defaults: Env;
  depth: number;
}

/** Those for pull requests, or where there are none, those for a push to a branch. */
export async function githubJobs(files: ProjectFiles): Promise<CiJob[]> {
  const workflows: { file: string; workflow: Workflow }[] = [];
  for (const file of files.paths.filter((name) => /^\.github\/workflows\/[^/]+\.ya?ml$/.test(name))) {
    const workflow = await workflowAt(files, file);
    if (workflow) workflows.push({ file, workflow });
  }
  const jobs: CiJob[] = [];
  for (const { file, workflow } of workflows) {
    const trigger = triggerOf(file, workflow);
    // One that only mends the branch, or measures it, asks nothing of it.
    const name = path.parse(file).name;
    if (!trigger || /auto-?fix/.test(name) || kindOfName(name) === "serve") continue;
    const own = await jobsOf(workflow, {
      files,
      contexts: { matrix: {}, inputs: {}, env: {} },
      defaults: {},
      depth: 0,
    });
    for (const job of own) jobs.push({ ...job, file, paths: trigger.paths });
  }
  return jobs;
}

/** A workflow for every push runs on a pull request's branch as well. */
function triggerOf(file: string, { on }: Workflow): z.infer<typeof Trigger> | undefined {
  const { pull_request: onPullRequest, merge_group: onMerge, push: onPush } = on;
  if (onPullRequest && onPullRequest.types?.some((type) => /^(opened|synchronize)$/.test(type)) !== false)
    return onPullRequest;
  const isForBranches = onPush && onPush.tags === undefined && onPush.branches === undefined;
  const isNamedLikeCi = /(^|[/_-])(ci|main|build|tests?|lint|checks?)\.ya?ml$/i.test(file);
  const isForChecks = onPush && (isForBranches || (isNamedLikeCi && onPush.branches !== undefined));
  return onMerge ?? (isForChecks && kindOfName(path.parse(file).name) !== "publish" ? onPush : undefined);
}

function workflowAt(files: ProjectFiles, file: string): Promise<Workflow | undefined> {
  return readManifest(files, path.posix.normalize(file), (text) => Workflow.parse(parseYaml(text)));
}

async function jobsOf(workflow: Workflow, outer: Scope): Promise<Omit<CiJob, "file">[]> {
  const jobs: Omit<CiJob, "file">[] = [];
  const stepsByJob = new Map<string, CiStep[]>();
  for (const [name, job] of Object.entries(workflow.jobs)) {
    // What it downloads from the jobs that it needs has to be built again here.
    const downloads = job.steps.some((step) => /download/.test(`${step.uses} ${Object.keys(step.with)}`));
    const earlier = downloads ? job.needs.flatMap((needed) => stepsByJob.get(needed) ?? []) : [];
    if (/bench|perf\b/.test(name)) continue;
    const variants = new Map<number, Set<string>>();
    for (const matrix of rowsOf(job.strategy.matrix)) {
      const bare = { ...outer.contexts, matrix };
      const contexts = { ...bare, env: withValues({ ...workflow.env, ...job.env }, bare) };
      const system = substituted(JSON.stringify(job["runs-on"] ?? ""), contexts);
      if (!mayHold(job.if, contexts) || OTHER_SYSTEM.test(system)) continue;
      const scope = { ...outer, contexts, defaults: { ...workflow.defaults.run, ...job.defaults.run } };
      if (job.uses) {
        jobs.push(...(await calledJobs(job, scope)));
        continue;
      }
      const steps = [...earlier, ...(await stepsOfJob(job, scope, variants))];
      if (!stepsByJob.has(name)) stepsByJob.set(name, steps);
      jobs.push({ name: substituted(job.name, contexts) || name, env: contexts.env, steps });
    }
  }
  return jobs;
}

/** `variants` are the texts that each of its steps has had in the matrix's earlier rows. */
async function stepsOfJob(job: Job, scope: Scope, variants: Map<number, Set<string>>): Promise<CiStep[]> {
  const steps: CiStep[] = [];
  const isOptional = substituted(job["continue-on-error"], scope.contexts) === "true";
  const ofJob = job.environment !== undefined ? "publish" : isOptional ? "optional" : undefined;
  for (const [index, given] of job.steps.entries()) {
    // A step that may fail is often judged by a later one.
    const isJudged = given.id && job.steps.some((later) => later.if.includes(`steps.${given.id}.outcome`));
    const own = await stepsOf(isJudged ? { ...given, "continue-on-error": "false" } : given, scope);
    const seen = variants.get(index) ?? new Set();
    const variant = JSON.stringify(own.map(({ text, env }) => [text, env]));
    if (seen.size < VARIANTS) variants.set(index, seen.add(variant));
    for (const step of own)
      steps.push({ ...step, obstacle: step.obstacle ?? ofJob ?? (seen.has(variant) ? undefined : "variant") });
  }
  return steps;
}

async function calledJobs(job: Job, scope: Scope): Promise<Omit<CiJob, "file">[]> {
  const called = job.uses.startsWith("./") && scope.depth < DEEPEST && (await workflowAt(scope.files, job.uses));
  if (!called) return [{ env: {}, steps: [{ text: job.uses, name: "", folder: ".", env: {}, obstacle: "action" }] }];
  const inputs = inputsOf(called.on.workflow_call?.inputs ?? {}, job.with, scope.contexts);
  return jobsOf(called, { ...scope, contexts: { matrix: {}, inputs, env: {} }, depth: scope.depth + 1 });
}

function inputsOf(
  declared: z.infer<typeof Inputs>,
  given: Record<string, unknown>,
  contexts: Contexts,
): Record<string, unknown> {
  const defaults = Object.entries(declared).map(([name, input]) => [name, input?.default ?? ""]);
  const values = Object.entries(given).map(([name, value]) => [
    name,
    typeof value === "string" ? substituted(value, contexts) : value,
  ]);
  return Object.fromEntries([...defaults, ...values]);
}

function withValues(texts: Env, contexts: Contexts): Env {
  return Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, substituted(text, contexts)]));
}

async function stepsOf(step: Step, scope: Scope): Promise<CiStep[]> {
  const { files, defaults } = scope;
  const env = withValues(step.env, scope.contexts);
  const contexts = { ...scope.contexts, env: { ...scope.contexts.env, ...env } };
  if (!mayHold(step.if, contexts)) return [];
  const name = substituted(step.name, contexts);
  const optional = substituted(step["continue-on-error"], contexts) === "true" ? "optional" : undefined;

  if (step.run !== undefined) {
    const text = substituted(step.run, contexts);
    const folder = folderOf(substituted(step["working-directory"] ?? defaults["working-directory"] ?? ".", contexts));
    const isSecret = (variable: string): boolean =>
      namesSecret(contexts.env[variable] ?? "") && (variable in env || text.includes(variable));
    const secret = namesSecret(text) || Object.keys(contexts.env).some(isSecret) ? "secret" : undefined;
    const shell = /^(ba)?sh\b/.test(step.shell ?? defaults.shell ?? "bash") ? undefined : "shell";
    return [
      { text, name, folder: folder ?? ".", env, obstacle: secret ?? optional ?? shell ?? (folder ? undefined : "ci") },
    ];
  }

  const local = step.uses.startsWith("./") && scope.depth < DEEPEST && (await compositeAt(files, step.uses));
  if (local) {
    const inputs = inputsOf(local.inputs, step.with, contexts);
    const inner = { files, contexts: { ...contexts, inputs }, defaults: {}, depth: scope.depth + 1 };
    const steps = (await Promise.all(local.runs.steps.map((one) => stepsOf(one, inner)))).flat();
    return steps.map((one) => ({ ...one, obstacle: one.obstacle ?? optional }));
  }
  const action = step.uses.replace(/@.*/, "").toLowerCase();
  const inputs = withValues(step.with, contexts);
  const text = ACTIONS.get(action)?.(inputs);
  const folder = folderOf(inputs["working-directory"] ?? ".") ?? ".";
  if (text) return [{ text, name, folder, env: portable(env), obstacle: optional }];
  // Most actions only prepare the runner, and are not worth a mention.
  const kind = /checkout|setup|install|cache|artifact/.test(action) ? null : kindOfName(action.replace(/.*?\//, ""));
  return kind ? [{ text: action, name, folder, env: {}, obstacle: kind === "publish" ? kind : "action" }] : [];
}

/** Null for one that is not known here, or not in the repository. */
function folderOf(given: string): string | null {
  const folder = resolvedIn(".", given.replace(/^(\$\{\{\s*github\.workspace\s*\}\}|\$\{?GITHUB_WORKSPACE\}?)/, "."));
  return /\$|^\.\./.test(folder) || given.startsWith("/") ? null : folder;
}

async function compositeAt(files: ProjectFiles, folder: string): Promise<z.infer<typeof CompositeAction> | undefined> {
  const file = ["action.yml", "action.yaml"]
    .map((name) => resolvedIn(folder, name))
    .find((one) => files.paths.includes(one));
  return file ? readManifest(files, file, (text) => CompositeAction.parse(parseYaml(text))) : undefined;
}
