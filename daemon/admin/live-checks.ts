// `doctor --live`: one tiny call for each backend and model that a run would use.

import { mkdir } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import type { Check } from "../../shared/protocol/methods.ts";
import type { RunSettings } from "../../shared/protocol/options.ts";
import { ROLES, type Role } from "../../shared/protocol/options.ts";
import { grouped } from "../../shared/util/lists.ts";
import { oneLine } from "../../shared/util/text.ts";
import type { Question } from "../agents/backend.ts";
import { type BackendServices, type MeteredJob, RoleClient } from "../agents/role-client.ts";
import { nameOf } from "../agents/role-config.ts";
import type { Access } from "../config/access.ts";
import { withTimeLimit } from "../host/clock.ts";
import { inTempFolder, readIfPresent } from "../host/files.ts";
import { Interruption } from "../host/interruption.ts";
import { WorkLog } from "../host/work-log.ts";
import type { RoleBackend, RoleConfig } from "../ledger/records.ts";
import { UNBOOKED } from "../models/conversation.ts";
import { type Sandbox, sandboxAround } from "../sandbox/sandbox.ts";
import { redactor } from "../secrets/mask.ts";
import { grantsOf, sandboxModeOf } from "../workspaces/project.ts";

/** A local model may have to be loaded first. */
const LIMIT_MS = 180_000;
const FILE = "ready.txt";

export function liveChecks(
  backends: BackendServices,
  { config, access, settings }: Pick<Parts, "config" | "access" | "settings">,
  signal: AbortSignal,
): Promise<Check[]> {
  const chosen = ROLES.flatMap((role) => (config.players[role] ? { role, player: config.players[role] } : []));
  // The executor calls tools, which the other roles' answers do not show.
  const alike = grouped(chosen, ({ role, player }) => JSON.stringify([role === "executor", player]));
  return Promise.all(
    [...alike.values()].flatMap(([first, ...others]) =>
      first
        ? liveCheck(
            { backends, config, access, settings, signal },
            first,
            others.map(({ role }) => role),
          )
        : [],
    ),
  );
}

interface Parts {
  backends: BackendServices;
  config: RoleConfig;
  access: Access;
  settings: RunSettings;
  signal: AbortSignal;
}

async function liveCheck(
  { backends, config, access, settings, signal: outer }: Parts,
  { role, player }: { role: Role; player: RoleBackend },
  others: readonly Role[],
): Promise<Check> {
  const { clock, home } = backends.host;
  const redact = redactor(access.env, access.models);
  const models = new Set<string>();
  const startedMs = clock.awakeMs();
  const report = (status: Check["status"], outcome: string, remedy: string | null): Check => {
    const also = others.length > 0 ? ` Also the ${others.join(", ")}.` : "";
    return { name: role, status, detail: `${nameOf(player, config.provider)}: ${outcome}.${also}`, remedy };
  };
  if (player.backend === "command") return report("absent", "not run, as only a card can be given to it", null);

  const roles = new RoleClient(backends, config, access);
  const meter: MeteredJob["meter"] = { ...UNBOOKED, record: async ({ model }) => void models.add(model) };
  const seconds = (): string => `${((clock.awakeMs() - startedMs) / 1000).toFixed(1)} s`;
  return inTempFolder(home.scratch, (folder) =>
    withTimeLimit(clock, LIMIT_MS, outer, async (signal, expired) => {
      const job = { signal, meter, log: new WorkLog(path.join(folder, "log"), redact) };
      const sandbox = sandboxAround(backends.host, {
        mode: sandboxModeOf(settings),
        grants: grantsOf(settings),
        env: access.env,
        folder: path.join(folder, "work"),
        state: folder,
      });
      try {
        const fault = await (role === "executor" ? tryWork(roles, sandbox, job) : tryQuestion(roles, role, job));
        const outcome = `${[...models].join(", ") || "it"} answered in ${seconds()}`;
        return report(fault ? "problem" : "ok", outcome, fault && redact(fault));
      } catch (error) {
        if (expired()) return report("problem", `no answer in ${seconds()}`, "Try again, or choose a faster model.");
        if (error instanceof Interruption) return report("problem", `failed after ${seconds()}`, redact(error.message));
        throw error;
      }
    }),
  );
}

async function tryQuestion(roles: RoleClient, role: Role, job: MeteredJob): Promise<null> {
  const question: Question<unknown> = {
    instructions: `You are Foreman's ${role}. Reply with one JSON object and nothing else: {"ready": true}`,
    input: "This is a test of the connection.",
    schema: z.object({ ready: z.boolean() }),
  };
  return roles.ask(role, question, job).then(() => null);
}

async function tryWork(roles: RoleClient, sandbox: Sandbox, job: MeteredJob): Promise<string | null> {
  const { folder, state, env } = sandbox.site;
  const scratch = path.join(state, "scratch");
  await Promise.all([mkdir(folder), mkdir(scratch)]);
  const { handoff } = await roles.work(
    {
      instructions: "You are Foreman's executor. This is a test of the connection, so do only what is asked.",
      brief: `Write the word "ready" to the file ${FILE} in the current folder.`,
      folder,
      scratch,
      env: { ...env, FOREMAN_RUN_CHILD: "1" },
      sandbox,
      limitMs: LIMIT_MS,
      maxTurns: 4,
      webSearch: false,
      policed: true,
    },
    job,
  );
  if ((await readIfPresent(path.join(folder, FILE))) !== null) return null;
  return `It did not write the file that it was asked for. Choose a model that can call tools, with --executor-model. Its last words: ${oneLine(handoff.summary, 300) || "none"}`;
}
