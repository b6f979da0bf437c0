// Which steps of a project's CI or scripts are taken as checks, and why the others are left out.
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { findBar } from "../../daemon/ecosystems/bar/find.ts";
import { projectFiles } from "../proof/site.ts";

const scripts = (own) => ({ "package.json": JSON.stringify({ scripts: { test: "node --test", ...own } }) });
const job = (steps, more = {}) => ({
  "runs-on": "ubuntu-latest",
  steps: steps.map((step) => (typeof step === "string" ? { run: step } : step)),
  ...more,
});
const workflow = (jobs, on: unknown = "pull_request") => ({ ".github/workflows/one.yml": stringify({ on, jobs }) });
const ci = (...steps) => workflow({ ci: job(steps) });

async function barOf(files, order = {}) {
  const { jobs, left_out } = await findBar(projectFiles(files), { sweep: "npm test", hasChecks: false, ...order });
  return { jobs, taken: jobs.flatMap(({ commands }) => commands), reasons: left_out.map(({ reason }) => reason) };
}

const LINT = scripts({ lint: "eslint ." });

test.each([
  ["a workflow's steps, less the sweep", { ...LINT, ...ci("npm ci", "npm run lint", "npm test") }, ["npm run lint"]],
  [
    "a script of the project's own",
    { "tools/headers.sh": "grep x", ...ci("sh tools/headers.sh") },
    ["sh tools/headers.sh"],
  ],
  ["a step in its folder", ci({ run: "go vet ./...", "working-directory": "api" }), ["(cd ./api && go vet ./...)"]],
  [
    "a step with its variables",
    ci({ run: "cargo doc", env: { RUSTDOCFLAGS: "-Dwarnings" } }),
    ["RUSTDOCFLAGS=-Dwarnings cargo doc"],
  ],
  [
    "no condition that only sets variables or prints",
    ci('if [ "GCC" == "GCC" ]; then\n  export CC=gcc\nelif test -f a\nthen CC=clang\nelse echo neither\nfi\nmypy .'),
    ["mypy ."],
  ],
  [
    "a condition with a branch that fails",
    ci("if grep -r TODO src; then echo found; exit 1; fi", "if [ -d api ]; then test -f api/LICENSE; fi"),
    [expect.stringContaining("grep -r TODO"), expect.stringContaining("api/LICENSE")],
  ],
  ["an action that stands for a command", ci({ uses: "dominikh/staticcheck-action@v1" }), ["staticcheck ./..."]],
  [
    "each row of a matrix",
    workflow({ ci: job(["$" + "{{ matrix.tool }} ."], { strategy: { matrix: { tool: ["mypy", "flake8"] } } }) }),
    ["mypy .", "flake8 ."],
  ],
  ...["./", "$/"].map((start) => [
    `an action of the project's own, after ${start}`,
    { "act/action.yml": stringify({ runs: job(["tsc --noEmit"]) }), ...ci({ uses: `${start}act` }) },
    ["tsc --noEmit"],
  ]),
  [
    "the check in a script that also publishes",
    { ...scripts({ all: "eslint . && npm publish" }), ...ci("npm run all") },
    ["eslint ."],
  ],
  [
    "the build whose output a later job downloads",
    workflow({
      build: job(["vite build"]),
      types: job([{ uses: "actions/download-artifact@v4" }, "tsc --noEmit"], { needs: "build" }),
    }),
    ["vite build", "vite build", "tsc --noEmit"],
  ],
  [
    "the build that CI leaves to a deployment",
    { ...scripts({ lint: "eslint .", build: "vite build" }), ...ci("npm run lint") },
    ["npm run lint", "npm run build"],
  ],
  [
    "GitLab's jobs",
    { ".gitlab-ci.yml": stringify({ lint: { script: ["ruff check"] }, out: { stage: "deploy", script: ["mypy ."] } }) },
    ["ruff check"],
  ],
  [
    "the scripts, with no CI",
    scripts({ build: "vite build", typecheck: "tsc", lint: "eslint .", deploy: "vercel" }),
    ["npm run build", "npm run typecheck", "npm run lint"],
  ],
  ["a Makefile's targets", { Makefile: "lint:\n\tgo vet ./...\nrelease:\n\tgoreleaser\n" }, ["make lint"]],
  ["pre-commit", { ".pre-commit-config.yaml": "repos: []" }, ["pre-commit run --all-files"]],
  [
    "the scripts, beside a workflow that is no YAML",
    { ...LINT, ".github/workflows/ci.yml": "on: [" },
    ["npm run lint"],
  ],
  ["nothing of a workflow for tags", workflow({ ci: job(["mypy ."]) }, { push: { tags: ["v*"] } }), []],
  ["nothing of a job on Windows", workflow({ ci: job(["mypy ."], { "runs-on": "windows-latest" }) }), []],
  ["nothing of a step for main alone", ci({ run: "mypy .", if: "github.ref == 'refs/heads/main'" }), []],
])("it takes %s", async (_, files, commands) => {
  expect((await barOf(files)).taken).toEqual(commands);
});

