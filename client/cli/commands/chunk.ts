import type { Command } from "commander";
import type { Clearance, Stage, Status } from "../../../shared/protocol/backlog.ts";
import type { ParamsIn } from "../../../shared/protocol/methods.ts";
import { readinessOf } from "../../../shared/view/readiness.ts";
import { type Invocation, readDocument } from "../invocation.ts";
import { chunkPage, chunkTable, readinessText } from "../views/backlog.ts";
import { removedText, requireAny } from "./task.ts";

interface ChunkFlags {
  title?: string;
  specFile?: string;
  verify?: string;
}

interface ClearanceFlags {
  status?: Clearance["status"];
  risk?: Clearance["risk_level"];
  approval?: Clearance["approval_required"];
  allow?: string[];
  block?: string[];
}

/** A subcommand whose first argument is a chunk. */
export function onChunk(parent: Command, name: string, description: string): Command {
  return parent.command(name).description(description).argument("<ref>", "TASK/CHUNK");
}

export function addChunk(program: Command, cli: Invocation): void {
  const chunks = program.command("chunk").description("a task's chunks: their specs, notes and readiness");
  addWriting(chunks, cli);
  addReading(chunks, cli);
  onChunk(chunks, "rename", "give a chunk another id, while no work is on record under this one")
    .argument("<new-id>")
    .action((ref: string, new_id: string) =>
      cli.show("chunk/rename", { caller: cli.caller, ref, new_id }, ({ task_id, chunk }) =>
        chunkTable(task_id, [chunk]),
      ),
    );
  onChunk(chunks, "remove", "take a chunk out of its task; a copy of the file is kept").action((ref: string) =>
    cli.show("chunk/remove", { caller: cli.caller, ref }, removedText),
  );
}

async function specIn(file: string | undefined): Promise<string | undefined> {
  return file === undefined ? undefined : (await readDocument(file, "spec", "spec_file_read_failed")).text;
}

function addWriting(chunks: Command, cli: Invocation): void {
  const withText = (command: Command): Command =>
    command
      .option("--spec-file <file>", "- for standard input")
      .option("--verify <command>", "its gate: the tests that prove it");
  const edit = async (ref: string, fields: Omit<ParamsIn<"chunk/edit">, "caller" | "ref">): Promise<void> => {
    requireAny(fields, "--title, --spec-file or --verify");
    const result = await cli.call("chunk/edit", { caller: cli.caller, ref, ...fields });
    cli.print(result, () => chunkTable(result.task_id, [result.chunk]));
  };

  withText(onChunk(chunks, "add", "add a chunk").requiredOption("--title <text>")).action(
    async (ref: string, { title = "", specFile, verify }: ChunkFlags) => {
      const spec = await specIn(specFile);
      await cli.show("chunk/add", { caller: cli.caller, ref, title, verify, spec }, () => `Added ${ref}.`);
    },
  );
  withText(onChunk(chunks, "edit", "change a chunk's title, spec or gate").option("--title <text>")).action(
    async (ref: string, { specFile, ...fields }: ChunkFlags) => edit(ref, { ...fields, spec: await specIn(specFile) }),
  );
  onChunk(chunks, "status", "set a chunk's status")
    .argument("<status>", "todo, doing, review, done or blocked")
    .action((ref: string, status: Status) => edit(ref, { status }));
  onChunk(chunks, "stage", "set a chunk's stage")
    .argument("<stage>", "discovery, plan, implement or review")
    .action((ref: string, stage: Stage) => edit(ref, { stage }));
  onChunk(chunks, "note", "add a note")
    .argument("<body>")
    .action((ref: string, body: string) =>
      cli.show("chunk/note", { caller: cli.caller, ref, body }, () => `Noted on ${ref}.`),
    );
  onChunk(chunks, "dispatch", "clear a chunk for an agent; at first it is ready, of low risk, and needs no approval")
    .option("--status <status>", "ready, needs_context or blocked")
    .option("--risk <level>", "low, medium or high")
    .option("--approval <stage>", "none, plan, implement or review")
    .option("--allow <action...>", "what the agent may do, in your own words")
    .option("--block <action...>", "what it may not")
    .action(async (ref: string, { status, risk, approval, allow, block }: ClearanceFlags) => {
      const fields = {
        status,
        risk_level: risk,
        approval_required: approval,
        allowed_actions: allow,
        blocked_actions: block,
      };
      const result = await cli.call("chunk/clear", { caller: cli.caller, ref, ...fields });
      cli.print(result, () => readinessText(readinessOf(result.task_id, result.chunk)));
    });
}

function addReading(chunks: Command, cli: Invocation): void {
  chunks
    .command("list")
    .description("list a task's chunks")
    .argument("<task>")
    .action(async (id: string) => {
      const { task } = await cli.call("task/read", { caller: cli.caller, task: id });
      cli.print({ task_id: task.id, chunks: task.chunks }, () => chunkTable(task.id, task.chunks));
    });
  onChunk(chunks, "show", "show a chunk, with its spec, questions, decisions and notes").action(async (ref: string) => {
    const readiness = await cli.call("chunk/read", { caller: cli.caller, ref });
    cli.print({ task_id: readiness.task_id, chunk: readiness.chunk }, () => chunkPage(readiness));
  });
  onChunk(chunks, "ready", "say whether a chunk may go to an agent, and if not, why").action((ref: string) =>
    cli.show("chunk/read", { caller: cli.caller, ref }, readinessText),
  );
}
