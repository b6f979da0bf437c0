// One repository's task files. They are the source of truth: what is held here only saves parsing them again.
import { existsSync, statSync } from "node:fs";
import { readdir, readFile, rename } from "node:fs/promises";
import path from "node:path";
import { LRUCache } from "lru-cache";
import type { FileWarning, Task } from "../../shared/protocol/backlog.ts";
import { ForemanError, messageOf } from "../../shared/protocol/errors.ts";
import { naturally } from "../../shared/util/text.ts";
import { nullIfMissing, remove, replaceFile, writePrivate } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { type Edit, editYaml, toYaml } from "../host/yaml-edit.ts";
import { BrokenFile, parseTask } from "./task-file.ts";

interface Reading {
  /** Null while the file is so fresh that another edit could leave the same times on it. */
  stamp: string | null;
  bytes: Buffer;
  outcome: Task | BrokenFile;
}

/** The coarsest file times in use. */
const TIME_STEP_MS = 2000;

/** With it, listing 1,000 tasks takes a tenth of the time. */
const readings = new LRUCache<string, Reading>({ maxSize: 2e7, sizeCalculation: ({ bytes }) => bytes.length + 200 });

export class TaskFolder {
  readonly path: string;

  constructor(
    private readonly host: Host,
    readonly root: string,
  ) {
    this.path = path.join(root, ".foreman", "tasks");
  }

  /** Git keeps no empty folder, so a fresh clone may have only the README. */
  get isInitialized(): boolean {
    const parent = path.dirname(this.path);
    return existsSync(this.path) || existsSync(path.join(parent, "README.md"));
  }

  /** A task that has not changed is the same object as before. */
  async list(): Promise<{ tasks: Task[]; warnings: FileWarning[] }> {
    this.#requireInitialized();
    const tasks: Task[] = [];
    const warnings: FileWarning[] = [];
    for (const name of (await readdir(this.path).catch(nullIfMissing)) ?? []) {
      if (!/^[^.].*\.ya?ml$/i.test(name)) continue;
      const outcome = (await this.#look(path.join(this.path, name)))?.outcome;
      if (outcome instanceof BrokenFile)
        warnings.push({ code: outcome.code, message: outcome.message, path: outcome.file, line: outcome.line });
      else if (outcome) tasks.push(outcome);
    }
    return { tasks: tasks.sort((a, b) => naturally(a.id, b.id)), warnings };
  }

  async read(id: string): Promise<Task> {
    return (await this.#open(id)).task;
  }

  create(id: string, content: object): Promise<Task> {
    this.#requireInitialized();
    return this.#alone(async () => {
      await this.#refuseIfTaken(id);
      await replaceFile(this.#fileOf(id), toYaml(content));
      return this.read(id);
    });
  }

  /** `plan` must give it the new id. A crash in between leaves a file whose name and id differ, which is reported. */
  rename(id: string, newId: string, plan: (task: Task) => Edit[]): Promise<Task> {
    return this.#alone(async () => {
      const { task, bytes } = await this.#open(id);
      const edited = withEdits(this.#fileOf(id), bytes, plan(task));
      await this.#refuseIfTaken(newId, id);
      await rename(this.#fileOf(id), this.#fileOf(newId));
      await replaceFile(this.#fileOf(newId), edited);
      return this.read(newId);
    });
  }

  /** In Foreman's home, as the file may not be committed. */
  async keepCopy(id: string, now: string): Promise<string> {
    const copy = path.join(this.host.home.removed, now.replaceAll(":", ""), `${id}.yaml`);
    await writePrivate(copy, (await this.#open(id)).bytes.toString());
    return copy;
  }

  remove(id: string): Promise<void> {
    return this.#alone(() => remove(this.#fileOf(id)));
  }

  /** On a file system that ignores case, the second file would replace the first in a colleague's checkout. */
  async #refuseIfTaken(id: string, except?: string): Promise<void> {
    const names = (await readdir(this.path).catch(nullIfMissing)) ?? [];
    const twin = names.find((name) => name.toLowerCase() === `${id}.yaml`.toLowerCase() && name !== `${except}.yaml`);
    if (twin) throw new ForemanError("task_exists", `${path.join(this.path, twin)} exists already.`);
  }

  /** Applies the edits that `plan` makes of the task as it is now, all or none. */
  change(id: string, plan: (task: Task) => Edit[]): Promise<Task> {
    const file = this.#fileOf(id);
    return this.#alone(async () => {
      for (;;) {
        const { task, bytes } = await this.#open(id);
        const edited = Buffer.from(withEdits(file, bytes, plan(task)));
        const result = parseTask(file, edited);
        // An editor knows nothing of this lock, and may have saved meanwhile.
        const wasSaved = async (): Promise<boolean> => !bytes.equals(await readFile(file));
        if (await replaceFile(file, edited, { unless: wasSaved })) return result;
      }
    });
  }

  async #open(id: string): Promise<{ task: Task; bytes: Buffer }> {
    this.#requireInitialized();
    const reading = await this.#look(this.#fileOf(id));
    if (!reading) throw new ForemanError("task_not_found", `There is no task ${id}. See \`foreman task list\`.`);
    if (reading.outcome instanceof BrokenFile) throw reading.outcome;
    return { task: reading.outcome, bytes: reading.bytes };
  }

  /** Asks the file system every time, so no read depends on a watcher's timing. */
  async #look(file: string): Promise<Reading | null> {
    try {
      const info = statSync(file);
      const stamp = `${info.ino} ${info.size} ${info.mtimeMs} ${info.ctimeMs}`;
      const known = readings.get(file);
      if (known?.stamp === stamp) return known;
      const isSettled = Date.now() - info.ctimeMs > TIME_STEP_MS;
      const bytes = await readFile(file);
      const outcome = known?.bytes.equals(bytes) ? known.outcome : outcomeOf(file, bytes);
      const reading = { stamp: isSettled ? stamp : null, bytes, outcome };
      readings.set(file, reading);
      return reading;
    } catch (error) {
      if (!existsSync(file)) return null;
      return { stamp: null, bytes: Buffer.alloc(0), outcome: new BrokenFile(file, 1, messageOf(error)) };
    }
  }

  #alone<T>(work: () => Promise<T>): Promise<T> {
    return this.host.mutex.hold(`backlog ${this.root}`, undefined, work);
  }

  #fileOf(id: string): string {
    return path.join(this.path, `${id}.yaml`);
  }

  #requireInitialized(): void {
    if (!this.isInitialized)
      throw new ForemanError("not_initialized", `${this.root} has no backlog yet. Run \`foreman init\` there.`);
  }
}

function outcomeOf(file: string, bytes: Buffer): Task | BrokenFile {
  try {
    return parseTask(file, bytes);
  } catch (error) {
    if (error instanceof BrokenFile) return error;
    throw error;
  }
}

function withEdits(file: string, original: Buffer, edits: readonly Edit[]): string {
  let text = new TextDecoder().decode(original);
  for (const edit of edits) {
    const edited = editYaml(text, edit);
    if (edited === null)
      throw new BrokenFile(
        file,
        1,
        `${edit.path.join(".")} cannot be changed alone, as it is written. Edit it by hand.`,
      );
    text = edited;
  }
  return text;
}
