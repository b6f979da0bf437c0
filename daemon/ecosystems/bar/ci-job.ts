// A CI job as Foreman reads it, whichever service it was written for.

import type { Env } from "../../../shared/util/env.ts";
import { omitEnv } from "../../../shared/util/env.ts";
import { isWithheld } from "../../secrets/variables.ts";

export interface CiJob {
  file: string;
  /** As the service shows it. */
  name?: string;
  env: Env;
  /** It runs only for changes to these. */
  paths?: string[];
  steps: CiStep[];
}

export interface CiStep {
  /** Shell text, or what names a step that is none. */
  text: string;
  name: string;
  folder: string;
  env: Env;
  /** Why it cannot be taken, whatever it does. */
  obstacle?: Obstacle;
}

export type Obstacle = "secret" | "ci" | "action" | "optional" | "shell" | "publish" | "variant";

/** These would take a check out of its workspace, or only colour its output. */
const NOT_FOR_HERE = /^(CI|HOME|PATH|TMPDIR|TERM|.*COLOU?R.*|.*_(HOME|PROXY)|.*CACHE.*|.*_WRAPPER|XDG_.*|GITHUB_.*)$/i;

/** The variables of a job or a step that mean the same here. An address could be that of the user's own service. */
export function portable(env: Env): Env {
  return omitEnv(env, (name) => {
    const value = env[name] ?? "";
    return !/^[A-Za-z_]\w*$/.test(name) || NOT_FOR_HERE.test(name) || isWithheld(name, value) || /\$|^[/~]/.test(value);
  });
}
