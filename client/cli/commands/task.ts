import type { Command } from "commander";
import type { Status } from "../../../shared/protocol/backlog.ts";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { ParamsIn } from "../../../shared/protocol/methods.ts";
import { plain } from "../../../shared/util/text.ts";
import type { Invocation } from "../invocation.ts";
import { paragraphs, suggestion } from "../terminal.ts";
import { taskPage, taskTable } from "../views/backlog.ts";

export function addInit(program: Command, cli: Invocation): void {
  program
    .command("init")
    .description("start a backlog in this repo, in .foreman/")
    .action(() =>
      cli.show("backlog/init", { caller: cli.caller }, ({ tasks_dir }) =>
        paragraphs(
          plain(`The backlog is in ${tasks_dir}.`),
          suggestion("Add a task", "foreman task add SHOP-7 --title 'Coupon codes'"),
        ),
      ),
    );
}

export function addTask(program: Command, cli: Invocation): void {
  const tasks = program.command("task").description("the backlog's tasks");
  const edit = (task: string, fields: Omit<ParamsIn<"task/edit">, "caller" | "task">): Promise<void> => {
    requireAny(fields, "--title or --description");
    return cli.show("task/edit", { caller: cli.caller, task, ...fields }, (result) => taskTable([result.task]));
  };

  tasks
    .command("add")
    .description("write a new task file")
    .argument("<id>", "such as SHOP-7")
    .requiredOption("--title <text>")
    .option("--source-ref <ref>", "where it comes from, such as a ticket's URL")
    .option("--description <text>")
    .action((task: string, { sourceRef, ...fields }: { title: string; sourceRef?: string; description?: string }) =>
      cli.show("task/add", { caller: cli.caller, task, source_ref: sourceRef, ...fields }, () =>
        paragraphs(
          `Added ${task}.`,
          suggestion("Add a chunk", `foreman chunk add ${task}/NAME --title TEXT --spec-file FILE`),
        ),
      ),
    );
  tasks
    .command("list")
    .description("list tasks")
    .option("--status <status>", "todo, doing, review, done or blocked")
    .action(async ({ status }: { status?: Status }) => {
      const result = await cli.call("task/list", { caller: cli.caller, status });
      for (const { message } of result.warnings) cli.warn(message);
      cli.print(result, () =>
        result.tasks.length > 0 ? taskTable(result.tasks) : "No tasks. Add one with `foreman task add`.",
      );
    });
  tasks
    .command("show")
    .description("show a task and its chunks")
    .argument("<id>")
    .action((id: string) => cli.show("task/read", { caller: cli.caller, task: id }, ({ task }) => taskPage(task)));
  tasks
    .command("status")
    .description("set a task's status")
    .argument("<id>")
    .argument("<status>", "todo, doing, review, done or blocked")
    .action((task: string, status: Status) => edit(task, { status }));
  tasks
    .command("edit")
    .description("change a task's title or description")
    .argument("<id>")
    .option("--title <text>")
    .option("--description <text>")
    .action(edit);
  addRenaming(tasks, cli);
}

function addRenaming(tasks: Command, cli: Invocation): void {
  tasks
    .command("rename")
    .description("give a task another id, while no work is on record under this one")
    .arguments("<id> <new-id>")
    .action((task: string, new_id: string) =>
      cli.show("task/rename", { caller: cli.caller, task, new_id }, (result) => taskTable([result.task])),
    );
  tasks
    .command("remove")
    .description("delete a task's file; a copy is kept")
    .argument("<id>")
    .action((task: string) => cli.show("task/remove", { caller: cli.caller, task }, removedText));
}

export function removedText({ copy }: { copy: string }): string {
  return plain(`Removed. The task's file as it was is kept in ${copy}.`);
}

export function requireAny(fields: object, flags: string): void {
  if (Object.values(fields).every((value) => value === undefined))
    throw new ForemanError("invalid_input", `Say what to change, with ${flags}.`);
}
