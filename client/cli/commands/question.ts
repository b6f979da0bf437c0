import type { Command } from "commander";
import type { Invocation } from "../invocation.ts";
import { paragraphs, suggestion } from "../terminal.ts";
import { decisionList, questionList } from "../views/backlog.ts";
import { onChunk } from "./chunk.ts";

export function addQuestion(program: Command, cli: Invocation): void {
  const questions = program.command("question").description("questions on a chunk; an open one keeps it from agents");
  onChunk(questions, "add", "ask a question")
    .argument("<body>")
    .action((ref: string, body: string) =>
      cli.show("question/add", { caller: cli.caller, ref, body }, ({ question }) =>
        suggestion("Asked. To answer it", `foreman question answer ${ref} ${question.id} TEXT`),
      ),
    );
  onChunk(questions, "answer", "answer a question")
    .argument("<id>")
    .argument("<answer>")
    .action((ref: string, question: string, answer: string) =>
      cli.show("question/answer", { caller: cli.caller, ref, question, answer }, ({ run_id }) =>
        paragraphs(
          "Answered.",
          run_id && suggestion("The run that asked has the answer", `foreman run wait ${run_id}`),
        ),
      ),
    );
  onChunk(questions, "list", "list a chunk's questions").action(async (ref: string) => {
    const { task_id, chunk_id, chunk } = await cli.call("chunk/read", { caller: cli.caller, ref });
    const { questions } = chunk;
    cli.print({ task_id, chunk_id, questions }, () => questionList(questions) || "No questions.");
  });
}

export function addDecision(program: Command, cli: Invocation): void {
  const decisions = program.command("decision").description("decisions on a chunk, which every agent is told");
  onChunk(decisions, "add", "record a decision")
    .argument("<body>")
    .action((ref: string, body: string) =>
      cli.show("decision/add", { caller: cli.caller, ref, body }, () => `Recorded on ${ref}.`),
    );
  onChunk(decisions, "list", "list a chunk's decisions").action(async (ref: string) => {
    const { task_id, chunk_id, chunk } = await cli.call("chunk/read", { caller: cli.caller, ref });
    const { decisions } = chunk;
    cli.print({ task_id, chunk_id, decisions }, () => decisionList(decisions) || "No decisions.");
  });
}
