import type { Method, ParamsIn, Result } from "../../shared/protocol/methods.ts";
import type { Client } from "../rpc/client.ts";
import type { Invocation } from "./invocation.ts";
import { openProgress, type Progress } from "./views/progress.ts";

/** Shows the long commands of a run, or else of this client's requests. */
export async function followRunning(client: Client, progress: Progress, run?: string): Promise<void> {
  client.on("running", ({ commands }) => progress.showRunning(commands));
  await client.call("running/subscribe", { subscription: "running", run });
}

/** A call that runs the project's commands, which are shown meanwhile. */
export async function longCall<M extends Method>(cli: Invocation, method: M, params: ParamsIn<M>): Promise<Result<M>> {
  const client = await cli.client();
  const progress = await openProgress(cli.json);
  try {
    await followRunning(client, progress);
    return await client.call(method, params);
  } finally {
    progress.end();
  }
}
