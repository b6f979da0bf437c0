import { currentEnv } from "../../shared/env.ts";
import { ForemanError } from "../../shared/errors.ts";
import { VERSION } from "../../shared/package.ts";
import type { Run } from "../../shared/run.ts";
import { Repo } from "../host/git/repo.ts";
import type { RunRecord } from "../ledger/records.ts";
import { runView } from "../ledger/views.ts";
import { auditRun } from "../runs/audit.ts";
import { accept, answer, retry } from "../runs/card-controls.ts";
import { cardDiff } from "../runs/card-diff.ts";
import { readChecklist } from "../runs/checklist/read.ts";
import { configFor, templates } from "../runs/config.ts";
import type { Engine } from "../runs/context.ts";
import { approve, archive, resume, stop } from "../runs/controls.ts";
import { examine } from "../runs/doctor.ts";
import { collectGarbage } from "../runs/gc.ts";
import { refuseWithoutGit } from "../runs/landing.ts";
import { planOf } from "../runs/plan/adopt.ts";
import { planAsYaml } from "../runs/plan/file.ts";
import { previewPlan } from "../runs/plan/preview.ts";
import { openPullRequest } from "../runs/pull-request.ts";
import { reportOf } from "../runs/report.ts";
import { runFolder } from "../runs/run-folder.ts";
import { startRun } from "../runs/start.ts";
import { verifyTree } from "../runs/verify.ts";
import { examineCapture } from "../sessions/hooks/examine.ts";
import { backlogHandlers } from "./backlog-handlers.ts";
import { openConsole } from "./console.ts";
import { dispatchHandlers } from "./dispatch-handlers.ts";
import { feedEvents, feedLog, logPage } from "./feeds.ts";
import type { Handlers } from "./session.ts";
import { sessionHandlers } from "./session-handlers.ts";
import type { Supervisor } from "./supervisor.ts";

export function handlersFor(engine: Supervisor, shutDown: () => void): Handlers {
  const { ledger } = engine;
  return {
    "daemon/status": async () => ({
      pid: process.pid,
      version: VERSION,
      idle: (await ledger.transact((tx) => tx.runs.active())).length === 0,
    }),
    "daemon/stop": async () => {
      setImmediate(shutDown);
      return {};
    },
    "daemon/examine": async ({ caller }, { signal }) => ({
      checks: (
        await Promise.all([examine(engine.host.home, caller), examineCapture(engine, caller.env, signal)])
      ).flat(),
    }),
    "daemon/gc": async (params) => ({ gc: await collectGarbage(engine, params) }),
    "daemon/config": ({ caller }) => configFor(engine.host.home, caller),
    "ui/open": (params, session) => openConsole(engine, params, session),
    "checklist/templates": templates,
    "checklist/read": async ({ checklist }) => ({ checklist: readChecklist(checklist.text) }),
    "card/diff": (params) => cardDiff(engine, params),
    "plan/make": (params, { signal }) => previewPlan(engine, params, signal),
    "tree/verify": async (params, { signal }) => ({ verification: await verifyTree(engine.host, params, signal) }),
    "run/pr": async (params, { signal }) => openPullRequest(engine, await find(engine, params.run), params, signal),
    ...orderHandlers(engine),
    ...readingHandlers(engine),
    ...feedHandlers(engine),
    ...backlogHandlers(engine),
    ...sessionHandlers(engine),
    ...dispatchHandlers(engine),
  };
}

function find({ ledger }: Engine, reference: string): Promise<RunRecord> {
  return ledger.transact((tx) => tx.runs.find(reference));
}

function snapshot({ ledger }: Engine, reference: string): Promise<{ run: Run; seq: number }> {
  return ledger.transact(async (tx) => {
    const run = await runView(tx, await tx.runs.find(reference));
    return { run, seq: await tx.events.lastSeq(run.id) };
  });
}

type Verb = "start" | "stop" | "cancel" | "resume" | "approve" | "retry" | "answer" | "accept" | "archive";

