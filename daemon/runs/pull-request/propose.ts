// Opens or updates a pull request, through `gh`.

import { ForemanError } from "../../../shared/protocol/errors.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { normalizeRemote } from "../../git/origin.ts";
import type { Shell } from "../../git/user-shell.ts";
import type { GitHubRoute } from "../../ledger/records.ts";

export interface Proposal {
  branch: string;
  base: string | null;
  /** Otherwise, a pull request that someone has moved to another base is still the run's. */
  isBaseChosen: boolean;
  title: string;
  /** A file. */
  body: string;
  draft: boolean;
}

/** From the repository at this address, into the one that `gh` picks: its default, or else `upstream` before `origin`. */
export async function findRoute(shell: Shell, pushUrl: string): Promise<GitHubRoute> {
  const unpushed = (why: string): ForemanError => new ForemanError("pull_request_failed", `Nothing was pushed. ${why}`);
  if ((await shell("gh", "--version")).code !== 0)
    throw unpushed("This needs GitHub's `gh`. Install it, and run `gh auth login`.");
  // GitHub gives today's name, where a remote may still have the one from before a move.
  const find = async (...name: string[]): Promise<URL> => {
    const { code, output } = await shell("gh", "repo", "view", ...name, "--json=url", "--jq=.url");
    const url = code === 0 && URL.parse(lastUrlIn(output) ?? "");
    if (url) return url;
    throw unpushed(`gh cannot find the repository:\n${output}`);
  };
  const into = await find();
  // The remote's own host may be an alias that only SSH knows.
  const from = await find([into.host, ...normalizeRemote(pushUrl).split("/").slice(-2)].join("/"));
  return { host: into.host, from: from.pathname.slice(1), into: into.pathname.slice(1) };
}

/** A pull request that is open already only gets the new body. */
export async function propose(
  shell: Shell,
  { host, from, into }: GitHubRoute,
  { branch, base, isBaseChosen, title, body, draft }: Proposal,
): Promise<{ url: string; created: boolean }> {
  const failure = (output: string): ForemanError =>
    new ForemanError("pull_request_failed", `The branch was pushed, but gh failed:\n${output}`);
  const gh = async (...words: string[]): Promise<string> => {
    const { code, output } = await shell("gh", ...words);
    if (code !== 0) throw failure(output);
    return output;
  };
  const pulls = (suffix: string, method: string, ...flags: string[]): Promise<string> =>
    gh("api", `repos/${into}/pulls${suffix}`, `--hostname=${host}`, `--method=${method}`, ...flags);

  const head = `${from.split("/")[0]}:${branch}`;
  const filter = ["state=open", `head=${head}`, ...(isBaseChosen ? [`base=${base}`] : [])];
  const open = lastUrlIn(await pulls("", "GET", ...filter.map((pair) => `--raw-field=${pair}`), "--jq=.[].html_url"));
  if (open) {
    // Not `gh pr edit`: in the versions that Debian and Ubuntu carry, it asks for a field that GitHub has retired.
    await pulls(`/${open.split("/").at(-1)}`, "PATCH", `--field=body=@${body}`, "--silent");
    return { url: open, created: false };
  }
  const made = await gh(
    ...["pr", "create", `--repo=${host}/${into}`, `--head=${from === into ? branch : head}`],
    ...[`--title=${title}`, `--body-file=${body}`, ...(base ? [`--base=${base}`] : []), ...(draft ? ["--draft"] : [])],
  );
  const url = lastUrlIn(made);
  if (!url) throw failure(made);
  return { url, created: true };
}

/** Gives the pull request this body, with each picture that it names uploaded. Says why, if that fails. */
export async function attach(
  shell: Shell,
  url: string,
  body: string,
  pictures: readonly string[],
): Promise<string | null> {
  const flags = pictures.map((file) => `--attach=${file}`);
  const { code, output } = await shell("gh", "pr", "edit", url, `--body-file=${body}`, ...flags);
  if (code === 0) return null;
  return output.includes("unknown flag: --attach") ? "That needs gh 2.102 or newer." : oneLine(output, 400);
}

/** On a line of its own, which a notice's is not. */
function lastUrlIn(output: string): string | undefined {
  return output.match(/^https?:\/\/\S+$/gm)?.at(-1);
}
