import path from "node:path";
import { VERSION } from "../../shared/package.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { currentEnv } from "../../shared/util/env.ts";
import { examine } from "../admin/doctor.ts";
import { collectGarbage } from "../admin/gc.ts";
import { configFor, templates } from "../admin/run-form.ts";
import { tryProject } from "../admin/trial.ts";
import { readPicture } from "../app/pictures.ts";
import { runFolder } from "../host/run-folder.ts";
import { runView } from "../ledger/views.ts";
import { readChecklist } from "../planning/checklist/read.ts";
import { draftChecklist } from "../planning/draft.ts";
import { checkPlan, planAsYaml } from "../planning/file.ts";
import { previewPlan } from "../planning/preview.ts";
import { rulesOf } from "../planning/validate.ts";
import { verifyTree } from "../proof/verify.ts";
import { localChecker } from "../runs/commands/checker.ts";
import { estimateChecklist, estimateRun } from "../runs/estimate/estimate.ts";
import { accountOf } from "../runs/evidence/account.ts";
import { auditRun } from "../runs/evidence/audit.ts";
import { cardDiff, commitDiff, runDiff } from "../runs/evidence/diff.ts";
import { exportCommit } from "../runs/evidence/export.ts";
import { reportOf } from "../runs/evidence/report.ts";
import { factsOf } from "../runs/facts.ts";
import { noticeMerges } from "../runs/landing/merged.ts";
import { repoOfRun } from "../runs/landing/tip.ts";
import { planOf } from "../runs/plan-edits.ts";
import { runPr } from "../runs/pull-request/open.ts";
import type { Services } from "../runs/services.ts";
import { withActiveGate } from "../sessions/active-chunk.ts";
import { examineCapture } from "../sessions/hooks/examine.ts";
import { backlogHandlers } from "./backlog-handlers.ts";
import { openConsole } from "./console.ts";
import { dispatchHandlers } from "./dispatch-handlers.ts";
import { feedEvents, feedLog, feedRunning, logPage } from "./feeds.ts";
import { find, orderHandlers, snapshot } from "./order-handlers.ts";
import { asThePersonAllows, withOrdersForPersons } from "./persons-orders.ts";
import type { Handlers } from "./session.ts";
import { sessionHandlers } from "./session-handlers.ts";
import type { Supervisor } from "./supervisor.ts";

export function handlersFor(services: Supervisor, shutDown: () => void): Handlers {
  const { ledger } = services;
  return withOrdersForPersons(services.host, {
    "daemon/status": async () => ({
      pid: process.pid,
      version: VERSION,
      idle: (await ledger.transact((tx) => tx.runs.active())).length === 0,
    }),
    "daemon/stop": async () => {
      setImmediate(shutDown);
      return {};
    },
    "daemon/examine": async (params, { signal }) => ({
      checks: (
        await Promise.all([
          examine(services.backends, params, signal),
          examineCapture(services, params.caller.env, signal),
        ])
      ).flat(),
    }),
    "daemon/gc": async (params) => ({ gc: await collectGarbage(services, params) }),
    "daemon/config": ({ caller }) => configFor(services.host.home, caller),
    "ui/open": (params, session) => openConsole(services, params, session),
    "checklist/templates": templates,
    "checklist/read": async ({ checklist }) => ({ checklist: readChecklist(checklist.text) }),
    "checklist/draft": (params, { signal }) => draftChecklist(services.backends, params, signal),
    "card/diff": (params) => cardDiff(services, params),
    "plan/make": (params, { signal }) => previewPlan(services.backends, params, signal),
    "tree/verify": async (params, { signal }) => ({
      verification: await verifyTree(
        services.host,
        await asThePersonAllows(services, await withActiveGate(services.host, params)),
        signal,
      ),
    }),
    "project/try": async (params, { signal }) => ({ trial: await tryProject(services.host, params, signal) }),
    "run/pr": async (params, { signal }) => {
      const run = await find(services, params.run, params.caller);
      return runPr(services, run, params, signal).finally(() => services.followers.wake(run.id));
    },
    "checklist/estimate": async (params) => ({ estimate: await estimateChecklist(services, params) }),
    "run/estimate": async ({ run }) => ({ estimate: await estimateRun(services, await find(services, run)) }),
    ...orderHandlers(services),
    ...readingHandlers(services),
    ...feedHandlers(services),
    ...backlogHandlers(services),
    ...sessionHandlers(services),
    ...dispatchHandlers(services),
  });
}