/** Each gives an order to a run, and answers with the run as it then is. */
function orderHandlers(engine: Engine): Pick<Handlers, `run/${Verb}`> {
  const view = async (id: string): Promise<{ run: Run }> => ({ run: (await snapshot(engine, id)).run });
  const order =
    <P extends { run: string }>(give: (engine: Engine, runId: string, params: P) => Promise<void>) =>
    async (params: P): Promise<{ run: Run }> => {
      const { id } = await find(engine, params.run);
      await give(engine, id, params);
      return view(id);
    };
  return {
    "run/start": async (params) => {
      const { id, left_out } = await startRun(engine, params);
      return { ...(await view(id)), left_out };
    },
    "run/stop": order((_, id) => stop(engine, id, false)),
    "run/cancel": order((_, id) => stop(engine, id, true)),
    "run/resume": order(resume),
    "run/approve": order(approve),
    "run/retry": order(retry),
    "run/answer": order(answer),
    "run/accept": order(accept),
    "run/archive": order(archive),
  };
}

function readingHandlers(
  engine: Engine,
): Pick<Handlers, `run/${"list" | "read" | "plan" | "report" | "export" | "audit"}`> {
  const { ledger } = engine;
  return {
    "run/list": ({ all }) =>
      ledger.transact(async (tx) => {
        const runs: Run[] = [];
        for (const run of await tx.runs.list(all)) runs.push(await runView(tx, run));
        return { runs, seq: await tx.events.lastSeq() };
      }),
    "run/read": ({ run }) => snapshot(engine, run),
    "run/report": async ({ run }) => ({ report: reportOf((await snapshot(engine, run)).run) }),
    "run/plan": async (params) => {
      const run = await find(engine, params.run);
      if (!run.commands) throw new ForemanError("invalid_state", `${run.id} has no plan yet.`);
      const plan = planOf(run, await ledger.transact((tx) => tx.cards.list(run.id)));
      return { plan, yaml: planAsYaml(plan) };
    },
    "run/export": async ({ run, file }) => {
      const record = await find(engine, run);
      refuseWithoutGit(record);
      const { repo_path, head_commit } = record;
      await new Repo(repo_path, currentEnv()).git.run(["archive", "--format=zip", `--output=${file}`, head_commit]);
      return { file, commit: head_commit };
    },
    "run/audit": async (params, { signal }) => {
      const run = await find(engine, params.run);
      const cards = await ledger.transact((tx) => tx.cards.list(run.id));
      return { audit: await auditRun(engine.host, run, cards, params.caller, signal) };
    },
  };
}

function feedHandlers(
  engine: Engine,
): Pick<Handlers, `events/${"list" | "subscribe"}` | `log/${"read" | "subscribe"}` | "subscription/cancel"> {
  const { ledger, host } = engine;
  const logFile = async (params: { run: string; card: string }): Promise<string> => {
    const { id } = await find(engine, params.run);
    return runFolder(host.home, id).log((await ledger.transact((tx) => tx.cards.find(id, params.card))).id);
  };
  return {
    "events/list": ({ run, after_seq }) =>
      ledger.transact(async (tx) => ({ events: await tx.events.after(after_seq, (await tx.runs.find(run)).id) })),
    "events/subscribe": async ({ subscription, run, after_seq }, session) => {
      const from = { runId: run && (await find(engine, run)).id, seq: after_seq };
      session.subscribe(subscription, (signal) =>
        feedEvents(ledger, from, signal, (event) => session.notify("event", { subscription, event })),
      );
      return { subscription };
    },
    "log/read": async (params) => logPage(await logFile(params), params.offset),
    "log/subscribe": async ({ subscription, ...params }, session) => {
      const file = await logFile(params);
      session.subscribe(subscription, (signal) =>
        feedLog(file, params.offset, signal, (page) => session.notify("log", { subscription, ...page })),
      );
      return { subscription };
    },
    "subscription/cancel": async ({ subscription }, session) => {
      session.unsubscribe(subscription);
      return {};
    },
  };
}