const PUBLISHES = "deploys, publishes or pushes";
const SECRET = "$" + "{{ secrets.TOKEN }}";

test.each([
  [ci("npm publish"), PUBLISHES],
  [ci("git push origin HEAD"), PUBLISHES],
  [ci("twine upload dist/*"), PUBLISHES],
  [ci("terraform apply -auto-approve"), PUBLISHES],
  [{ ...scripts({ finish: "npm run last", last: "npm publish" }), ...ci("npm run finish") }, PUBLISHES],
  [{ "check.sh": "git push --tags", ...ci("sh check.sh") }, PUBLISHES],
  [{ "check.js": "process.env.NPM_TOKEN", ...ci("node check.js") }, PUBLISHES],
  [{ Makefile: "all: out\nout:\n\tcargo publish\n", ...ci("make all") }, PUBLISHES],
  [workflow({ ci: job(["mypy ."], { environment: "production" }) }), PUBLISHES],
  [ci({ run: "mypy .", env: { KEY: SECRET } }), "needs a secret"],
  [ci(`mypy --key ${SECRET}`), "needs a secret"],
  [ci("prisma migrate reset --force"), "changes a database"],
  [ci("npm audit"), "asks an outside service"],
  [ci("npx playwright test"), "runs other tests than the sweep"],
  [ci({ run: "mypy .", "continue-on-error": true }), "may fail in CI"],
  [ci("frobnicate --all"), "is not known to be a check"],
])("it leaves a step out, and says why: %#", async (files, reason) => {
  expect(await barOf(files)).toMatchObject({ taken: [], reasons: [reason] });
});

test("a tool that CI installs goes into the checks' own folder, and an address of CI's is not passed on", async () => {
  const env = { MODE: "strict", DATABASE_URL: "postgres://localhost/shop" };
  const { jobs } = await barOf(workflow({ ci: job(["npm install -g cspell", "cspell ."], { env }) }));
  expect(jobs).toMatchObject([{ commands: ["cspell ."], tools: [expect.stringContaining("$FOREMAN_CHECK_TOOLS")] }]);
  expect(jobs[0].env).toEqual({ MODE: "strict" });
});

test("a person's checks stand for those of CI", async () => {
  expect((await barOf({ ...LINT, ...ci("npm run lint") }, { hasChecks: true })).taken).toEqual([]);
});

test("a package is held to the tests of those that use it, also through another", async () => {
  const member = (name, uses = "left-pad") =>
    JSON.stringify({ name, scripts: { test: "node --test" }, dependencies: { [uses]: "*" } });
  const files = {
    "package.json": '{"workspaces":["p/*"]}',
    "p/shop/package.json": member("shop"),
    "p/cart/package.json": member("cart", "shop"),
    "p/till/package.json": member("till", "cart"),
    "p/blog/package.json": member("blog"),
  };
  expect((await barOf(files, { pkg: "p/shop" })).jobs).toMatchObject([
    { commands: ["(cd ../cart && npm test)", "(cd ../till && npm test)"] },
    { commands: ["(cd ../blog && npm test)"], paths: ["p/blog/**"] },
  ]);
});
