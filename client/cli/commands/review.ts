import type { Command } from "commander";
import type { Invocation } from "../invocation.ts";
import { chunkReviewPage, taskReviewPage } from "../views/review.ts";

export function addReview(program: Command, cli: Invocation): void {
  program
    .command("review")
    .description("show a task's or a chunk's proof, and its cost across runs, dispatches and sessions")
    .argument("<ref>", "TASK or TASK/CHUNK")
    .option("--full", "with the sessions' prompts and tool calls")
    .action(async (ref: string, { full }: { full?: boolean }) => {
      const { caller } = cli;
      const { review } = await (ref.includes("/")
        ? cli.call("review/chunk", { caller, ref, full })
        : cli.call("review/task", { caller, task: ref, full }));
      cli.print({ review }, () => (review.type === "task" ? taskReviewPage(review) : chunkReviewPage(review)));
    });
}
