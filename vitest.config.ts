import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type Reporter, type TestSpecification } from "vitest/node";

/** Those in test/e2e need more than Node and Git. The others would take `npm test` over four minutes on two cores. */
const SLOW = [
  "test/e2e/**/*.test.ts",
  "test/agents/programs.test.ts",
  "test/app/without-browser.test.ts",
  "test/backlog/{backlog,task-run}.test.ts",
  "test/demo/demo.test.ts",
  "test/dispatch/*.test.ts",
  "test/evals/{exam,referee}.test.ts",
  "test/ledger/released.test.ts",
  "test/models/{caching,ollama,providers}.test.ts",
  "test/proof/{cost,holdout,script-runners,square}.test.ts",
  "test/rpc/hosted.test.ts",
  "test/runs/{accept,awaited-cards,briefing,commits,controls,evidence,faults,git,grades,installs,isolation}.test.ts",
  "test/runs/{estimate,landing,looking,notify,projection,sweep-ahead}.test.ts",
  "test/runs/{orders,package,planned-work,project-bar,rebase-merge,review,run-work,steering,workspaces}.test.ts",
  "test/sessions/capture.test.ts",
  "test/views/tui.test.ts",
];
/** Its server counts requests in real time, so other tests' load would decide its result. */
const ALONE = ["test/e2e/rate-limit.test.ts"];
/** Vitest's own limit of one second is often over on a busy machine. */
const POLLING = { poll: { timeout: 60_000 } };
const PATIENT = { testTimeout: 600_000, hookTimeout: 600_000, expect: POLLING };
/** Maven and Gradle end within seconds, before optimised code or a parallel collector could repay its cost. */
const SHORT_LIVED_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

/** Small files that take long. */
const STARTED_FIRST = [
  "test/e2e/machine.test.ts",
  "test/e2e/proof-demo.test.ts",
  "test/e2e/proof-node.test.ts",
  "test/e2e/proof-runners.test.ts",
  "test/runs/examiner.test.ts",
  "test/runs/soundness.test.ts",
];

/** In a new checkout Vitest starts the largest files first, so a small, slow one would end alone, beside idle cores. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const sorted = await super.sort(files);
    const first = sorted.filter(({ moduleId }) => STARTED_FIRST.some((file) => moduleId.endsWith(file)));
    return [...first, ...sorted.filter((file) => !first.includes(file))];
  }
}

/** A long run's log is read from its end, where the details of one failure can hide the names of the others. */
const FAILURES_LAST: Reporter = {
  onTestRunEnd(modules) {
    for (const test of modules.flatMap(({ children }) => [...children.allTests("failed")])) {
      const [error] = test.result().errors ?? [];
      const place = /\btest\/\S+:\d+/.exec(error?.stack ?? "")?.[0] ?? test.module.relativeModuleId;
      console.log(`Failed: ${place}: ${test.fullName}\n  ${error?.message.slice(0, 300).replaceAll("\n", " ")}`);
    }
  },
};

export default defineConfig({
  test: {
    reporters: ["default", FAILURES_LAST],
    // Tests spend part of their time waiting for processes.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: SlowFirst },
    projects: [
      {
        test: {
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: SLOW,
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: POLLING,
        },
      },
      {
        test: {
          name: "e2e",
          include: SLOW,
          exclude: ALONE,
          env: { JAVA_TOOL_OPTIONS: SHORT_LIVED_JVM },
          ...PATIENT,
        },
      },
      { test: { name: "alone", include: ALONE, sequence: { groupOrder: 1 }, ...PATIENT } },
    ],
  },
});
