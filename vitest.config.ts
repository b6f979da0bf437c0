import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Those in test/e2e need more than Node and Git. The others only take long. */
const SLOW = [
  "test/e2e/**/*.test.ts",
  "test/{demo/demo,evals/exam,evals/referee,ledger/released}.test.ts",
  "test/proof/{cost,holdout,square}.test.ts",
  "test/runs/{examiner,faults,isolation,review,simulated-orders,simulation,soundness,steering,workspaces}.test.ts",
];
/** Its server counts requests in real time, so other tests' load would decide its result. */
const ALONE = ["test/e2e/rate-limit.test.ts"];
const PATIENT = { testTimeout: 600_000, hookTimeout: 600_000 };

export default defineConfig({
  test: {
    // Tests spend part of their time waiting for processes.
    maxWorkers: availableParallelism() + 1,
    projects: [
      {
        test: {
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: SLOW,
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      { test: { name: "e2e", include: SLOW, exclude: ALONE, ...PATIENT } },
      { test: { name: "alone", include: ALONE, sequence: { groupOrder: 1 }, ...PATIENT } },
    ],
  },
});
