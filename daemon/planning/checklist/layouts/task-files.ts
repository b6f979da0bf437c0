// Other tools' task lists as checklists: Task Master's tasks.json and Ralph's prd.json.
import * as z from "zod";
import type { Checklist, Requirement } from "../../../../shared/protocol/checklist.ts";
import { ForemanError, messageOf } from "../../../../shared/protocol/errors.ts";
import { bullets, faultsOf } from "../../../../shared/util/faults.ts";
import { indent, oneLine, some } from "../../../../shared/util/text.ts";
import { unfenced } from "../../../host/typed-text.ts";
import { findCycle } from "../../graph.ts";

const Id = z.union([z.string(), z.number()]).transform(String);
const Ids = z.array(Id).nullish();
const Prose = z.string().nullish();
const Status = z
  .string()
  .nullish()
  .transform((status) =>
    (status ?? "")
      .normalize("NFKC")
      .toLowerCase()
      .replace(/^\W+|\W+$/g, ""),
  );
const Title = z.string().trim().min(1, "must not be blank");

const Subtask = z.object({ title: Title, description: Prose, details: Prose, status: Status });
const Task = Subtask.extend({ id: Id, dependencies: Ids, testStrategy: Prose, subtasks: z.array(Subtask).nullish() });
const TaskMaster = z.object({ tasks: z.array(Task), metadata: z.object({ description: Prose }).nullish() });

const Story = z.object({
  id: Id,
  title: Title,
  description: Prose,
  notes: Prose,
  acceptanceCriteria: z.array(z.string()).nullish(),
  priority: z.coerce.number().nullish().catch(null),
  passes: z.boolean().nullish(),
  dependsOn: Ids,
  dependencies: Ids.catch(null),
});
const Ralph = z.object({ project: Prose, name: Prose, description: Prose, userStories: z.array(Story) });

/** A task in its own file's terms. */
interface Entry {
  id: string;
  title: string;
  details: (string | null | undefined | false)[];
  isClosed: boolean;
  needs: string[];
}

interface TaskList {
  context: string;
  entries: Entry[];
  warnings: string[];
}

const CLOSED = /^(done|completed?|cancell?ed|deferred)$/;
const OPEN = /^(|pending|todo|in.progress|review|blocked)$/;

/** A whole-line comment cannot be part of a JSON string, which holds no line break. */
function withoutComments(text: string): string {
  return unfenced(text).replace(/^[ \t]*(\/\/.*|\/\*.*\*\/[ \t]*)$/gm, "");
}

