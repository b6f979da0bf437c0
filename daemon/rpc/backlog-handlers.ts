import type { backlogMethods } from "../../shared/protocol/methods/backlog.ts";
import type { Caller } from "../../shared/protocol/methods/params.ts";
import type { Params, Result } from "../../shared/protocol/methods.ts";
import { readinessOf } from "../../shared/view/readiness.ts";
import { startWork, stopWork, workStatus } from "../backlog/active-work.ts";
import { Changes } from "../backlog/changes.ts";
import { controlRepo, controlRoot } from "../backlog/control-repo.ts";
import { refuseIfInWork, refuseIfOnRecord } from "../backlog/in-use.ts";
import { type ChunkRef, chunkIn, parseRef } from "../backlog/ref.ts";
import { TaskFolder } from "../backlog/task-folder.ts";
import { passAnswerOn } from "../runs/commands/questions.ts";
import { reviewChunk, reviewTask } from "../sessions/review.ts";
import { feedBoard } from "./board-feed.ts";
import type { Handlers } from "./session.ts";
import { current, type Supervisor } from "./supervisor.ts";

export function backlogHandlers(supervisor: Supervisor): Pick<Handlers, keyof typeof backlogMethods> {
  const { host } = supervisor;
  const folderOf = async (caller: Caller): Promise<TaskFolder> =>
    new TaskFolder(host, await controlRoot(supervisor, caller));
  const changesOf = async (caller: Caller): Promise<Changes> =>
    new Changes(await folderOf(caller), host.clock.now().toISOString());
  /** The answer names the chunk, beside what `change` gives. */
  const onChunk =
    <P extends { caller: Caller; ref: string }, R>(
      change: (changes: Changes, ref: ChunkRef, fields: Omit<P, "caller" | "ref">) => Promise<R>,
    ) =>
    async ({ caller, ref: text, ...fields }: P): Promise<R & ChunkRef> => {
      const ref = parseRef(text);
      return { ...ref, ...(await change(await changesOf(caller), ref, fields)) };
    };

  return {
    "backlog/init": async ({ caller }) => (await changesOf(caller)).init(),
    "task/add": async ({ caller, task, ...fields }) => ({
      task: await (await changesOf(caller)).addTask(task, fields),
    }),
    ...editHandlers(supervisor),
    "task/read": async ({ caller, task }) => ({ task: await (await folderOf(caller)).read(task) }),
    "task/list": async ({ caller, status }) => {
      const { tasks, warnings } = await (await folderOf(caller)).list();
      return { tasks: tasks.filter((task) => (status ?? task.status) === task.status), warnings };
    },
    "chunk/add": onChunk(async (changes, ref, fields) => ({ chunk: await changes.addChunk(ref, fields) })),
    "chunk/clear": onChunk(async (changes, ref, fields) => ({ chunk: await changes.clear(ref, fields) })),
    "chunk/note": onChunk((changes, ref, { body }) => changes.note(ref, body)),
    "decision/add": onChunk((changes, ref, { body }) => changes.decide(ref, body)),
    "question/add": onChunk((changes, ref, { body }) => changes.ask(ref, body)),
    "question/answer": async ({ caller, ref: text, question, answer }) => {
      const ref = parseRef(text);
      const answered = await (await changesOf(caller)).answer(ref, question, answer);
      return { ...ref, ...answered, run_id: await passAnswerOn(supervisor, question, answer, caller) };
    },
    "chunk/read": async ({ caller, ref }) => {
      const { task_id, chunk_id } = parseRef(ref);
      return readinessOf(task_id, chunkIn(await (await folderOf(caller)).read(task_id), chunk_id));
    },
    "work/start": async (params) => ({ active: await startWork(host, await folderOf(params.caller), params) }),
    "work/read": () => workStatus(host),
    "work/stop": async () => ({ active: null, cleared: await stopWork(host) }),
    "review/task": current(supervisor, async (params) => ({ review: await reviewTask(supervisor, params) })),
    "review/chunk": current(supervisor, async (params) => ({ review: await reviewChunk(supervisor, params) })),
    "board/subscribe": async ({ subscription, caller }, session) => {
      const folder = await folderOf(caller).catch(() => null);
      return session.subscribe(subscription, (signal) =>
        feedBoard(supervisor, folder, signal, (change) => session.notify("board", { subscription, change })),
      );
    },
  };
}

/** These may take an id away, which the ledger has a say in. */
function editHandlers(supervisor: Supervisor): Pick<Handlers, `${"task" | "chunk"}/${"edit" | "rename" | "remove"}`> {
  const { host, ledger } = supervisor;
  const unless = async (
    refuse: typeof refuseIfInWork | null,
    caller: Caller,
    ids: ChunkRef | { task_id: string },
  ): Promise<Changes> => {
    const { repo_root, repo_key } = await controlRepo(supervisor, caller);
    if (refuse) await ledger.transact((tx) => refuse(tx, { repo_root, repo_key, ...ids }));
    return new Changes(new TaskFolder(host, repo_root), host.clock.now().toISOString());
  };
  const editTask = async ({ caller, task, ...fields }: Params<"task/edit">): Promise<Result<"task/edit">> => {
    const changes = await unless(fields.new_id ? refuseIfOnRecord : null, caller, { task_id: task });
    return { task: await changes.editTask(task, fields) };
  };
  const editChunk = async ({ caller, ref: text, ...fields }: Params<"chunk/edit">): Promise<Result<"chunk/edit">> => {
    const ref = parseRef(text);
    const changes = await unless(fields.new_id ? refuseIfOnRecord : null, caller, ref);
    return { task_id: ref.task_id, chunk: await changes.editChunk(ref, fields) };
  };
  return {
    "task/edit": editTask,
    "task/rename": editTask,
    "task/remove": async ({ caller, task }) => ({
      copy: await (await unless(refuseIfInWork, caller, { task_id: task })).remove(task),
    }),
    "chunk/edit": editChunk,
    "chunk/rename": editChunk,
    "chunk/remove": async ({ caller, ref: text }) => {
      const ref = parseRef(text);
      return { copy: await (await unless(refuseIfInWork, caller, ref)).remove(ref.task_id, ref.chunk_id) };
    },
  };
}
