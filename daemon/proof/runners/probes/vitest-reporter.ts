import { OUTSIDE_TESTS, SUITE_SEPARATOR } from "../names.ts";
import type { Outcome } from "../outcomes.ts";
import { handover, RECORDER } from "./handover.ts";
import { describeError } from "./records.ts";

/** The part of Vitest's task tree that is the same in all its versions. */
interface Task {
  name: string;
  tasks?: Task[];
  result?: { state: string; errors?: { diff?: string }[] };
}

interface FileTask extends Task {
  filepath: string;
  projectName?: string;
}

/** Records the results of a Vitest run. */
export default class ForemanReporter {
  #files: () => FileTask[] = () => [];

  onInit(vitest: { state: { getFiles(): FileTask[] } }): void {
    this.#files = () => vitest.state.getFiles();
  }

  onTestRunEnd(): void {
    const files = this.#files();
    // Vitest 3 calls both hooks.
    this.#files = () => [];
    for (const outcome of files.flatMap(outcomesOf)) handover[RECORDER]?.(outcome);
  }

  /** The same hook before Vitest 3. */
  onFinished(): void {
    this.onTestRunEnd();
  }
}

function outcomesOf(file: FileTask): Outcome[] {
  const failure = failureOf(file);
  if (failure && !file.tasks?.length) {
    return failure.includes("No test suite found")
      ? []
      : [{ kind: "unloadable", file: file.filepath, message: failure }];
  }
  const project = file.projectName ? [`[${file.projectName}]`] : [];
  const tasks = [...(file.tasks ?? []), ...(failure ? [{ name: OUTSIDE_TESTS, result: file.result }] : [])];
  return tasks.flatMap((task) => testsOf(task, project, file.filepath));
}

function testsOf(task: Task, suites: string[], file: string): Outcome[] {
  const names = [...suites, task.name];
  const message = failureOf(task);
  const children = task.tasks?.flatMap((child) => testsOf(child, names, file));
  // A suite has errors of its own only when one of its hooks failed.
  if (children && !message) return children;
  const state = task.result?.state;
  const status = state === "pass" ? "passed" : state === "fail" ? "failed" : "skipped";
  return [...(children ?? []), { kind: "test", file, name: names.join(SUITE_SEPARATOR), status, message }];
}

function failureOf({ result }: Task): string | null {
  const error = result?.state === "fail" ? result.errors?.[0] : undefined;
  return error ? `${describeError(error)}\n${error.diff ?? ""}` : null;
}
