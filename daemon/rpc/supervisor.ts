import type { DispatchedAgents } from "../dispatch/agents.ts";
import type { GitHubFollowers } from "../runs/pull-request/followers.ts";
import type { Services } from "../runs/services.ts";
import type { Imports } from "../sessions/imports.ts";
import type { Intake } from "../sessions/intake.ts";
import { settleUsage } from "../sessions/usage.ts";

/** The services, with the parts that watch hands-on work and GitHub. */
export interface Supervisor extends Services {
  intake: Intake;
  imports: Imports;
  agents: DispatchedAgents;
  followers: GitHubFollowers;
}

/** Wraps a handler that shows sessions, so that it sees the hooks that came before it, at today's prices. */
export function current<Args extends unknown[], T>(
  supervisor: Supervisor,
  handle: (...args: Args) => Promise<T>,
): (...args: Args) => Promise<T> {
  return async (...args) => {
    await supervisor.intake.caughtUp();
    await settleUsage(supervisor);
    return handle(...args);
  };
}
