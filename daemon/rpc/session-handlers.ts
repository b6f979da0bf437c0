import type { sessionMethods } from "../../shared/protocol/methods/sessions.ts";
import type { Session } from "../../shared/protocol/sessions.ts";
import { link, listCandidates, unlink } from "../sessions/catalog.ts";
import { guard } from "../sessions/guard.ts";
import { installHooks, uninstallHooks } from "../sessions/hooks/install.ts";
import { ago, costOf, listSessions } from "../sessions/queries.ts";
import type { Handlers } from "./session.ts";
import { current, type Supervisor } from "./supervisor.ts";

export function sessionHandlers(supervisor: Supervisor): Pick<Handlers, keyof typeof sessionMethods> {
  const { host, ledger, intake, imports } = supervisor;
  const read = async (id: string, full: boolean): Promise<Session> => {
    if (full) await intake.addMissingReplies(id);
    return (await ledger.transact((tx) => tx.sessions.list({ ids: [id] }, full)))[0] as Session;
  };
  return {
    "hook/install": (params) => installHooks(host, params),
    "hook/uninstall": (params) => uninstallHooks(host, params),
    "hook/post": async (stop) => ({ guarded: Boolean((await intake.accept(stop))?.guard_base) }),
    "hook/guard": async (stop, { signal }) => ({ reason: await guard(supervisor, stop, signal) }),
    "session/list": current(supervisor, async (params) => ({ sessions: await listSessions(supervisor, params) })),
    "session/read": current(supervisor, async ({ session, full }) => ({
      session: await read(await ledger.transact((tx) => tx.sessions.find(session)), full),
    })),
    "session/last": current(supervisor, async ({ full }) => {
      const [last] = await ledger.transact((tx) => tx.sessions.list({ limit: 1 }));
      return { session: last ? await read(last.id, full) : null };
    }),
    "session/cost": current(supervisor, async (params) => ({ cost: await costOf(supervisor, params) })),
    "session/import": async ({ caller, since, wait }) => {
      const job = imports.run({ env: caller.env, since: ago(host.clock, since) });
      if (wait) return job;
      job.catch((err: unknown) => host.log.warn({ err }, "importing past sessions"));
      return { imported: 0, warnings: [] };
    },
    "catalog/list": current(supervisor, (params) => listCandidates(supervisor, params)),
    "catalog/link": (params) => link(supervisor, params),
    "catalog/unlink": (params) => unlink(supervisor, params),
  };
}
