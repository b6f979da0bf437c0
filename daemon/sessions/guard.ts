// Sends an agent that a person drives back to work, until the active chunk's gate is proven.
import type { ActiveWork } from "../../shared/protocol/backlog.ts";
import type { Reason, ReasonCode } from "../../shared/protocol/run.ts";
import type { Stop } from "../../shared/protocol/sessions.ts";
import { HOOK_LIMIT_S, logHookError } from "../../shared/util/spool.ts";
import { clip } from "../../shared/util/text.ts";
import { workStatus } from "../backlog/active-work.ts";
import { withTimeLimit } from "../host/clock.ts";
import type { Parts } from "../ledger/parts.ts";
import { isStale, verifyTree } from "../proof/verify.ts";
import { activeChunkFor } from "./active-chunk.ts";
import { readPayload } from "./stop-payload.ts";

const RETURNS = 3;
const LIMIT_MS = (HOOK_LIMIT_S - 15) * 1000;
const REASON_CHARACTERS = 6000;

/** No work of the agent's would mend these. */
const NOT_THE_AGENTS: ReasonCode[] = ["bad_gate", "setup_failed", "sweep_failing", "fault"];

/** Why the agent must go on; null lets it stop. Whatever goes wrong here lets it stop. */
export async function guard(parts: Parts, stop: Stop, signal: AbortSignal): Promise<string | null> {
  const { host } = parts;
  try {
    const { active, stale } = await workStatus(host);
    if (!active?.guard_base || stale) return null;
    return await withTimeLimit(host.clock, LIMIT_MS, signal, (limited) => judge(parts, stop, active, limited));
  } catch (error) {
    logHookError(host.home, { source: stop.source, phase: "guard" }, error);
    return null;
  }
}

async function judge(
  { host, ledger }: Parts,
  { payload, env }: Stop,
  active: ActiveWork,
  signal: AbortSignal,
): Promise<string | null> {
  const { session_id, cwd, task_id } = readPayload(payload);
  // Each task has its own returns, so that tasks cannot use up those of the session's end.
  const own = task_id ? `${session_id}, task ${task_id}` : session_id;
  const found = cwd ? await activeChunkFor(host, active, cwd, env) : null;
  if (!found?.chunk.verify) return null;
  const { key, chunk } = found;
  const gate = found.chunk.verify;

  return host.mutex.hold(`guard ${session_id}`, signal, async () => {
    const since = new Date(active.created_at).toISOString();
    const ofSession = (await ledger.transact((tx) => tx.chunks.proofs(key))).filter(
      ({ source, source_id, at }) => source === "guard" && source_id.split(",")[0] === session_id && at >= since,
    );
    const returns = ofSession.filter(({ source_id, verification }) => source_id === own && !verification.passed).length;
    const last = ofSession.at(-1)?.verification;
    if (returns > RETURNS || (last?.passed && !(await isStale(last, env)))) return null;

    const claim = { caller: { cwd: active.project_path, env }, gate, base: active.guard_base ?? "HEAD" };
    const verification = await verifyTree(host, claim, signal);
    // On record before the agent hears of it, so that no crash can grant it another round.
    await ledger.transact((tx) =>
      tx.chunks.addProof({ ...key, source: "guard", source_id: own, at: tx.now, verification }),
    );
    const fault = verification.reasons.find(({ code }) => NOT_THE_AGENTS.includes(code));
    if (fault) throw new Error(`${fault.code}: ${fault.message}`);
    if (verification.passed || returns === RETURNS) return null;
    return sendBack(`${key.task_id}/${chunk.id} (${chunk.title})`, gate, verification.reasons, returns + 1);
  });
}

function sendBack(chunk: string, gate: string, reasons: readonly Reason[], round: number): string {
  const findings = reasons.map(({ code, message }) => `${code}: ${message}`).join("\n\n");
  return [
    `Foreman's guard: ${chunk} is not proven yet (${round} of ${RETURNS}). Its gate is: ${gate}`,
    clip(findings, REASON_CHARACTERS),
    "Go on until the gate fails without your change and passes with it. Do not weaken a test. If you cannot, say why.",
  ].join("\n\n");
}
