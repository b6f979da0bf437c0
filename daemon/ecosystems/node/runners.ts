import path from "node:path";
import { readOutcomes } from "../common/outcomes.ts";
import { observingTests } from "../common/reader.ts";
import type { Runners } from "../ecosystem.ts";
import { readBun } from "./bun.ts";
import { withScriptCanary } from "./canary.ts";
import { readNodeTest, showsEmptyNodeRun } from "./node-test.ts";
import { readTap } from "./tap.ts";

/** `bun run` starts scripts that call `bun test`, so the shim goes back on PATH, unless it has only found itself again. */
const STAY_FOR_SCRIPTS = `if [ "$1" != test ] && [ "$FOREMAN_SHIMMED" != "bun $*" ]; then
  export FOREMAN_SHIMMED="bun $*" PATH="$here$PATH"
fi`;

export const NODE_RUNNERS: Runners = {
  readers: {
    "node:test": readNodeTest,
    vitest: readOutcomes,
    jest: readOutcomes,
    mocha: readOutcomes,
    ava: readOutcomes,
    playwright: readOutcomes,
    tap: readTap,
    bun: readBun,
  },
  withBrowser: ["playwright"],
  loaders: (probes) => [
    { variable: "NODE_OPTIONS", separator: " ", text: `--require ${JSON.stringify(`${probes}/preload.cjs`)}` },
  ],
  shims: (probes) => [{ programs: ["bun"], script: `${STAY_FOR_SCRIPTS}\n${observingTests(probes, "bun-shim")}` }],
  inherited: ["NODE_TEST_CONTEXT", "npm_lifecycle_script"],
  withoutCaches: (_, scratch) => ({
    NX_SKIP_NX_CACHE: "true",
    NX_DISABLE_NX_CACHE: "true",
    NX_NO_CLOUD: "true",
    // It would outlive the command, and start tasks with another command's variables.
    NX_DAEMON: "false",
    // Turborepo then reads nothing, but still writes.
    TURBO_FORCE: "true",
    TURBO_CACHE_DIR: path.join(scratch, "turbo"),
    TURBO_REMOTE_CACHE_READ_ONLY: "true",
    TURBO_DAEMON: "false",
    WIREIT_CACHE: "none",
    MOON_CACHE: "off",
    RUSH_BUILD_CACHE_ENABLED: "0",
  }),
  fromOutput: (output) => (showsEmptyNodeRun(output) ? { runner: "node:test", unloadable: [] } : null),
  withCanary: withScriptCanary,
};
