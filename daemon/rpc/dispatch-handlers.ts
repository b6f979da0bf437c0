import type { Dispatch } from "../../shared/protocol/dispatch.ts";
import type { dispatchMethods } from "../../shared/protocol/methods/dispatch.ts";
import { cleanup } from "../dispatch/cleanup.ts";
import { gitFailsAs, inItsRepo, withWorktrees } from "../dispatch/context.ts";
import { finish, reconcile, reconcileAll, stop } from "../dispatch/finish.ts";
import { dispatchFolder } from "../dispatch/folder.ts";
import { launch } from "../dispatch/launch.ts";
import { merge } from "../dispatch/merge.ts";
import { prepare } from "../dispatch/prepare.ts";
import { promptFor } from "../dispatch/prompt.ts";
import { cancel, claim, create } from "../dispatch/queue.ts";
import { rebase } from "../dispatch/rebase.ts";
import { start } from "../dispatch/start.ts";
import { commit, diff, inspect, verify } from "../dispatch/workspace.ts";
import { feedLog, logPage } from "./feeds.ts";
import type { Handlers } from "./session.ts";
import { current, type Supervisor } from "./supervisor.ts";

export function dispatchHandlers(supervisor: Supervisor): Pick<Handlers, keyof typeof dispatchMethods> {
  const { host, ledger, agents } = supervisor;
  const find = (reference: string): Promise<Dispatch> => ledger.transact((tx) => tx.dispatches.find(reference));
  const logOf = async (reference: string): Promise<string> => dispatchFolder(host.home, (await find(reference)).id).log;
  const watched = <R extends { dispatch_run: Dispatch }>(launched: R): R => {
    agents.watch(launched.dispatch_run.id);
    return launched;
  };
  const afterExit = async (id: string): Promise<Dispatch> => agents.gone(id).then(() => find(id));
  const lookingFailed = gitFailsAs("dispatch_workspace_git_failed");

  return {
    "dispatch/create": (params) => create(supervisor, params),
    "dispatch/claim": (params) => claim(supervisor, params),
    "dispatch/cancel": ({ run }) => cancel(supervisor, run),
    "dispatch/prepare": (params) => prepare(supervisor, params),
    "dispatch/prompt": (params) =>
      inItsRepo(supervisor, params, async (dispatch, control) => ({
        dispatch_prompt: await promptFor(host, dispatch, control),
      })),
    "dispatch/launch": (params) => launch(supervisor, params).then(watched),
    "dispatch/start": (params) => start(supervisor, params).then(watched),
    "dispatch/wait": async ({ run }) => ({ dispatch_run: await afterExit((await find(run)).id) }),
    "dispatch/stop": async ({ run }) => {
      const { dispatch_run, changed } = await stop(supervisor, run);
      return { dispatch_run: await afterExit(dispatch_run.id), changed };
    },
    "dispatch/workspace": async ({ run, caller }) => {
      const dispatch_run = await find(run);
      return { dispatch_run, workspace: await inspect(dispatch_run, caller.env).catch(lookingFailed) };
    },
    "dispatch/diff": (params) => diff(supervisor, params).catch(lookingFailed),
    "dispatch/verify": (params, { signal }) => verify(supervisor, params, signal),
    "dispatch/commit": (params) => commit(supervisor, params),
    "dispatch/finish": current(supervisor, async (params) => {
      const { dispatch_run, changed } = await finish(supervisor, params);
      return {
        dispatch_run: changed && params.status === "failed" ? await afterExit(dispatch_run.id) : dispatch_run,
        changed,
      };
    }),
    "dispatch/merge": (params) =>
      withWorktrees(supervisor, params, (dispatch, control) => merge(supervisor, dispatch, control, params)).catch(
        gitFailsAs("dispatch_merge_git_failed"),
      ),
    "dispatch/rebase": (params) =>
      withWorktrees(supervisor, params, (dispatch, control) => rebase(supervisor, dispatch, control, params)).catch(
        lookingFailed,
      ),
    "dispatch/cleanup": (params) =>
      withWorktrees(supervisor, params, (dispatch, control) => cleanup(supervisor, dispatch, control, params)).catch(
        gitFailsAs("dispatch_cleanup_git_failed"),
      ),
    "dispatch/reconcile": (params) =>
      inItsRepo(supervisor, params, (dispatch) => reconcile(supervisor, dispatch, params.older_than)),
    "dispatch/reconcile-all": (params) => reconcileAll(supervisor, params),
    "dispatch/list": current(supervisor, async ({ task, chunk, status }) => ({
      dispatch_runs: await ledger.transact((tx) =>
        tx.dispatches.list({ task_id: task, chunk_id: chunk, statuses: status && [status] }),
      ),
    })),
    "dispatch/read": current(supervisor, async ({ run }) => ({ dispatch_run: await find(run) })),
    "dispatch/log": async ({ run, offset }) => logPage(await logOf(run), offset),
    "dispatch/follow": async ({ subscription, run, offset }, session) =>
      feedLog(session, subscription, await logOf(run), offset),
  };
}
