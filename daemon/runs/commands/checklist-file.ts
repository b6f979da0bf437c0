// A run and the file that it was started from: the file's edits come in, and ticks go out.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { ForemanError, messageOf } from "../../../shared/protocol/errors.ts";
import type { Params, Result } from "../../../shared/protocol/methods.ts";
import type { RunMerge } from "../../../shared/protocol/run.ts";
import { some } from "../../../shared/util/text.ts";
import { Changes } from "../../backlog/changes.ts";
import { TaskFolder } from "../../backlog/task-folder.ts";
import type { Repo } from "../../git/repo.ts";
import { isInside, realOrSame, replaceFile } from "../../host/files.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { runView } from "../../ledger/views.ts";
import { readChecklist, readItems } from "../../planning/checklist/read.ts";
import { isSameWording } from "../../planning/checklist/revise.ts";
import { itemsByWords, syncedRequirements } from "../../planning/checklist/sync.ts";
import { withTicks } from "../../planning/checklist/tick.ts";
import { ordersBetween, reviseChecklist } from "./revise.ts";
import { giveOrder } from "./run.ts";

const SYNCED = "The checklist was edited.";

async function gradedIn(ledger: Ledger, run: RunRecord): Promise<Set<string>> {
  const { requirements } = await ledger.transact((tx) => runView(tx, run));
  return new Set(requirements.flatMap(({ id, proof }) => (proof ? id : [])));
}

/** Whole, so that a tick can leave every other byte as it is. */
async function textOf({ id }: RunRecord, file: string | null): Promise<string> {
  const advice = `Name it: foreman run sync ${id} --file FILE`;
  if (!file) throw new ForemanError("invalid_state", `${id} knows of no checklist file. ${advice}`);
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await readFile(file));
  } catch (error) {
    throw new ForemanError("invalid_input", `Cannot read ${file} as UTF-8 text: ${messageOf(error)}. ${advice}`);
  }
}

export async function sync(
  services: Parts,
  runId: string,
  { caller, checklist: given, dry_run, relayed }: Params<"run/sync">,
): Promise<Omit<Result<"run/sync">, "run">> {
  const { host, ledger } = services;
  return giveOrder(services, runId, caller, async (run) => {
    const text = given?.text ?? (await textOf(run, run.checklist_file));
    const read = readItems(text);
    // A file with nothing in it at all is a mistake, and no order to drop everything.
    const file = read.skipped.length > 0 ? read : readChecklist(text);
    const requirements = syncedRequirements(run.checklist, file, await gradedIn(ledger, run));
    const checklist = { ...run.checklist, context: file.context, requirements };
    if (!dry_run) {
      await reviseChecklist(services, run, checklist, { caller, reason: SYNCED, relayed });
      if (given?.path) await ledger.transact((tx) => tx.runs.update(runId, { checklist_file: given.path }));
    }
    const at = host.clock.now().toISOString();
    const changes = ordersBetween(run.checklist, checklist).map((order) => ({ ...order, at }));
    return { changes, warnings: file.warnings };
  });
}

type Ticks = Pick<RunMerge, "ticked" | "warnings">;

/** Marks these requirements as done, in the run's task or in its file. `into` is the checkout that holds the work. */
export async function tick(
  { host, ledger }: Parts,
  run: RunRecord,
  into: Repo,
  ids: readonly string[],
): Promise<Ticks> {
  const chunks = await ledger.transact((tx) => tx.chunks.ofRun(run.id));
  if (chunks.length === 0) return tickFile(run, into, new Set(ids));
  const done = chunks.filter(({ requirement_id }) => ids.includes(requirement_id));
  for (const chunk of done) {
    const changes = new Changes(new TaskFolder(host, chunk.repo_root), host.clock.now().toISOString());
    await changes.editChunk(chunk, { status: "done" });
  }
  return { ticked: done.map(({ requirement_id }) => requirement_id), warnings: [] };
}

/** A checklist in one worktree of the repository stands for the same file in any other. */
async function checklistIn(into: Repo, file: string): Promise<string> {
  const real = await realOrSame(file);
  const listing = await into.git.fields(["worktree", "list", "--porcelain", "-z"]);
  const roots = listing.flatMap((field) => /^worktree (.*)/s.exec(field)?.[1] ?? []);
  const [root] = roots.filter((one) => isInside(one, real)).sort((a, b) => b.length - a.length);
  return root ? path.join(into.root, path.relative(root, real)) : file;
}

/** An item is ticked only if it says just what was proven. */
async function tickFile(run: RunRecord, into: Repo, graded: ReadonlySet<string>): Promise<Ticks> {
  const { checklist_file, checklist } = run;
  if (!checklist_file) return { ticked: [], warnings: ["The run knows of no checklist file to tick."] };
  const file = await checklistIn(into, checklist_file);
  if (!existsSync(file)) return { ticked: [], warnings: [`Nothing was ticked, as there is no ${file}.`] };
  const text = await textOf(run, file);
  const items = itemsByWords(checklist.requirements, readItems(text));
  const open = checklist.requirements.filter(({ id }) => graded.has(id) && items.has(id));
  const proven = open.flatMap((known) => {
    const item = items.get(known.id);
    if (!item) return [];
    const isSame = isSameWording(known, item) && known.section === item.section;
    return isSame || (known.text === item.text && known.listed === null) ? { id: known.id, item } : [];
  });
  const next = withTicks(
    text,
    proven.map(({ item }) => item),
  );
  const stillOpen = new Set(readItems(next).requirements.map(({ line }) => line));
  const ticked = proven.flatMap(({ id, item }) => (stillOpen.has(item.line) ? [] : id));
  if (ticked.length > 0) await replaceFile(file, next);
  const left = open.flatMap(({ id }) => (ticked.includes(id) ? [] : id));
  return {
    ticked,
    warnings: left.length > 0 ? [`Not ticked, as ${file} has other words or no box: ${some(left)}.`] : [],
  };
}