function readingHandlers(
  services: Services,
): Pick<
  Handlers,
  | `run/${"list" | "read" | "plan" | "report" | "account" | "commit" | "export" | "audit" | "diff" | "picture"}`
  | "plan/check"
> {
  const { ledger } = services;
  return {
    "run/list": async ({ all }) => {
      await noticeMerges(ledger, all);
      return ledger.transact(async (tx) => {
        const runs: Run[] = [];
        for (const run of await tx.runs.list(all)) runs.push(await runView(tx, run));
        return { runs, seq: await tx.events.lastSeq() };
      });
    },
    "run/diff": async (params) => {
      const record = await find(services, params.run, params.caller);
      return { run: (await snapshot(services, record.id)).run, ...(await runDiff(services, record, params.of)) };
    },
    "run/picture": async ({ run, caller, file }) => {
      const { pictures } = runFolder(services.host.home, (await find(services, run, caller)).id);
      return { url: await readPicture(path.join(pictures, `${path.basename(file, ".png")}.png`)) };
    },
    "run/read": ({ run }) => snapshot(services, run),
    "run/report": async ({ run, caller }) => ({
      report: await reportOf(ledger, (await find(services, run, caller)).id),
    }),
    "run/account": async ({ run, caller }) => ({
      account: (await accountOf(ledger, (await find(services, run, caller)).id)).account,
    }),
    "run/commit": async ({ run, caller, commit }) => commitDiff(await find(services, run, caller), commit),
    "run/plan": async (params) => {
      const run = await find(services, params.run);
      if (!run.commands) throw new ForemanError("invalid_state", `${run.id} has no plan yet.`);
      const plan = planOf(run, await ledger.transact((tx) => tx.cards.list(run.id)));
      return { plan, yaml: planAsYaml(plan), checklist: run.checklist };
    },
    "plan/check": async ({ run, plan }) => {
      const { checklist, settings } = await find(services, run);
      return { faults: checkPlan(plan, rulesOf(checklist, settings)).faults };
    },
    "run/export": async ({ run, file, caller }) => {
      const record = await find(services, run, caller);
      await exportCommit(services.host, await repoOfRun(record, currentEnv()), record.head_commit, file);
      return { file, commit: record.head_commit };
    },
    "run/audit": async ({ run, caller }, { signal }) => {
      const record = await find(services, run, caller);
      const repo = await repoOfRun(record, caller.env);
      const facts = await ledger.transact((tx) => factsOf(tx, record.id));
      const withChecker = localChecker(services.host, caller, signal);
      return { audit: await auditRun(repo, facts, withChecker) };
    },
  };
}

function feedHandlers(
  services: Services,
): Pick<
  Handlers,
  `events/${"list" | "subscribe"}` | `log/${"read" | "subscribe"}` | "running/subscribe" | "subscription/cancel"
> {
  const { ledger, host } = services;
  const logFile = async (params: { run: string; card: string }): Promise<string> => {
    const { id } = await find(services, params.run);
    return runFolder(host.home, id).log((await ledger.transact((tx) => tx.cards.find(id, params.card))).id);
  };
  return {
    "events/list": ({ run, after_seq }) =>
      ledger.transact(async (tx) => ({ events: await tx.events.after(after_seq, (await tx.runs.find(run)).id) })),
    "events/subscribe": async ({ run, ...params }, session) =>
      feedEvents(ledger, session, { ...params, run: run && (await find(services, run)).id }),
    "log/read": async (params) => logPage(await logFile(params), params.offset),
    "log/subscribe": async (params, session) =>
      feedLog(session, params.subscription, await logFile(params), params.offset),
    "running/subscribe": async ({ run, ...params }, session) =>
      feedRunning(host.running, session, { ...params, run: run && (await find(services, run)).id }),
    "subscription/cancel": async ({ subscription }, session) => {
      session.unsubscribe(subscription);
      return {};
    },
  };
}
