// Where a submodule's recorded commit is to be had: in the user's own copy, or else from its address.

import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import path from "node:path";
import { LRUCache } from "lru-cache";
import type { Env } from "../../shared/util/env.ts";
import { digest } from "../../shared/util/paths.ts";
import { originOf } from "./origin.ts";
import { Repo } from "./repo.ts";
import type { SubmoduleSource } from "./work-tree.ts";

/** Not asked for again, as an address that does not answer would hold up every command. */
const unreachable = new LRUCache<string, true>({ max: 100, ttl: 10 * 60_000 });

/** Downloads go below `cache`. With null, nothing is downloaded. `say` hears of a submodule that stays empty. */
export function submoduleSource(env: Env, cache: string | null, say: (message: string) => void): SubmoduleSource {
  return async (parent, tree, { path: folder, commit }) => {
    const { name, url } = await entryOf(parent, tree, folder);
    const download = cache && url && path.join(cache, digest(url));
    const places = [
      path.join(parent.root, folder, ".git"),
      path.join((await parent.gitFolders()).common, "modules", name),
    ];
    for (const place of [...places, ...(download ? [download] : [])].filter((one) => existsSync(one))) {
      const repo = new Repo(place.replace(/\/\.git$/, ""), env);
      if ((await repo.git.try(["cat-file", "-e", commit])).code === 0) return repo;
    }
    const repo = download && !unreachable.has(url + commit) && (await fetched(new Repo(download, env), url, commit));
    if (repo) return repo;
    unreachable.set(url + commit, true, { noUpdateTTL: true });
    say(
      `The submodule ${folder} is left empty: its commit is not in your checkout. Run \`git submodule update --init\` there.`,
    );
    return null;
  };
}

async function entryOf(parent: Repo, tree: string, folder: string): Promise<{ name: string; url: string }> {
  // A file that cannot be read names nothing, and the folder's own name is the usual one.
  const { stdout } = await parent.git.try(["config", "-z", "--list", `--blob=${tree}:.gitmodules`]);
  const entries = stdout.split("\0").map((entry) => entry.split("\n"));
  const key = entries.find(([key, value]) => key?.endsWith(".path") && value === folder)?.[0]?.replace(/\.path$/, "");
  const given = entries.find(([other]) => other === `${key}.url`)?.[1] ?? "";
  const name = key?.replace("submodule.", "") ?? folder;
  let url = /^\.\.?\//.test(given) ? ((await originOf(parent.git)) ?? parent.root) : "";
  let relative = given.replace(/^\.\//, "");
  for (; relative.startsWith("../"); relative = relative.slice(3)) url = url.replace(/\/?[^/:]+\/?$/, "");
  return {
    name: name.split("/").includes("..") ? folder : name,
    url: url ? `${url}${url.endsWith(":") ? "" : "/"}${relative}` : given,
  };
}

async function fetched(repo: Repo, url: string, commit: string): Promise<Repo | null> {
  await mkdir(repo.root, { recursive: true });
  await repo.git.run(["init", "--quiet", `--object-format=${commit.length === 64 ? "sha256" : "sha1"}`]);
  // As for Git's own submodules: an address in a file may use only the protocols that are safe.
  const git = repo.git.with({ GIT_PROTOCOL_FROM_USER: "0" });
  for (const wanted of [`${commit}:refs/commits/${commit}`, "+refs/heads/*:refs/remotes/origin/*"]) {
    await git.try(["fetch", "--quiet", "--", url, wanted]);
    if (await repo.resolve(commit)) return repo;
  }
  return null;
}
