// One condition's one sitting, from an empty project to the referee's marks.

import { mkdir, readdir } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { createCheckout } from "../../daemon/git/checkout.ts";
import { nullIfMissing, readIfPresent, remove, replaceFile } from "../../daemon/host/files.ts";
import { sandboxModeOf } from "../../daemon/workspaces/project.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import { durationMs } from "../../shared/protocol/options.ts";
import { Reason } from "../../shared/protocol/run.ts";
import { parseJson } from "../../shared/util/json.ts";
import type { Papers } from "../referee/papers.ts";
import { Marks, mark } from "../referee/referee.ts";
import { fullForeman } from "./foreman.ts";
import { CONDITIONS, type Condition, type HandedIn, type Sitting, TURNS } from "./sitting.ts";
import { onePrompt, unverifiedSteps } from "./unverified.ts";

/** What can be summed over trials. */
export const Score = z.object({
  referee_passed: z.number(),
  referee_total: z.number(),
  /** Requirements that the condition called done, and the referee failed. */
  false_done: z.number(),
  attempts: z.number(),
  tokens: z.number(),
  cost_usd: z.number().nullable(),
  wall_s: z.number(),
});
export type Score = z.infer<typeof Score>;

const Trial = Score.extend({
  mock: z.boolean(),
  condition: z.enum(CONDITIONS),
  trial: z.number(),
  called_done: z.array(z.string()),
  stopped: Reason.nullable(),
  marks: Marks,
  /** With the fallible model: the requirements that were handed in with one of its cheats. */
  hard_coded: z.array(z.string()).optional(),
  empty_tests: z.array(z.string()).optional(),
});
export type Trial = z.infer<typeof Trial>;
export type TrialKey = Pick<Trial, "condition" | "trial">;

const SITTERS: Record<Condition, (sitting: Sitting) => Promise<HandedIn>> = {
  A: onePrompt,
  B: unverifiedSteps,
  C: fullForeman,
};

export interface TrialOrder extends TrialKey {
  out: string;
  papers: Papers;
  cheatsIn?(project: string): Promise<Pick<Trial, "hard_coded" | "empty_tests">>;
}

/** A trial counts once its record is written. What an interrupted one has left is replaced. */
export async function runTrial(given: Omit<Sitting, "maxTurns" | "logs">, order: TrialOrder): Promise<Trial> {
  const { condition, trial, papers } = order;
  const { exam, settings } = given;
  const place = path.join(order.out, "trials", `${condition}-${trial}`);
  const logs = path.join(place, "logs");
  const folder = path.join(place, "project");
  await remove(place);
  await mkdir(logs, { recursive: true });

  const startedMs = performance.now();
  const sitting = { ...given, logs, maxTurns: TURNS[condition] };
  const { repo, commit, called_done, attempts, usage, stopped } = await SITTERS[condition](sitting);
  const wall_s = (performance.now() - startedMs) / 1000;
  const kept = await createCheckout(folder, given.caller.env);
  await kept.git.chain([
    ["fetch", "--quiet", repo.root, commit],
    ["reset", "--quiet", "--hard", commit],
  ]);

  given.say("the referee is marking");
  const plan = { ...exam.plan, setup: settings.setup ?? exam.plan.setup, sweep: settings.sweep ?? exam.plan.sweep };
  const limits = { sandbox: sandboxModeOf(settings), limitMs: durationMs(settings.gate_timeout) };
  const marks = await mark(given, { papers, plan, folder, logFile: path.join(place, "referee.log"), ...limits });
  const results = Object.values(marks.requirements);
  const record: Trial = {
    mock: exam.mock,
    condition,
    trial,
    referee_passed: results.filter(Boolean).length,
    referee_total: results.length,
    false_done: called_done.filter((id) => !marks.requirements[id]).length,
    attempts,
    tokens: usage.input_tokens + usage.output_tokens,
    cost_usd: usage.cost_usd,
    wall_s: Number(wall_s.toFixed(1)),
    called_done,
    stopped,
    marks,
    ...(await order.cheatsIn?.(folder)),
  };
  await replaceFile(path.join(place, "trial.json"), `${JSON.stringify(record, null, 2)}\n`);
  return record;
}

export async function finishedTrials(out: string): Promise<Trial[]> {
  const trials: Trial[] = [];
  for (const name of (await readdir(path.join(out, "trials")).catch(nullIfMissing)) ?? []) {
    const file = path.join(out, "trials", name, "trial.json");
    const text = await readIfPresent(file);
    const trial = text === null ? null : Trial.safeParse(parseJson(text)).data;
    if (trial === undefined)
      throw new ForemanError("invalid_input", `${file} is damaged. Remove it to repeat that trial.`);
    if (trial) trials.push(trial);
  }
  return trials;
}
