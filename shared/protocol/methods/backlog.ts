import * as z from "zod";
import {
  ActiveWork,
  Chunk,
  ChunkId,
  Clearance,
  Decision,
  FileWarning,
  Note,
  Question,
  QuestionId,
  Readiness,
  Stage,
  Status,
  Task,
  TaskId,
  WorkStatus,
} from "../backlog.ts";
import { ChunkReview, TaskReview } from "../review.ts";
import { InRepo, Nothing, OfChunk, Subscription, Words } from "./params.ts";

/** Kept as it was typed. */
const Body = z.string().regex(/\S/, "must not be blank");

const OfTask = InRepo.extend({ task: TaskId });
const OneTask = z.object({ task: Task });
const OneChunk = z.object({ task_id: z.string(), chunk: Chunk });
const ChunkIds = z.object({ task_id: z.string(), chunk_id: z.string() });
const Removed = z.object({ copy: z.string().describe("The task's file as it was, in Foreman's home.") });
const OneQuestion = ChunkIds.extend({ question: Question, chunk: Chunk });

const Text = z.string().optional();
const EXPECTED =
  "What these fields held when the edit began. If one holds something else now, the edit is an `edit_clash`.";

export const backlogMethods = {
  "backlog/init": {
    doc: "Create `.foreman/tasks` in the caller's repository. It may be repeated.",
    params: InRepo,
    result: z.object({ repo_root: z.string(), foreman_dir: z.string(), tasks_dir: z.string() }),
  },
  "task/add": {
    doc: "Write a new task file.",
    params: OfTask.extend({ title: Words, source_ref: z.string().optional(), description: z.string().optional() }),
    result: OneTask,
  },
  "task/read": { doc: "Read a task, as its file is now.", params: OfTask, result: OneTask },
  "task/list": {
    doc: "List tasks by id. A file that cannot be read is a warning.",
    params: InRepo.extend({ status: Status.optional() }),
    result: z.object({ tasks: z.array(Task), warnings: z.array(FileWarning) }),
  },
  "task/edit": {
    doc: "Change the given fields of a task, all or none.",
    params: OfTask.extend({
      new_id: TaskId.optional().describe("As in `task/rename`."),
      title: Words.optional(),
      description: z.string().optional(),
      status: Status.optional(),
      expected: z.object({ title: Text, description: Text }).optional().describe(EXPECTED),
    }),
    codes: { new_id: "invalid_task_id" },
    result: OneTask,
  },
  "task/rename": {
    doc: "Give a task another id, unless sessions, dispatches, runs or proofs are on record under this one.",
    params: OfTask.extend({ new_id: TaskId }),
    codes: { new_id: "invalid_task_id" },
    result: OneTask,
  },
  "task/remove": { doc: "Delete a task's file, unless it is being worked on.", params: OfTask, result: Removed },
  "chunk/rename": {
    doc: "The same as `task/rename`, for a chunk.",
    params: OfChunk.extend({ new_id: ChunkId }),
    codes: { new_id: "invalid_chunk_id" },
    result: OneChunk,
  },
  "chunk/remove": {
    doc: "Take a chunk out of its task, unless it is being worked on.",
    params: OfChunk,
    result: Removed,
  },
  "chunk/add": {
    doc: "Add a chunk to a task.",
    params: OfChunk.extend({ title: Words, spec: z.string().default(""), verify: Words.optional() }),
    result: OneChunk,
  },
  "chunk/edit": {
    doc: "Change the given fields of a chunk, all or none. An empty `verify` takes its gate away.",
    params: OfChunk.extend({
      new_id: ChunkId.optional().describe("As in `chunk/rename`."),
      title: Words.optional(),
      spec: z.string().optional(),
      verify: z.string().trim().optional(),
      status: Status.optional(),
      stage: Stage.optional(),
      expected: z.object({ title: Text, spec: Text, verify: Text }).optional().describe(EXPECTED),
    }),
    codes: { new_id: "invalid_chunk_id" },
    result: OneChunk,
  },
  "chunk/clear": {
    doc: "Write a chunk's `dispatch` block. A new one is ready, of low risk, and needs no approval, unless told otherwise.",
    params: OfChunk.extend(Clearance.partial().shape),
    result: OneChunk,
  },
  "chunk/note": {
    doc: "Add a note to a chunk.",
    params: OfChunk.extend({ body: Body }),
    result: OneChunk.extend({ note: Note }),
  },
  "chunk/read": { doc: "Read a chunk, and say whether it may go to an agent.", params: OfChunk, result: Readiness },
  "question/add": { doc: "Ask a question on a chunk.", params: OfChunk.extend({ body: Body }), result: OneQuestion },
  "question/answer": {
    doc: "Answer a question. Where a run's card asked it, the card gets the answer too.",
    params: OfChunk.extend({ question: QuestionId, answer: Body }),
    result: OneQuestion.extend({ run_id: z.string().nullable().describe("The run that got the answer.") }),
  },
  "decision/add": {
    doc: "Record a decision on a chunk.",
    params: OfChunk.extend({ body: Body }),
    result: ChunkIds.extend({ decision: Decision, chunk: Chunk }),
  },
  "work/start": {
    doc: "Make a chunk the active work, so that the Stop hooks link sessions to it.",
    params: OfChunk.extend({
      stage: Stage.optional(),
      project: Words.optional().describe("Where the work is done, relative to the control repo."),
      guard: z.boolean().default(false),
    }),
    result: z.object({ active: ActiveWork }),
  },
  "work/read": { doc: "Say what the active work is.", params: Nothing, result: WorkStatus },
  "work/stop": {
    doc: "Clear the active work.",
    params: Nothing,
    result: z.object({ active: z.null(), cleared: z.boolean() }),
  },
  "review/task": {
    doc: "Give each chunk's proof and cost, across runs, dispatches and sessions.",
    params: OfTask.extend({ full: z.boolean().default(false) }),
    result: z.object({ review: TaskReview }),
  },
  "review/chunk": {
    doc: "Give one chunk's proof and cost, with its runs, dispatches and sessions.",
    params: OfChunk.extend({ full: z.boolean().default(false) }),
    result: z.object({ review: ChunkReview }),
  },
  "board/subscribe": {
    doc: "Receive the backlog, the active work and the dispatches as `board` notifications: all at first, then changes.",
    params: Subscription.extend(InRepo.shape),
    result: Subscription,
  },
} as const;