export function isTaskFile(text: string): boolean {
  return /^\s*(\[\s*)?\{\s*["}]/.test(withoutComments(text));
}

export function readTaskFile(text: string): Checklist {
  const data = parseJson(text);
  const list = "userStories" in data ? ralph(checked(Ralph, data)) : taskMaster(data);
  const { entries, warnings } = list;
  const ids = entries.map(({ id }) => id);
  const repeated = ids.filter((id, index) => ids.indexOf(id) !== index);
  if (repeated.length > 0) throw refusal(`More than one task has the id ${some(repeated)}.`);

  const open = entries.filter((entry) => !entry.isClosed);
  const numbers = new Map(open.map(({ id }, index) => [id, `R${index + 1}`]));
  const lineOf = lineFinder(text, entries);
  const requirements = open.map((entry): Requirement => {
    const unknown = entry.needs.filter((id) => !ids.includes(id));
    if (unknown.length > 0)
      throw refusal(`Task ${entry.id} depends on ${some(unknown)}, which the file does not have.`);
    return {
      id: numbers.get(entry.id) ?? "",
      text: oneLine(entry.title),
      details: entry.details.filter(Boolean).join("\n"),
      verify: null,
      keep: false,
      manual: false,
      line: lineOf(entry),
      depends_on: [...new Set(entry.needs)].flatMap((id) => (id === entry.id ? [] : (numbers.get(id) ?? []))),
    };
  });
  const cycle = findCycle(open.map(({ id, needs }) => ({ id, depends_on: needs.filter((other) => other !== id) })));
  if (cycle) throw refusal(`Its tasks depend on each other in a cycle: ${cycle.join(" → ")}.`);
  const skipped = entries
    .filter((entry) => entry.isClosed)
    .map((entry) => ({ text: oneLine(entry.title), line: lineOf(entry) }));
  return { context: list.context, requirements, skipped, warnings };
}

function taskMaster(data: Record<string, unknown>): TaskList {
  const tags = Object.keys(data).filter(
    (key) => z.object({ tasks: z.array(z.unknown()).min(1) }).safeParse(data[key]).success,
  );
  const tag =
    "tasks" in data ? null : (tags.find((name) => name === "master") ?? (tags.length === 1 ? tags[0] : undefined));
  if (tag === undefined) {
    throw refusal(
      tags.length > 0
        ? `It has the tags ${some(tags)}, and none is "master". Give one alone: jq '.["${tags[0]}"]' tasks.json | foreman run -`
        : 'It has neither Task Master\'s "tasks" nor Ralph\'s "userStories".',
    );
  }
  const { tasks, metadata } = checked(TaskMaster, tag === null ? data : data[tag]);
  const others = tag === null ? [] : tags.filter((name) => name !== tag);
  const describe = ({ title, description, details, status }: z.infer<typeof Subtask>): string =>
    [`- ${title}${CLOSED.test(status) ? ` (${status})` : ""}`, indent(description ?? ""), indent(details ?? "")]
      .filter(Boolean)
      .join("\n");
  const entries = tasks.map((task) => ({
    id: task.id,
    title: task.title,
    // A test strategy there is prose, not a command.
    details: [
      task.description,
      task.details,
      ...(task.subtasks ?? []).map(describe),
      task.testStrategy && `How to test it: ${task.testStrategy}`,
    ],
    isClosed: CLOSED.test(task.status),
    // 3.1 is a subtask of task 3.
    needs: (task.dependencies ?? []).map((id) =>
      tasks.some((other) => other.id === id) ? id : id.replace(/\..*/, ""),
    ),
  }));
  const odd = tasks.filter(({ status }) => !CLOSED.test(status) && !OPEN.test(status));
  const warnings = [
    ...(others.length > 0 ? [`Only the tag "${tag}" was read, not ${some(others)}.`] : []),
    ...odd.map(({ id, status }) => `Task ${id} has the unknown status "${status}", and counts as open.`),
  ];
  return { context: metadata?.description ?? "", entries, warnings };
}

/** Ralph works through its stories by priority, so where none names a dependency, that order is the dependency. */
function ralph({ project, name, description, userStories: stories }: z.infer<typeof Ralph>): TaskList {
  const queue = stories.filter(({ passes }) => !passes).toSorted((a, b) => (a.priority ?? 1e9) - (b.priority ?? 1e9));
  const isExplicit = stories.some((story) => story.dependsOn ?? story.dependencies);
  const before = (story: z.infer<typeof Story>): string[] =>
    queue
      .slice(0, Math.max(queue.indexOf(story), 0))
      .slice(-1)
      .map(({ id }) => id);
  const entries = stories.map((story) => ({
    id: story.id,
    title: story.title,
    details: [story.description, bullets(story.acceptanceCriteria ?? []), story.notes],
    isClosed: story.passes === true,
    needs: isExplicit ? (story.dependsOn ?? story.dependencies ?? []) : before(story),
  }));
  const title = project ?? name;
  return { context: [title && `# ${title}`, description].filter(Boolean).join("\n\n"), entries, warnings: [] };
}

function parseJson(text: string): Record<string, unknown> {
  try {
    const data = JSON.parse(withoutComments(text).trim());
    return Array.isArray(data) ? { tasks: data } : data;
  } catch (error) {
    throw refusal(`It looks like JSON, but is not valid: ${messageOf(error)}`);
  }
}

function checked<T>(schema: z.ZodType<T>, data: unknown): T {
  const parsed = schema.safeParse(data);
  if (!parsed.success) throw refusal(`\n${bullets(faultsOf(parsed.error).slice(0, 10))}`);
  return parsed.data;
}

function refusal(cause: string): ForemanError {
  return new ForemanError("invalid_input", `The task file cannot be read. ${cause}`);
}

/** JSON.parse keeps no positions, so each task is found by its title, after the one before. */
function lineFinder(text: string, entries: readonly Entry[]): (entry: Entry) => number {
  const lines = new Map<Entry, number>();
  let offset = 0;
  let line = 1;
  for (const entry of entries) {
    const found = Math.max(text.indexOf(JSON.stringify(entry.title), offset + 1), offset);
    line += text.slice(offset, found).split("\n").length - 1;
    offset = found;
    lines.set(entry, line);
  }
  return (entry) => lines.get(entry) ?? 1;
}
