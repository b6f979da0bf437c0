// Handles a work request with the same code as a local run, and with this machine's programs and keys.

import path from "node:path";
import * as z from "zod";
import { VERSION } from "../../../../shared/package.ts";
import { messageOf } from "../../../../shared/protocol/errors.ts";
import { DEFAULT_OPTIONS } from "../../../../shared/protocol/options.ts";
import { some } from "../../../../shared/util/text.ts";
import type { BackendServices, MeteredJob } from "../../../agents/role-client.ts";
import { RoleClient } from "../../../agents/role-client.ts";
import { chooseBackends, describeRoles } from "../../../agents/role-config.ts";
import type { Access } from "../../../config/access.ts";
import { pause } from "../../../host/clock.ts";
import { inTempFolder } from "../../../host/files.ts";
import { Halt } from "../../../host/interruption.ts";
import { WorkLog } from "../../../host/work-log.ts";
import { pathsOf } from "../../../proof/sides.ts";
import { unconfinedWarning } from "../../../sandbox/support.ts";
import { redactor } from "../../../secrets/mask.ts";
import { projectRedactor } from "../../../workspaces/known-secrets.ts";
import type { Execution } from "../../worker.ts";
import { attemptRef } from "../../worker.ts";
import { type Failure, failureOf, unpacked, type Work, WorkRequest, type WorkResult } from "../protocol.ts";
import type { Temporal } from "../temporal.ts";
import { Outbox } from "./outbox.ts";
import type { ServedRun, ServedRuns } from "./served-runs.ts";

const HAND_IN_TRIES = 3;

export interface WorkerParts {
  name: string;
  backends: BackendServices;
  access: Access;
  temporal: Temporal;
  runs: ServedRuns;
}

/** What Temporal says of a request's activity. */
export interface Activity {
  signal: AbortSignal;
  /** False once Temporal has given this worker up, so that the card has gone to another. */
  isAwaited(): boolean;
}

/** Whatever goes wrong is part of the result, so that the log and the usage still come back. */
export async function handleRequest(parts: WorkerParts, payload: unknown, activity: Activity): Promise<WorkResult> {
  const { name, backends, access, temporal, runs } = parts;
  let redact = redactor(access.env, access.models);
  const failed = (error: unknown): Failure => {
    const failure = failureOf(activity.signal.reason ?? error);
    return { ...failure, message: `On the worker ${name}: ${redact(failure.message)}` };
  };
  const given = unpacked(payload);
  const { version } = z.object({ version: z.string() }).parse(given);
  if (version !== VERSION)
    return {
      letters: [],
      failure: failed(`Foreman is ${VERSION} here, and the daemon ${version}. Install the same on both.`),
    };
  const request = WorkRequest.parse(given);

  return inTempFolder(backends.host.home.scratch, async (folder) => {
    const log = new WorkLog(path.join(folder, "log"), redact);
    const outbox = new Outbox(temporal, request, log, activity.signal);
    const { work } = request;
    const job = { signal: activity.signal, log, meter: outbox.meter, notice: outbox.meter.notice };
    if (work.kind === "execute") outbox.tell({ type: "placed", worker: name });
    log.heading(`on the worker ${name}`);
    const perform = async (run: ServedRun): Promise<unknown> => {
      // The project's own secrets are known once its repository is there.
      redact = await projectRedactor(run.project, access.models);
      log.redact = redact;
      const warning = !run.isTold && (await unconfinedWarning(run.project.sandbox, access.env));
      if (warning) await job.notice(`On the worker ${name}: ${warning}`);
      // The schema has paired each kind with its method's order.
      if (work.kind !== "execute") return run.worker[work.kind](work.order as never, job);
      const { submission, cause } = await execute(parts, run, work, job, activity);
      return { submission, cause: submission.ending === "interrupted" ? failed(cause) : undefined };
    };
    const outcome = await runs.use(request, perform).then(
      (value) => ({ value: JSON.parse(redact(JSON.stringify(value))) as unknown }),
      (error: unknown) => ({ failure: failed(error) }),
    );
    return { ...outcome, letters: await outbox.close() };
  });
}

async function execute(
  { backends, access }: WorkerParts,
  { worker, repo, exchange }: ServedRun,
  { order, options }: Work & { kind: "execute" },
  job: MeteredJob,
  activity: Activity,
): Promise<Execution> {
  const roles = await chooseBackends(["executor"], { ...DEFAULT_OPTIONS, ...options }, access);
  job.log.write(describeRoles(roles));
  const { submission, cause } = await worker.execute(order, new RoleClient(backends, roles, access), job);
  const ref = attemptRef(order.attempt);
  const kept = `The work stays in ${repo.root}, at ${ref}.`;
  // Only what the ref leads to may travel.
  const commit = (await repo.resolve(ref)) ?? submission.commit;
  const withheld = pathsOf(await repo.changes(commit, submission.commit));
  const left_out = [
    ...(submission.left_out ?? []),
    ...(withheld.length > 0 ? [`Files with a secret, or too large: ${some(withheld)}.`] : []),
  ];
  if (!activity.isAwaited()) throw new Halt("fault", kept);
  for (let tries = 1; ; tries++) {
    try {
      await exchange.handIn(order.attempt, commit);
      await repo.git.run(["update-ref", "-d", ref]);
      return { submission: { ...submission, commit, left_out }, cause };
    } catch (error) {
      if (tries === HAND_IN_TRIES) throw new Halt("fault", `${messageOf(error)}\n${kept}`);
      await pause(backends.host.clock, 2000, new AbortController().signal);
    }
  }
}
