// Reads one task file, as people write and save it.
import { isUtf8 } from "node:buffer";
import path from "node:path";
import { type Document, isNode } from "yaml";
import * as z from "zod";
import { Chunk, Clearance, Decision, Note, Question, Stage, Status, Task } from "../../shared/protocol/backlog.ts";
import { type ErrorCode, ForemanError, messageOf } from "../../shared/protocol/errors.ts";
import { faultsOf } from "../../shared/util/faults.ts";
import { parseAsText } from "../host/yaml-edit.ts";

/** A key that is missing and a key with nothing after it read the same. */
function orElse<Schema extends z.ZodType>(schema: Schema, fallback: z.output<Schema>): z.ZodType<z.output<Schema>> {
  return schema.nullish().transform((value) => value ?? fallback);
}

function uniqueList<Item extends { id: string }>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  const list = z.array(item).superRefine((items, context) => {
    const seen = new Set<string>();
    for (const [index, { id }] of items.entries()) {
      if (seen.has(id)) context.addIssue({ code: "custom", path: [index], message: `the id ${id} is used twice` });
      seen.add(id);
    }
  });
  return orElse(list, []);
}

const UTC = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z$/;

/** Other YAML writers spell a time with a space, an offset or no zone. In YAML, no zone means UTC. */
const Time = z
  .string()
  .transform((text) => (/^\S+[ T][\d:.]+$/.test(text) ? `${text}Z` : text))
  .refine((text) => /^\d{4}-/.test(text) && Date.parse(text) >= 0, "must be a time, such as 2026-03-02T09:00:00Z")
  .transform((text) => (UTC.test(text) ? text : new Date(text).toISOString()));

const Title = z.string().regex(/\S/, "must not be blank");
const OptionalText = orElse(z.string().nullable(), null);
const Times = { created_at: Time, updated_at: Time };

const StoredQuestion = Question.extend({
  asked_at: Time,
  answered_at: orElse(Time.nullable(), null),
  answer: OptionalText,
})
  .refine(({ status, answer }) => status === "open" || answer !== null, "an answered question needs its answer")
  // Who types an answer seldom sets the status too. One with its time has been opened again on purpose.
  .transform((one) => (one.answer?.trim() && !one.answered_at ? { ...one, status: "answered" as const } : one));

const StoredChunk = Chunk.extend({
  title: Title,
  spec: orElse(z.string(), ""),
  status: orElse(Status, "todo"),
  stage: orElse(Stage, "discovery"),
  verify: OptionalText.transform((gate) => gate?.trim() || null),
  ...Times,
  notes: orElse(z.array(Note.extend({ ts: Time })), []),
  questions: uniqueList(StoredQuestion),
  decisions: uniqueList(Decision.extend({ decided_at: Time })),
  dispatch: orElse(Clearance.nullable(), null),
});

const StoredTask = Task.extend({
  schema_version: z.literal("1", "must be 1").transform(Number),
  title: Title,
  source_ref: OptionalText,
  description: OptionalText,
  status: orElse(Status, "todo"),
  ...Times,
  chunks: uniqueList(StoredChunk),
});

/** By the place of a bad value, without its list positions. */
const VALUE_CODES: Partial<Record<string, ErrorCode>> = {
  id: "invalid_task_id",
  status: "invalid_status",
  "chunks.id": "invalid_chunk_id",
  "chunks.status": "invalid_status",
  "chunks.stage": "invalid_stage",
  "chunks.questions.id": "invalid_question_id",
  "chunks.decisions.id": "invalid_decision_id",
};

export class BrokenFile extends ForemanError {
  constructor(
    readonly file: string,
    readonly line: number,
    problem: string,
    code: ErrorCode = "invalid_task_yaml",
  ) {
    super(code, `${file}:${line}: ${problem}`, { path: file, line });
  }
}

/** Throws a `BrokenFile`. */
export function parseTask(file: string, bytes: Uint8Array): Task {
  const text = new TextDecoder().decode(bytes);
  const broken = (offset: number, problem: string, code?: ErrorCode): BrokenFile =>
    new BrokenFile(file, text.slice(0, offset).split("\n").length, problem, code);
  if (!isUtf8(bytes)) throw broken(text.indexOf("\ufffd"), "it is not UTF-8. Save it as UTF-8 text.");

  const document = parseAsText(text);
  const [fault] = document.errors;
  if (fault) throw broken(...(knownCause(text) ?? [fault.pos[0], `${fault.message.replace(/ at line \d.*/s, "")}.`]));
  const parsed = StoredTask.safeParse(dataOf(document, file), { reportInput: true });
  if (!parsed.success) {
    const [{ path: place, input }] = parsed.error.issues as [z.core.$ZodIssue];
    const code =
      input === undefined ? undefined : VALUE_CODES[place.filter((key) => typeof key === "string").join(".")];
    throw broken(...(knownCause(text) ?? [offsetOf(document, place), `${faultsOf(parsed.error)[0]}.`]), code);
  }
  const { id } = parsed.data;
  if (`${id}.yaml` !== path.basename(file))
    throw broken(offsetOf(document, ["id"]), `its id is ${id}, so the file must be named ${id}.yaml.`);
  return parsed.data;
}

function dataOf(document: Document, file: string): unknown {
  try {
    return document.toJS() ?? {};
  } catch (error) {
    throw new BrokenFile(file, 1, messageOf(error));
  }
}

const CAUSES: [RegExp, string][] = [
  [/^<{7} /m, "it has an unresolved Git conflict."],
  [/^[ -]*(?:\w+:)?\u00a0/m, "it has a no-break space, as pasted text often does. Type a plain space there."],
  [/\r(?!\n)/, "its lines end in a bare carriage return. Save it with LF or CRLF line ends."],
  [/^```/m, "it has a Markdown fence. Remove the ``` lines."],
];

/** What the parser would report only as its consequence. */
function knownCause(text: string): [number, string] | undefined {
  const cause = CAUSES.find(([pattern]) => pattern.test(text));
  return cause && [text.search(cause[0]), cause[1]];
}

/** Of the value, or where that is missing, of the nearest thing around it. */
function offsetOf(document: Document, place: readonly PropertyKey[]): number {
  const node = document.getIn(place, true);
  if (isNode(node)) return node.range?.[0] ?? 0;
  return place.length > 0 ? offsetOf(document, place.slice(0, -1)) : 0;
}
