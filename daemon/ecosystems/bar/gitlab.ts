// Reads the jobs of .gitlab-ci.yml that run on a merge request. Files that it includes are not read.

import { parse as parseWithMerges } from "yaml";
import * as z from "zod";
import { isSecretName } from "../../secrets/variables.ts";
import type { ProjectFiles } from "../common/files.ts";
import { readManifest } from "../common/files.ts";
import { captures } from "../common/patterns.ts";
import type { Table } from "../common/tables.ts";
import type { CiJob, Obstacle } from "./ci-job.ts";
import { kindOfName } from "./names.ts";

const FILE = ".gitlab-ci.yml";

const Lines = z.preprocess((lines) => [lines ?? []].flat(3), z.array(z.string())).catch([]);
const Variables = z.record(z.string(), z.union([z.string(), z.number()]).transform(String).catch("$")).catch({});

const Job = z.object({
  script: Lines,
  before_script: Lines,
  variables: Variables,
  stage: z.string().catch(""),
  when: z.string().catch(""),
  allow_failure: z.boolean().catch(false),
  environment: z.unknown().optional(),
  secrets: z.unknown().optional(),
  only: z.preprocess((only) => (only as { refs?: unknown })?.refs ?? only, z.array(z.string())).catch([]),
  rules: z.array(z.object({ if: z.string().catch(""), when: z.string().catch("") })).catch([]),
});
type Job = z.infer<typeof Job>;

export async function gitlabJobs(files: ProjectFiles): Promise<CiJob[]> {
  const parse = (text: string): Record<string, Table> =>
    Object(parseWithMerges(text, { merge: true, logLevel: "error" }));
  const all = (await readManifest(files, FILE, parse)) ?? {};
  const withParents = (job: Table | undefined, depth = 0): Table => {
    const parents = depth < 10 ? [job?.extends ?? []].flat() : [];
    return Object.assign({}, ...parents.map((name) => withParents(all[String(name)], depth + 1)), job);
  };
  const jobs: CiJob[] = [];
  for (const [name, given] of Object.entries(all)) {
    const job = Job.parse({ before_script: all.before_script, ...all.default, ...withParents(given) });
    if (name.startsWith(".") || job.script.length === 0 || !runsOnMergeRequests(job)) continue;
    const env = { ...Variables.parse(all.variables), ...job.variables };
    const text = [...job.before_script, ...job.script].join("\n");
    jobs.push({ file: FILE, env, steps: [{ text, name, folder: ".", env: {}, obstacle: obstacleIn(job) }] });
  }
  return jobs;
}

function runsOnMergeRequests({ when, only, rules }: Job): boolean {
  const runs = (value: string): boolean => !/^(manual|never|on_failure)$/.test(value);
  const isAllowed = (rule: Job["rules"][number]): boolean =>
    runs(rule.when) && (!rule.if || /merge_request|^\$CI_COMMIT_BRANCH( &&|$| !=)|"push"/i.test(rule.if));
  const isListed = only.length === 0 || only.some((ref) => /^(merge_requests|branches|pushes)$/.test(ref));
  return runs(when) && isListed && (rules.length === 0 || rules.some(isAllowed));
}

function obstacleIn({ environment, secrets, stage, allow_failure, script }: Job): Obstacle | undefined {
  if (environment !== undefined || kindOfName(stage) === "publish") return "publish";
  // GitLab's secrets are variables like any other.
  if (secrets !== undefined || captures(script.join("\n"), /\$\{?(\w+)/g).some(isSecretName)) return "secret";
  return allow_failure ? "optional" : undefined;
}
