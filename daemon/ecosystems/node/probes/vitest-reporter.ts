import type { Outcome } from "../../common/outcomes.ts";
import { describeError, type Recorder } from "../../common/probes/records.ts";
import { OUTSIDE_TESTS, SUITE_SEPARATOR } from "../../common/test-names.ts";
import { restoreConfiguredReporters, type Vitest } from "./vitest-configured.ts";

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

interface Running extends Vitest {
  config: { dangerouslyIgnoreUnhandledErrors?: boolean };
  state: { getFiles(): FileTask[]; getUnhandledErrors(): { VITEST_TEST_PATH?: string }[] };
}

/** A reporter that records a Vitest run. `isOnlyFlag` says that the command line named none of its own. */
export function vitestReporter(record: Recorder<Outcome>, isOnlyFlag: boolean): new () => object {
  let running: Running | undefined;
  const finish = (): void => {
    if (!running) return;
    for (const outcome of running.state.getFiles().flatMap(outcomesOf)) record(outcome);
    const strays = running.config.dangerouslyIgnoreUnhandledErrors ? [] : running.state.getUnhandledErrors();
    for (const error of strays) {
      const file = error.VITEST_TEST_PATH ?? null;
      record({ kind: "test", file, name: OUTSIDE_TESTS, status: "failed", message: describeError(error) });
    }
    running = undefined;
  };
  return class {
    async onInit(vitest: Running): Promise<void> {
      running = vitest;
      if (isOnlyFlag) await restoreConfiguredReporters(vitest);
    }
    // Vitest 4 calls the first, Vitest 2 the second, and Vitest 3 both.
    onTestRunEnd = finish;
    onFinished = finish;
  };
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
