// Which step of a workflow may become a card's gate, once it has failed in CI.
import { expect, test } from "vitest";
import { commandOfJob, jobUpToStep } from "../../daemon/ecosystems/bar/failed-step.ts";

const FILES = {
  "package.json": JSON.stringify({ scripts: { build: "tsc", release: "npm publish", e2e: "node --test e2e" } }),
  ".github/workflows/ci.yml": `on: pull_request
jobs:
  checks:
    name: All checks
    runs-on: ubuntu-latest
    strategy: { matrix: { node: [20, 22] } }
    env: { STRICT: "1" }
    steps:
      - run: npm ci
      - run: npm run build
      - run: ./tools/rules --all
      - { name: Ship, run: npm run release }
      - { name: Tell, run: "./tools/tell \${{ secrets.KEY }}" }
      - { name: Prepare, run: sudo apt-get install jq }
  mac:
    runs-on: macos-latest
    steps:
      - run: ./tools/sign
`,
};

const files = { paths: Object.keys(FILES), read: async (file: string) => FILES[file] ?? null };

test.each([
  ["All checks (22)", "Run ./tools/rules --all", "export STRICT=1 && npm run build && ./tools/rules --all"],
  ["All checks (20)", "Run npm run build", "export STRICT=1 && npm run build"],
  ["All checks (20)", "Ship", null],
  ["All checks (20)", "Tell", null],
  ["All checks (20)", "Prepare", null],
  ["All checks (20)", "Run rm -rf .", null],
  ["Another job", "Run npm run build", null],
  ["mac", "Run ./tools/sign", null],
])("%s: %s", async (job, step, command) => {
  const found = await jobUpToStep(files, ".", { job, step });
  expect(found && commandOfJob(found)).toBe(command);
});
