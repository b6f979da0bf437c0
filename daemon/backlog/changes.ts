// Every change that a command makes to the backlog.
import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { v7 as uuid } from "uuid";
import type { Chunk, Clearance, Decision, Note, Question, Task } from "../../shared/protocol/backlog.ts";
import { ForemanError, hasCode } from "../../shared/protocol/errors.ts";
import type { Params, Result } from "../../shared/protocol/methods.ts";
import type { Edit, Key } from "../host/yaml-edit.ts";
import { type ChunkRef, chunkIn } from "./ref.ts";
import type { TaskFolder } from "./task-folder.ts";

const README = `# Foreman backlog

Each file in \`tasks/\` is one task, with its chunks, notes, questions and decisions. Commit them.

Edit them by hand, or with \`foreman task\` and \`foreman chunk\`, which keep your comments and extra keys.
`;

const NEW_CLEARANCE: Clearance = {
  status: "ready",
  risk_level: "low",
  approval_required: "none",
  allowed_actions: [],
  blocked_actions: [],
};

type Fields<M extends "task/add" | "task/edit" | "chunk/add" | "chunk/edit"> = Omit<
  Params<M>,
  "caller" | "task" | "ref"
>;

/** The changes of one moment, to one repository's backlog. */
export class Changes {
  constructor(
    private readonly folder: TaskFolder,
    private readonly now: string,
  ) {}

  async init(): Promise<Result<"backlog/init">> {
    const { root: repo_root, path: tasks_dir } = this.folder;
    const foreman_dir = path.dirname(tasks_dir);
    await mkdir(tasks_dir, { recursive: true });
    await writeFile(path.join(foreman_dir, "README.md"), README, { flag: "wx" }).catch((error: unknown) => {
      if (!hasCode(error, "EEXIST")) throw error;
    });
    return { repo_root, foreman_dir, tasks_dir };
  }

  addTask(id: string, { title, source_ref, description }: Fields<"task/add">): Promise<Task> {
    return this.folder.create(id, {
      schema_version: 1,
      id,
      title,
      source_ref: source_ref || null,
      description: description || null,
      status: "todo",
      created_at: this.now,
      updated_at: this.now,
      chunks: [],
    });
  }

