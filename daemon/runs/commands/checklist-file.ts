// A run and the file that it was started from: the file's edits come in, and ticks go out.

import { readFile } from "node:fs/promises";
import { ForemanError, messageOf } from "../../../shared/protocol/errors.ts";
import type { Params, Result } from "../../../shared/protocol/methods.ts";
import type { RunMerge } from "../../../shared/protocol/run.ts";
import { some } from "../../../shared/util/text.ts";
import { Changes } from "../../backlog/changes.ts";
import { TaskFolder } from "../../backlog/task-folder.ts";
import { replaceFile } from "../../host/files.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { RunRecord } from "../../ledger/records.ts";
import { runView } from "../../ledger/views.ts";
import { readChecklist, readItems } from "../../planning/checklist/read.ts";
import { isSameWording } from "../../planning/checklist/revise.ts";
import { itemsByWords, syncedRequirements } from "../../planning/checklist/sync.ts";
import { withTicks } from "../../planning/checklist/tick.ts";
import { ordersBetween, reviseChecklist } from "./revise.ts";
import { giveOrder, refuseInsideAttempt } from "./run.ts";

const SYNCED = "The checklist was edited.";

async function gradedIn(ledger: Ledger, run: RunRecord): Promise<Set<string>> {
  const { requirements } = await ledger.transact((tx) => runView(tx, run));
  return new Set(requirements.flatMap(({ id, proof }) => (proof ? id : [])));
}

/** With its byte order mark, if it has one. */
async function textOf({ id, checklist_file: file }: RunRecord): Promise<string> {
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
  { caller, checklist: given, dry_run }: Params<"run/sync">,
): Promise<Omit<Result<"run/sync">, "run">> {
  const { host, ledger } = services;
  refuseInsideAttempt(services, caller, "change a run's requirements");
  return giveOrder(services, runId, caller, async (run) => {
    const text = given?.text ?? (await textOf(run));
    const read = readItems(text);
    // A file with nothing in it at all is a mistake, and no order to drop everything.
    const file = read.skipped.length > 0 ? read : readChecklist(text);
    const requirements = syncedRequirements(run.checklist.requirements, file, await gradedIn(ledger, run));
    const checklist = { ...run.checklist, context: file.context, requirements };
    if (!dry_run) {
      await reviseChecklist(services, run, checklist, { caller, reason: SYNCED });
      if (given?.path) await ledger.transact((tx) => tx.runs.update(runId, { checklist_file: given.path }));
    }
    const at = host.clock.now().toISOString();
    const changes = ordersBetween(run.checklist, checklist).map((order) => ({ ...order, at }));
    return { changes, warnings: file.warnings };
  });
}

type Ticks = Pick<RunMerge, "ticked" | "warnings">;

/** Marks what has a grade as done, in the run's task or in its file. */
export async function tick({ host, ledger }: Parts, run: RunRecord): Promise<Ticks> {
  const graded = await gradedIn(ledger, run);
  const chunks = await ledger.transact((tx) => tx.chunks.ofRun(run.id));
  if (chunks.length === 0) return tickFile(run, graded);
  const done = chunks.filter(({ requirement_id }) => graded.has(requirement_id));
  for (const chunk of done) {
    const changes = new Changes(new TaskFolder(host, chunk.repo_root), host.clock.now().toISOString());
    await changes.editChunk(chunk, { status: "done" });
  }
  return { ticked: done.map(({ requirement_id }) => requirement_id), warnings: [] };
}

/** An item is ticked only if it says just what was proven. */
async function tickFile(run: RunRecord, graded: ReadonlySet<string>): Promise<Ticks> {
  const { checklist_file: file, checklist } = run;
  if (!file) return { ticked: [], warnings: ["The run knows of no checklist file to tick."] };
  const text = await textOf(run);
  const items = itemsByWords(checklist.requirements, readItems(text));
  const open = checklist.requirements.filter(({ id }) => graded.has(id) && items.has(id));
  const proven = open.flatMap((known) => {
    const item = items.get(known.id);
    return item && (isSameWording(known, item) || (known.text === item.text && known.listed === null))
      ? { id: known.id, item }
      : [];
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
