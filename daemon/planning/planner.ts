// The planner outside any run, for `foreman plan` and `foreman draft`. Its tokens are not booked.

import path from "node:path";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Params } from "../../shared/protocol/methods.ts";
import type { RunSettings } from "../../shared/protocol/options.ts";
import type { Question } from "../agents/backend.ts";
import { type BackendServices, RoleClient } from "../agents/role-client.ts";
import { chooseBackends } from "../agents/role-config.ts";
import { type Access, accessOf } from "../config/access.ts";
import { withCheckedPackage } from "../config/package.ts";
import { settingsFrom } from "../config/settings.ts";
import { openCheckout } from "../git/checkout.ts";
import type { Repo } from "../git/repo.ts";
import { remove } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { Interruption } from "../host/interruption.ts";
import { WorkLog } from "../host/work-log.ts";
import { UNBOOKED } from "../models/conversation.ts";
import { toldOfPackage } from "../roles/package.ts";
import { redactor } from "../secrets/mask.ts";
import { withRoleCheckout } from "../workspaces/role-checkout.ts";
import { filesAt, NO_FILES } from "../workspaces/tree-files.ts";
import { NEW_PROJECT, survey } from "./survey.ts";
import { type ExistingProject, projectOf } from "./validate.ts";

/** What a request to the planner is about. */
export interface Target {
  access: Access;
  settings: RunSettings;
  /** Null for a new project. */
  repo: Repo | null;
}

export interface Planner {
  survey: string;
  project: ExistingProject;
  ask<T>(question: Question<T>): Promise<T>;
}

export async function targetOf(
  { home }: Host,
  { caller, project_dir, options }: Pick<Params<"plan/make">, "caller" | "project_dir" | "options">,
): Promise<Target> {
  const access = await accessOf(caller, home);
  const repo = project_dir ? await openCheckout(project_dir, access.env) : null;
  const given = await settingsFrom(options, access.models, repo?.root ?? null);
  return { access, repo, settings: await withCheckedPackage(given, repo, options.package && project_dir) };
}

/** It reads the repository at HEAD. What it read and said stays in `logs/planner.log` until the next such request. */
export async function withPlanner<T>(
  backends: BackendServices,
  { access, settings, repo }: Target,
  signal: AbortSignal,
  work: (planner: Planner) => Promise<T>,
): Promise<T> {
  const { home } = backends.host;
  const log = new WorkLog(path.join(home.logs, "planner.log"), redactor(access.env, access.models));
  try {
    const roles = new RoleClient(backends, await chooseBackends(["planner"], settings, access), access);
    await remove(log.file);
    const commit = await repo?.resolve("HEAD");
    const head = repo && commit ? { repo, commit, env: access.env, holdout: settings.holdout } : null;
    return await work({
      survey: head ? await survey(head.repo, head.commit, settings) : NEW_PROJECT,
      project: projectOf(head ? await filesAt(head.repo, head.commit) : NO_FILES, settings, access.env),
      ask: (question) =>
        withRoleCheckout(home, head, (checkout) =>
          roles.ask("planner", toldOfPackage(settings.package, question), { signal, log, meter: UNBOOKED, checkout }),
        ),
    });
  } catch (error) {
    throw error instanceof Interruption ? new ForemanError("model_failed", log.redact(error.message)) : error;
  }
}
