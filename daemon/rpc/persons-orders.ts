// What only a person may ask of the daemon. An agent's program can reach it, for its Stop hook and the backlog. It is
// known by its variables, so this stops mistakes and not an adversary.

import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Caller } from "../../shared/protocol/methods/params.ts";
import type { Method, Params } from "../../shared/protocol/methods.ts";
import { type Env, omitEnv } from "../../shared/util/env.ts";
import { controlRoot } from "../backlog/control-repo.ts";
import type { Host } from "../host/host.ts";
import type { Parts } from "../ledger/parts.ts";
import type { TreeClaim } from "../proof/verify.ts";
import type { Handlers, Session } from "./session.ts";

/** Each ends the sentence "Only a person can …". */
const ORDERS: Partial<Record<Method, string>> = {
  "daemon/stop": "stop the daemon",
  "project/try": "try a project",
  "question/answer": "answer a question",
  "run/start": "start a run",
  "run/stop": "stop a run",
  "run/cancel": "stop a run",
  "run/resume": "resume a run",
  "run/approve": "approve a plan",
  "run/archive": "archive a run",
  "run/retry": "give a card fresh attempts",
  "run/answer": "give a card fresh attempts",
  "run/accept": "accept a card",
  "run/add": "add a requirement",
  "run/edit": "reword a requirement",
  "run/drop": "drop a requirement",
  "run/sync": "change a run's requirements",
  "run/note": "give a run a note",
  "run/redo": "have a card redone",
  "run/rebase": "rebase a run",
  "run/merge": "merge a run",
  "run/pr": "open a pull request",
  "dispatch/create": "dispatch a chunk",
  "dispatch/start": "dispatch a chunk",
  "dispatch/claim": "dispatch a chunk",
  "dispatch/prepare": "dispatch a chunk",
  "dispatch/launch": "dispatch a chunk",
  "dispatch/cancel": "cancel a dispatch",
  "dispatch/stop": "stop a dispatch",
  "dispatch/finish": "finish a dispatch",
  "dispatch/rebase": "rebase a dispatch",
  "dispatch/merge": "merge a dispatch",
  "dispatch/cleanup": "clean up a dispatch",
};

/** The user's `notify` command is told of a run's end, and may start the next. */
const OPEN_TO_NOTIFY = /^(run\/(start|archive)|dispatch\/|daemon\/)/;

export function isInsideWork({ children, home }: Host, env: Env): boolean {
  return children.started(env) || (env.FOREMAN_DISPATCH_CHILD === "1" && env.FOREMAN_HOME === home.root);
}

/** The same handlers, of which the orders refuse an agent. */
export function withOrdersForPersons(host: Host, handlers: Handlers): Handlers {
  const guarded = Object.entries(handlers).map(([method, handle]) => [
    method,
    async (params: { caller?: Caller }, session: Session) => {
      const env = params.caller?.env ?? {};
      const what = isInsideWork(host, env) && orderIn(method as Method, params, env);
      if (what)
        throw new ForemanError(
          "inside_attempt",
          `Only a person can ${what}, not a command inside a run or a dispatch.`,
        );
      return handle(params as never, session);
    },
  ]);
  return Object.fromEntries(guarded) as Handlers;
}

function orderIn(method: Method, params: object, env: Env): string | undefined {
  if (env.FOREMAN_RUN_STATUS && OPEN_TO_NOTIFY.test(method)) return undefined;
  if (method === "chunk/edit" && "verify" in params && params.verify !== undefined) return "change a chunk's gate";
  return ORDERS[method];
}

/** An agent may have its work proven, but only as confined as the person's own settings say. */
export async function asThePersonAllows(parts: Parts, request: Params<"tree/verify">): Promise<TreeClaim> {
  const { caller, options } = request;
  if (!isInsideWork(parts.host, caller.env)) return request;
  const { sandbox: _sandbox, ...others } = options;
  const env = omitEnv(caller.env, (name) => name === "FOREMAN_SANDBOX" || name === "FOREMAN_WRITABLE");
  return { ...request, caller: { ...caller, env }, options: others, control: await controlRoot(parts, caller) };
}