  editTask(id: string, { new_id: newId = id, expected, description, ...fields }: Fields<"task/edit">): Promise<Task> {
    const values = { ...fields, id: newId, description: description === "" ? null : description };
    const plan = (task: Task): Edit[] => {
      refuseIfChanged(task, expected, values);
      return [...differences(task, values), this.#touch()];
    };
    return newId === id ? this.folder.change(id, plan) : this.folder.rename(id, newId, plan);
  }

  async addChunk({ task_id, chunk_id: id }: ChunkRef, { title, spec, verify }: Fields<"chunk/add">): Promise<Chunk> {
    const value = {
      id,
      title,
      spec,
      ...(verify && { verify }),
      status: "todo",
      stage: "discovery",
      created_at: this.now,
      updated_at: this.now,
      notes: [],
    };
    const task = await this.folder.change(task_id, ({ chunks }) => {
      refuseIfTaken(chunks, { task_id, chunk_id: id });
      return [{ path: ["chunks"], value, append: true }, this.#touch()];
    });
    return chunkIn(task, id);
  }

  editChunk(
    ref: ChunkRef,
    { new_id: id = ref.chunk_id, expected, verify, ...fields }: Fields<"chunk/edit">,
  ): Promise<Chunk> {
    const values = { ...fields, id, verify: verify === "" ? null : verify };
    const plan = (chunk: Chunk, task: Task): Edit[] => {
      refuseIfChanged(chunk, expected, values);
      if (id !== chunk.id) refuseIfTaken(task.chunks, { task_id: task.id, chunk_id: id });
      return differences(chunk, values);
    };
    return this.#changeChunk(ref, plan, id);
  }

  /** Gives a copy of the task's file as it was. Without `chunk_id`, the whole task goes. */
  async remove(task_id: string, chunk_id?: string): Promise<string> {
    if (chunk_id) chunkIn(await this.folder.read(task_id), chunk_id);
    const copy = await this.folder.keepCopy(task_id, this.now);
    if (!chunk_id) await this.folder.remove(task_id);
    else
      await this.folder.change(task_id, (task) => [
        { path: ["chunks"], remove: task.chunks.indexOf(chunkIn(task, chunk_id)) },
        this.#touch(),
      ]);
    return copy;
  }

  clear(ref: ChunkRef, fields: Partial<Clearance>): Promise<Chunk> {
    return this.#changeChunk(ref, ({ dispatch }) =>
      dispatch
        ? differences(dispatch, fields, ["dispatch"])
        : [{ path: ["dispatch"], value: { ...NEW_CLEARANCE, ...fields } }],
    );
  }

  async note(ref: ChunkRef, body: string): Promise<{ chunk: Chunk; note: Note }> {
    const note = { ts: this.now, body };
    return { chunk: await this.#changeChunk(ref, () => [{ path: ["notes"], value: note, append: true }]), note };
  }

  async decide(ref: ChunkRef, body: string): Promise<{ chunk: Chunk; decision: Decision }> {
    const decision = { id: `d_${uuid()}`, body, decided_at: this.now };
    const chunk = await this.#changeChunk(ref, () => [{ path: ["decisions"], value: decision, append: true }]);
    return { chunk, decision };
  }

  /** With an id that is there already, nothing is added. */
  async ask(ref: ChunkRef, body: string, id = `q_${uuid()}`): Promise<{ chunk: Chunk; question: Question }> {
    const value: Question = { id, status: "open", body, asked_at: this.now, answered_at: null, answer: null };
    const chunk = await this.#changeChunk(ref, ({ questions }) =>
      questions.some((question) => question.id === id) ? [] : [{ path: ["questions"], value, append: true }],
    );
    return { chunk, question: questionIn(chunk, id) };
  }

  async answer(ref: ChunkRef, id: string, answer: string): Promise<{ chunk: Chunk; question: Question }> {
    const chunk = await this.#changeChunk(ref, (before) => {
      const question = questionIn(before, id);
      if (question.status === "answered")
        throw new ForemanError("question_already_answered", `That question has its answer: ${question.answer}`);
      const place = ["questions", before.questions.indexOf(question)];
      const edits = differences(question, { status: "answered", answered_at: this.now, answer }, place);
      if (!question.answer?.trim() || question.answer === answer) return edits;
      const body = `An earlier answer to "${question.body.trim()}": ${question.answer}`;
      return [...edits, { path: ["notes"], value: { ts: this.now, body }, append: true }];
    });
    return { chunk, question: questionIn(chunk, id) };
  }

  /** The paths of `plan`'s edits start at the chunk. */
  async #changeChunk(
    { task_id, chunk_id }: ChunkRef,
    plan: (chunk: Chunk, task: Task) => Edit[],
    idAfter = chunk_id,
  ): Promise<Chunk> {
    const changed = await this.folder.change(task_id, (task) => {
      const chunk = chunkIn(task, chunk_id);
      const place = ["chunks", task.chunks.indexOf(chunk)];
      const edits = [...plan(chunk, task), this.#touch()].map((edit) => ({ ...edit, path: [...place, ...edit.path] }));
      return [...edits, this.#touch()];
    });
    return chunkIn(changed, idAfter);
  }

  #touch(): Edit {
    return { path: ["updated_at"], value: this.now };
  }
}

function refuseIfTaken(chunks: readonly Chunk[], { task_id, chunk_id }: ChunkRef): void {
  if (chunks.some(({ id }) => id === chunk_id))
    throw new ForemanError(
      "chunk_exists",
      `${task_id}/${chunk_id} exists already. Change it with \`foreman chunk edit\`.`,
    );
}

/** A field that already holds the new value is no clash. */
function refuseIfChanged<Item extends object>(
  item: Item,
  expected: Partial<Record<keyof Item, string>> = {},
  values: Partial<Item>,
): void {
  const textOf = (value: unknown): string => String(value ?? "").trim();
  const fields = (Object.keys(expected) as (keyof Item & string)[]).filter(
    (field) => ![expected[field], values[field]].map(textOf).includes(textOf(item[field])),
  );
  if (fields.length === 0) return;
  const message = `The task's file has another ${fields.join(" and ")} than when this edit began. Nothing was saved.`;
  throw new ForemanError("edit_clash", message, { fields });
}

function differences<Item extends object>(item: Item, values: Partial<Item>, place: Key[] = []): Edit[] {
  return Object.entries(values)
    .filter(([key, value]) => value !== undefined && value !== item[key as keyof Item])
    .map(([key, value]) => ({ path: [...place, key], value }));
}

function questionIn(chunk: Chunk, id: string): Question {
  const question = chunk.questions.find((known) => known.id === id);
  if (question) return question;
  throw new ForemanError("question_not_found", `${chunk.id} has no question ${id}. See \`foreman question list\`.`);
}
