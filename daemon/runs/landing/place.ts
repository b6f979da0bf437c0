// Puts a card's work on top of another commit, and settles the conflicts that need no judgement.

import { some } from "../../../shared/util/text.ts";
import { isManifest } from "../../ecosystems/installs.ts";
import { isRelockable, mergeList } from "../../ecosystems/merging.ts";
import type { Change, Entry, Repo } from "../../git/repo.ts";
import type { Job } from "../../host/work-log.ts";
import type { Worker } from "../../workers/worker.ts";

export interface PlacingParts {
  repo: Repo;
  worker: Worker;
  job: Job;
}

export interface Placed {
  /** A child of the commit that the work was put on. */
  commit: string;
  /** The files that still hold markers. */
  conflicts: string[];
}

const MESSAGE = "A card that has yet to land";

export async function placeWork(parts: PlacingParts, onto: string, work: string): Promise<Placed> {
  const { repo, job } = parts;
  const { tree, conflicts } = await repo.pick(onto, work);
  const picked = await repo.commit(tree, onto, MESSAGE);
  if (conflicts.length === 0) return { commit: picked, conflicts };

  const changes = await repo.changes(`${work}^`, work);
  const settled = new Map<string, Entry>();
  const commitSettled = async (more: ReadonlyMap<string, Entry> = new Map()): Promise<string> =>
    repo.commit(await repo.overlay(picked, new Map([...settled, ...more])), onto, MESSAGE);
  for (const change of changes.filter(({ path }) => conflicts.includes(path))) {
    const entry = await mergedList(repo, onto, change);
    if (entry) settled.set(change.path, entry);
  }
  const others = conflicts.filter((file) => !settled.has(file));
  const changed = changes.map(({ path }) => path);
  const locks = others.filter((file) => isRelockable(file, changed));
  // A manifest that still holds markers would fail the package manager.
  if (locks.length > 0 && !others.some((file) => isManifest(file) && !locks.includes(file))) {
    const commit = await commitSettled(await entriesOf(repo, locks, (file) => repo.read(onto, file)));
    const texts = await parts.worker.relock({ commit, locks }, job);
    for (const [file, entry] of await entriesOf(repo, locks, async (one) => texts[one])) settled.set(file, entry);
  }
  if (settled.size === 0) return { commit: picked, conflicts };
  job.log.write(`Both sides were kept in ${some([...settled.keys()])}.`);
  return { commit: await commitSettled(), conflicts: conflicts.filter((file) => !settled.has(file)) };
}

async function mergedList(repo: Repo, onto: string, { path, before, after }: Change): Promise<Entry | null> {
  if (after?.mode !== "100644") return null;
  const [base, ours, theirs] = await Promise.all([repo.text(before), repo.read(onto, path), repo.text(after)]);
  const text = ours === null || theirs === null ? null : mergeList(path, { base: base ?? "", ours, theirs });
  return text === null ? null : repo.store(text);
}

async function entriesOf(
  repo: Repo,
  files: readonly string[],
  textOf: (file: string) => Promise<string | null | undefined>,
): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  for (const file of files) {
    const text = await textOf(file);
    if (text) entries.set(file, await repo.store(text));
  }
  return entries;
}
