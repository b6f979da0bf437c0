import { existsSync } from "node:fs";
import type { Dispatch, Launch } from "../../shared/protocol/dispatch.ts";
import { ForemanError, messageOf } from "../../shared/protocol/errors.ts";
import type { Params, Result } from "../../shared/protocol/methods.ts";
import { type Env, omitEnv } from "../../shared/util/env.ts";
import { sha256 } from "../../shared/util/paths.ts";
import { captureEnv } from "../../shared/util/spool.ts";
import { TOOLS } from "../agents/agents.ts";
import { findProgram } from "../agents/launcher/lookup.ts";
import { withoutGitLocation } from "../git/git.ts";
import { remove, writePrivate } from "../host/files.ts";
import type { Parts } from "../ledger/parts.ts";
import { attemptOf, ending, inItsRepo, record, refusal, standing } from "./context.ts";
import { dispatchFolder, type Started } from "./folder.ts";
import { startAgent, startedIn } from "./keeping.ts";
import { orderFor, requireInterpreter } from "./order.ts";
import { promptFor } from "./prompt.ts";
import { repositoryOf } from "./workspace.ts";

/** With the first, a restarted daemon would end the agent. The others would silence its hook. */
const NOT_INHERITED = /^FOREMAN_(CHILD|RUN_CHILD|SUMMARY_CHILD)$/;

export function launch(parts: Parts, request: Params<"dispatch/launch">): Promise<Result<"dispatch/launch">> {
  const { home } = parts.host;
  return inItsRepo(parts, request, async (dispatch, control) => {
    const refuse = refusal("dispatch_run_not_launchable", dispatch);
    const attempt = attemptOf(dispatch);
    if (dispatch.status !== "running" || !attempt)
      throw refuse("status_not_running", `${standing(dispatch)}. Only a prepared dispatch can be launched.`);
    const { id: attempt_id, tool, workspace_path: cwd } = attempt;
    if (attempt.status !== "preparing_workspace")
      throw refuse("attempt_status_not_preparing_workspace", `${dispatch.id} was launched already.`);
    if (!cwd || !existsSync(cwd))
      throw refuse("workspace_missing", `The worktree ${cwd} is gone. Stop this dispatch, and start another.`);
    const { program, remedies, env: own } = TOOLS[tool];
    const command = await findProgram(program, request.caller.env);
    if (!command)
      throw refuse(
        `${program}_not_found`,
        `${program} is not on PATH. ${remedies.install} Then: foreman dispatch launch ${dispatch.short_id}`,
      );

    const { prompt } = await promptFor(parts.host, dispatch, control);
    const env: Env = {
      ...withoutGitLocation(omitEnv(request.caller.env, (name) => NOT_INHERITED.test(name))),
      ...own?.(request.caller.env),
      PWD: cwd,
      NO_COLOR: "1",
      FOREMAN_HOME: home.root,
      FOREMAN_DISPATCH_CHILD: "1",
      FOREMAN_DISPATCH_RUN_ID: dispatch.id,
      FOREMAN_DISPATCH_ATTEMPT_ID: attempt_id,
      FOREMAN_DISPATCH_TASK_ID: dispatch.task_id,
      FOREMAN_DISPATCH_CHUNK_ID: dispatch.chunk_id,
    };
    const folder = dispatchFolder(home, dispatch.id);
    await repositoryOf(dispatch, env)?.unlink();
    const order = await orderFor(parts.host, TOOLS[tool], { folder, command, cwd, env, control: control.repo_root });
    await writePrivate(folder.prompt, prompt);
    await writePrivate(folder.env, JSON.stringify(captureEnv(env)));
    const built = { prompt_chars: prompt.length, prompt_sha256: sha256(prompt) };
    const status = "building_prompt";
    await record(parts, dispatch, {
      type: "prompt_built",
      message: "The prompt was built.",
      data: { status, ...built },
      attempt: { status },
    });

    const started = await requireInterpreter(command)
      .then(() => startAgent(order))
      .catch(async (error: unknown) => {
        const dispatch_run = await recordFailure(parts, dispatch, messageOf(error));
        throw new ForemanError("dispatch_launch_failed", `${command} did not start: ${messageOf(error)}`, {
          dispatch_run,
        });
      });
    const dispatch_run = await recordLaunch(parts, dispatch, started);
    const dispatch_launch: Launch = {
      run_id: dispatch.id,
      attempt_id,
      tool,
      command,
      args: order.args,
      cwd,
      process_id: started.agent.pid,
      ...built,
      launched_at: dispatch_run.updated_at,
    };
    return { dispatch_run, dispatch_launch };
  });
}

/** Completes the record of a launch that the last daemon did not see the end of. */
export function settleLaunch(parts: Parts, dispatch: Dispatch): Promise<Dispatch> {
  if (attemptOf(dispatch)?.status !== "building_prompt") return Promise.resolve(dispatch);
  const started = startedIn(dispatchFolder(parts.host.home, dispatch.id));
  return started
    ? recordLaunch(parts, dispatch, started)
    : recordFailure(parts, dispatch, "The daemon ended during the launch.");
}

function recordLaunch(parts: Parts, dispatch: Dispatch, { command, args, cwd, agent }: Started): Promise<Dispatch> {
  const attempt = { status: "launching_agent", process_id: agent.pid } as const;
  const data = { ...attempt, tool: attemptOf(dispatch)?.tool, command, args, cwd };
  return record(parts, dispatch, {
    type: "agent_launched",
    message: `The agent started, as process ${agent.pid}.`,
    data,
    attempt,
  });
}

async function recordFailure(parts: Parts, dispatch: Dispatch, error: string): Promise<Dispatch> {
  const step = { type: "launch_failed", message: error, data: { error }, ...ending("failed", error) } as const;
  const failed = await record(parts, dispatch, step);
  const folder = dispatchFolder(parts.host.home, dispatch.id);
  await remove(folder.sandbox);
  await remove(folder.env);
  return failed;
}
