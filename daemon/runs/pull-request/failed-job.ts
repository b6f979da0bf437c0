// What a failed check has to say: the step that failed, and the part of its log that tells why.

import * as z from "zod";
import { parseJson } from "../../../shared/util/json.ts";
import { clip, plain } from "../../../shared/util/text.ts";
import { failedDownloadIn } from "../../ecosystems/installs.ts";
import { type GitHub, unlessRefused } from "./github.ts";
import type { Check } from "./snapshot.ts";

const EXCERPT_CHARACTERS = 12_000;
const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm;
const RUNNERS_FAULT =
  /lost communication with the server|runner has received a shutdown signal|No space left on device|Failed to download action|toomanyrequests/i;

const Job = z.object({ steps: z.array(z.object({ name: z.string(), conclusion: z.string().nullable() })) });

export interface FailedCheck extends Check {
  /** Its name, as GitHub shows it. */
  step: string | null;
  excerpt: string;
}

/** Only a job of GitHub Actions has steps and a log, and the log expires. */
export async function inspectFailure(github: GitHub, check: Check): Promise<FailedCheck> {
  if (!check.job) return { ...check, step: null, excerpt: clip(plain(check.summary), EXCERPT_CHARACTERS) };
  const job = await github.rest("GET", `actions/jobs/${check.job.id}`).catch(unlessRefused);
  const log = await github.log(`actions/jobs/${check.job.id}/logs`).catch(unlessRefused);
  const steps = Job.safeParse(parseJson(job ?? "")).data?.steps ?? [];
  const step = steps.find(({ conclusion }) => conclusion === "failure")?.name ?? null;
  return { ...check, step, excerpt: failingPartOf(log ?? check.summary) };
}

/** The runner opens each step with a group, and ends the one that fails with an error. What follows only tidies up. */
export function failingPartOf(log: string): string {
  const lines = plain(log.replace(TIMESTAMP, "")).split("\n");
  const exit = lines.findIndex((line) => line.startsWith("##[error]Process completed with exit code"));
  const error = exit >= 0 ? exit : lines.findLastIndex((line) => line.startsWith("##[error]"));
  const upToError = error >= 0 ? lines.slice(0, error + 1) : lines;
  const start = upToError.findLastIndex((line) => line.startsWith("##[group]Run "));
  return clip(upToError.slice(Math.max(start, 0)).join("\n").trim(), EXCERPT_CHARACTERS);
}

/** Whether the runner or the network failed, and not the code. */
export function failedOutsideTheCode({ state, excerpt }: FailedCheck): boolean {
  return state === "interrupted" || RUNNERS_FAULT.test(excerpt) || failedDownloadIn(excerpt) !== null;
}
