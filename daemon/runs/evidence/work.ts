// What each card really did, read from the branch and from its handoff.

import type { Handoff } from "../../../shared/protocol/handoff.ts";
import type { CardAccount, FileStat } from "../../../shared/protocol/report.ts";
import { currentEnv } from "../../../shared/util/env.ts";
import { grouped } from "../../../shared/util/lists.ts";
import { inRepo } from "../../ecosystems/common/folders.ts";
import { dependenciesIn, isManifest } from "../../ecosystems/installs.ts";
import { isTestSide } from "../../ecosystems/test-files.ts";
import { Repo } from "../../git/repo.ts";
import type { CardRecord, RunRecord } from "../../ledger/records.ts";
import { USER_SAYS } from "../../roles/prompt.ts";
import { type BranchCommit, commitsOfCards } from "../landing/trailers.ts";

export interface CardWork extends CardAccount {
  breaking: string[];
  dependencies: string[];
  /** Source files that the card's plan did not name, where it named any. */
  unplanned: string[];
}

export async function workOf(run: RunRecord, cards: readonly CardRecord[]): Promise<Map<string, CardWork>> {
  const repo = new Repo(run.repo_path, currentEnv());
  // The report outlives the repository, and then says what the ledger knows.
  const all = run.head_commit ? await commitsOfCards(repo, run, cards).catch(() => []) : [];
  const byCard = grouped(all, ({ claim }) => claim.card);
  const stats = await statsOf(repo, all);
  const work = new Map<string, CardWork>();
  for (const { id, spec, handoff, notes } of cards) {
    const own = byCard.get(id) ?? [];
    const commits = own.map(({ commit, message }) => ({
      id: commit,
      subject: message.split("\n")[0] ?? "",
      files: stats.get(commit) ?? [],
    }));
    const planned = (spec.files ?? []).map((file) => inRepo(run.settings.package, file).replace(/^\.\/|\/$/g, ""));
    const isExpected = (file: string): boolean =>
      planned.length === 0 ||
      planned.some((one) => `${file}/`.startsWith(`${one}/`)) ||
      isManifest(file) ||
      isTestSide(file, run.settings.test_paths, run.settings.package);
    const paths = new Set(commits.flatMap(({ files }) => files.map(({ path }) => path)));
    const withManifests = own.filter(({ commit }) => stats.get(commit)?.some(({ path }) => isManifest(path)));
    work.set(id, {
      summary: handoff?.summary ?? "",
      gotchas: handoff?.gotchas ?? [],
      commits,
      breaking: breakingChanges(own, handoff),
      dependencies: (await Promise.all(withManifests.map((commit) => newDependencies(repo, commit)))).flat(),
      unplanned: [...paths].filter((file) => !isExpected(file)),
      exchanges: notes.filter((note) => note.startsWith(USER_SAYS.asked) || note.startsWith(USER_SAYS.card)),
    });
  }
  return work;
}

/** By commit. One call of Git serves them all, as a long run has hundreds. */
async function statsOf(repo: Repo, commits: readonly BranchCommit[]): Promise<Map<string, FileStat[]>> {
  const stats = new Map<string, FileStat[]>();
  if (commits.length === 0) return stats;
  const ids = commits.map(({ commit }) => `${commit}\n`).join("");
  const output = await repo.git.raw(["diff-tree", "--stdin", "-r", "-z", "--numstat", "--no-renames"], ids);
  let files: FileStat[] = [];
  for (const row of output.split("\0").filter(Boolean)) {
    const [added = "", removed, ...name] = row.split("\t");
    if (removed === undefined) {
      files = [];
      stats.set(added, files);
    } else files.push({ path: name.join("\t"), lines: added === "-" ? "binary" : `+${added} −${removed}` });
  }
  return stats;
}

const FLAGGED = /(?<!\b(no|not|not a|non|without( a| any)?)[ -])(\bbreaking[ -]change|^\W*breaking\b)(?!s?\W*none\b)/i;

/** The executor may have flagged one in its message or in its handoff. */
function breakingChanges(commits: readonly BranchCommit[], handoff: Handoff | null): string[] {
  const paragraphs = commits.flatMap(({ message }) => message.split("\n\n"));
  const inMessages = paragraphs.flatMap(
    (text) => /^BREAKING[ -]CHANGE: .*?(?=\n[\w-]+: |(?![\s\S]))/ms.exec(text)?.[0] ?? [],
  );
  const said = [...(handoff?.summary.split("\n") ?? []), ...(handoff?.gotchas ?? []), ...(handoff?.interfaces ?? [])];
  const found = [...inMessages, ...said.filter((line) => FLAGGED.test(line))];
  const subjects = commits.flatMap(({ message }) => /^\w+(\(.*\))?!: .*/.exec(message)?.[0] ?? []);
  const words = (text: string): string =>
    text
      .replace(/^\W*breaking([ -]change)?\W*:\W*\s/i, "")
      .replace(/\s+/g, " ")
      .trim();
  return [...new Set((found.length > 0 ? found : subjects).map(words))];
}

async function newDependencies(repo: Repo, { commit, parents: [parent = commit] }: BranchCommit): Promise<string[]> {
  const added = new Set<string>();
  for (const { path, before, after } of (await repo.changes(parent, commit)).filter(({ path }) => isManifest(path))) {
    const [old, now] = await Promise.all(
      [before, after].map(async (entry) => dependenciesIn(path, (await repo.text(entry)) ?? "")),
    );
    for (const name of now ?? []) if (!old?.includes(name)) added.add(name);
  }
  return [...added];
}
