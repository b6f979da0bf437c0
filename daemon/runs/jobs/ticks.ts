// Only a person says that an item is done, so an executor's ticks in the run's checklist or task never land.

import path from "node:path";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import { some } from "../../../shared/util/text.ts";
import type { Change, Entry, Repo } from "../../git/repo.ts";
import { realOrSame } from "../../host/files.ts";
import { NO_COMMIT, type RunRecord, type Submission } from "../../ledger/records.ts";
import { readItems } from "../../planning/checklist/read.ts";
import { withoutNewTicks } from "../../planning/checklist/tick.ts";

const TASK_FILE = /^\.foreman\/tasks\//;

/** The same work without them. Its other edits to the checklist stay, unless they close an item too. */
export async function withoutTicks(repo: Repo, run: RunRecord, submission: Submission): Promise<Submission> {
  const { base_commit, commit, left_out = [] } = submission;
  if (commit === NO_COMMIT) return submission;
  const checklist = run.checklist_file && path.relative(repo.root, await realOrSame(run.checklist_file));
  const restored = new Map<string, Entry | null>();
  for (const change of await repo.changes(base_commit, commit)) {
    if (!change.before) continue;
    if (TASK_FILE.test(change.path)) restored.set(change.path, change.before);
    if (change.path !== checklist) continue;
    const entry = await unticked(repo, change);
    if (entry?.blob !== change.after?.blob) restored.set(change.path, entry);
  }
  if (restored.size === 0) return submission;
  return {
    ...submission,
    commit: await repo.recommit(await repo.overlay(commit, restored), base_commit, commit),
    left_out: [...left_out, `Marks of what is done, in ${some([...restored.keys()])}. Those are for the user to make.`],
  };
}

async function unticked(repo: Repo, { before, after }: Change): Promise<Entry | null> {
  const old = (await repo.text(before)) ?? "";
  const written = (await repo.text(after)) ?? "";
  const text = withoutNewTicks(old, written);
  const open = openItemsIn(text);
  if (!after || openItemsIn(old).some((item) => !open.includes(item))) return before;
  if (text === written) return after;
  return text === old ? before : repo.store(text, after.mode);
}

function openItemsIn(text: string): string[] {
  try {
    return readItems(text).requirements.map((item) => item.text);
  } catch (error) {
    if (error instanceof ForemanError) return [];
    throw error;
  }
}
