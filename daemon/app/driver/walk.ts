// Runs one walkthrough with Playwright's test runner, in a folder of its own, so that the project needs no Playwright.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import type { JSONReport, JSONReportSuite } from "playwright/types/testReporter";
import { plain } from "../../../shared/util/text.ts";
import type { DriverSetup, Walk, WalkedTest, WalkOrder } from "./messages.ts";
import { NO_BROWSER, WALK_VARIABLE } from "./messages.ts";
import { DESKTOP } from "./view.ts";

const TEST_MS = 90_000;
const ALL_MS = 5 * 60_000;
const NAVIGATION_MS = 60_000;
const FIXTURES = path.join(import.meta.dirname, "fixtures.cjs");

export async function walk({ content, ...order }: WalkOrder, url: string, setup: DriverSetup): Promise<Walk> {
  const folder = await mkdtemp(path.join(setup.scratch, "walk-"));
  const settings = {
    timeout: TEST_MS,
    globalTimeout: ALL_MS,
    workers: 1,
    forbidOnly: true,
    reporter: [["json", { outputFile: "report.json" }]],
    outputDir: "output",
    captureGitInfo: { commit: false, diff: false },
    build: { external: [`${import.meta.dirname}/*`] },
    expect: { timeout: order.patienceMs },
    use: {
      baseURL: url,
      viewport: DESKTOP,
      ignoreHTTPSErrors: true,
      actionTimeout: order.patienceMs,
      navigationTimeout: NAVIGATION_MS,
      launchOptions: { executablePath: setup.browser ?? undefined },
    },
  };
  const files = {
    "walkthrough.spec.cts": content,
    "modules/@playwright/test.js": `module.exports = require(${JSON.stringify(FIXTURES)});`,
    // No settings of a folder above may apply.
    "package.json": "{}",
    "tsconfig.json": "{}",
    "playwright.config.cjs": `module.exports = ${JSON.stringify(settings)};`,
  };
  await mkdir(path.join(folder, "modules/@playwright"), { recursive: true });
  for (const [name, text] of Object.entries(files)) await writeFile(path.join(folder, name), text);

  const program = path.join(path.dirname(require.resolve("playwright/package.json")), "cli.js");
  // The app's variables may set Node or Playwright up for the project's own tests.
  const { PATH, HOME, TMPDIR, LANG } = process.env;
  const env = {
    PATH,
    HOME,
    TMPDIR,
    LANG,
    NODE_PATH: path.join(folder, "modules"),
    [WALK_VARIABLE]: JSON.stringify({ ...order, hasBrowser: Boolean(setup.browser) }),
  };
  await once(spawn(process.execPath, [program, "test"], { cwd: folder, env, stdio: ["ignore", 2, 2] }), "exit");

  const text = await readFile(path.join(folder, "report.json"), "utf8").catch(() => null);
  if (!text) return { tests: [], fault: "It ends the test runner." };
  const { suites, errors }: JSONReport = JSON.parse(text.replaceAll(`${folder}/`, ""));
  const tests = suites.flatMap((file) => testsIn(file, []));
  const fault = tests.length > 0 ? null : plain(errors[0]?.message ?? "All of its tests are skipped.");
  return { tests, fault };
}

function testsIn({ specs, suites = [] }: JSONReportSuite, groups: readonly string[]): WalkedTest[] {
  const own = specs.flatMap(({ title, tests: [test] }): WalkedTest[] => {
    const result = test?.results[0];
    // A test that is marked as failing or skipped claims nothing.
    if (!result || result.status === "skipped" || test.expectedStatus !== "passed") return [];
    const message = plain(result.error?.message ?? "").slice(0, 1500);
    const body = result.attachments.find(({ name }) => name === "foreman")?.body;
    const seen = body ? JSON.parse(Buffer.from(body, "base64").toString()) : { view: null, hasWritten: false };
    const isUnseen = message.includes(NO_BROWSER) || message.includes("browserType.launch:");
    const status = result.status === "passed" ? "passed" : isUnseen ? "unseen" : "failed";
    return [{ name: [...groups, title].join(" > "), status, message, durationMs: result.duration, ...seen }];
  });
  return [...own, ...suites.flatMap((suite) => testsIn(suite, [...groups, suite.title]))];
}
