// GitHub's API, through the user's own `gh` and its login.

import { writeFile } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { type Env, omitEnv } from "../../../shared/util/env.ts";
import { parseJson } from "../../../shared/util/json.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { userShell } from "../../git/user-shell.ts";
import { withTimeLimit } from "../../host/clock.ts";
import { inTempFolder, readEnds } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";

const LIMIT_MS = 120_000;
const REPLY_BYTES = 32 * 2 ** 20;
/** The user's other tools draw on the same hourly quota, so this much of it is left to them. */
const SPARED_REQUESTS = 200;
/** GitHub asks for at least this where it names no time. */
const UNSTATED_WAIT_MS = 60_000;

/** What `gh` says of itself goes to the shell, and so stays out of the reply. */
const GH_TO_FILE = 'reply=$1; shift; exec gh "$@" >"$reply"';

const Failure = z.object({ message: z.string() });
const GraphReply = z.object({ data: z.unknown().optional(), errors: z.array(Failure).default([]) });

export class GitHubError extends Error {
  constructor(
    message: string,
    /** 0 where no answer came. */
    readonly status: number,
  ) {
    super(message);
  }

  /** GitHub has understood, and would say the same again. */
  get isRefusal(): boolean {
    return this.status >= 400 && this.status < 500 && this.status !== 401;
  }
}

export class RateLimited extends Error {
  constructor(readonly untilMs: number) {
    super(`GitHub's rate limit, until ${new Date(untilMs).toISOString().slice(11, 16)} UTC`);
  }
}

/** Null in place of a refusal. */
export function unlessRefused(error: unknown): null {
  if (error instanceof GitHubError && error.isRefusal) return null;
  throw error;
}

export interface Place {
  host: string;
  /** `owner/name` */
  repository: string;
}

/** By host, as all runs share the user's quota there. */
const quietUntilMs = new Map<string, number>();

export class GitHub {
  constructor(
    private readonly machine: Host,
    readonly place: Place,
    private readonly caller: { cwd: string; env: Env; signal: AbortSignal },
  ) {}

  /** Gives the reply's text. `route` is below the repository's own. */
  rest(method: "GET" | "POST" | "PUT" | "PATCH", route: string, body?: object): Promise<string> {
    return this.#request(method, `repos/${this.place.repository}/${route}`, body);
  }

  /** A job's log has colours. Newer versions of `gh` print those only with a flag, which older ones do not know. */
  log(route: string): Promise<string> {
    const whole = `repos/${this.place.repository}/${route}`;
    return this.#request("GET", whole, undefined, ["--allow-escape-sequences"]).catch((error: unknown) => {
      if (error instanceof GitHubError && error.message.includes("unknown flag")) return this.#request("GET", whole);
      throw error;
    });
  }

  async graphql<T>(query: string, variables: object, schema: z.ZodType<T>): Promise<T> {
    const { data, errors } = GraphReply.parse(parseJson(await this.#request("POST", "graphql", { query, variables })));
    if (errors[0]) throw new GitHubError(errors[0].message, 422);
    return schema.parse(data);
  }

  /** `$owner` and `$name`, for a query. */
  get names(): { owner: string; name: string } {
    const [owner = "", name = ""] = this.place.repository.split("/");
    return { owner, name };
  }

  async #request(method: string, route: string, body?: object, flags: readonly string[] = []): Promise<string> {
    const { host } = this.place;
    const nowMs = this.machine.clock.now().getTime();
    const untilMs = quietUntilMs.get(host) ?? 0;
    if (untilMs > nowMs) throw new RateLimited(untilMs);

    const { reply, complaint } = await this.#callGh(
      [route, `--hostname=${host}`, `--method=${method}`, ...flags],
      body,
    );
    const [, head = "", text = ""] = /^(HTTP\/.*?)\r?\n\r?\n(.*)$/s.exec(reply) ?? [];
    const status = Number(/^\S+ (\d+)/.exec(head)?.[1] ?? 0);
    const message = Failure.safeParse(parseJson(text)).data?.message ?? complaint;
    const isLimited = status === 429 || (complaint !== "" && /rate limit/i.test(message));
    const resumeMs = resumeTimeIn(head, nowMs) ?? (isLimited ? nowMs + UNSTATED_WAIT_MS : 0);
    quietUntilMs.set(host, resumeMs);
    if (isLimited) throw new RateLimited(resumeMs);
    if (complaint || status < 200 || status >= 300) throw new GitHubError(oneLine(message, 300), status);
    return text;
  }

  #callGh(words: readonly string[], body?: object): Promise<{ reply: string; complaint: string }> {
    const { machine, caller } = this;
    const env = omitEnv(caller.env, (name) => name === "GH_FORCE_TTY" || name === "CLICOLOR_FORCE");
    return inTempFolder(machine.home.scratch, async (folder) => {
      const [input, replyFile] = [path.join(folder, "request"), path.join(folder, "reply")];
      if (body) await writeFile(input, JSON.stringify(body));
      const all = ["api", ...words, "--include", ...(body ? [`--input=${input}`] : [])];
      const { code, output } = await withTimeLimit(machine.clock, LIMIT_MS, caller.signal, (signal) =>
        userShell(machine, { cwd: caller.cwd, env, signal, outputBytes: 2000 })(
          "sh",
          "-c",
          GH_TO_FILE,
          "sh",
          replyFile,
          ...all,
        ),
      );
      return { reply: await readEnds(replyFile, REPLY_BYTES), complaint: code === 0 ? "" : output };
    });
  }
}

/** When the next request may be sent, if a reply's headers ask for a pause. */
function resumeTimeIn(head: string, nowMs: number): number | null {
  const header = (name: string): number => Number(new RegExp(`^${name}: (\\d+)`, "im").exec(head)?.[1]);
  if (header("retry-after") >= 0) return nowMs + header("retry-after") * 1000;
  const spared = Math.min(SPARED_REQUESTS, header("x-ratelimit-limit") / 10);
  return header("x-ratelimit-remaining") <= spared ? header("x-ratelimit-reset") * 1000 : null;
}
