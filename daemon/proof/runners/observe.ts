import { mkdir, readFile } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import type { Env } from "../../../shared/util/env.ts";
import { parseJson } from "../../../shared/util/json.ts";
import { plain } from "../../../shared/util/text.ts";
import { fromAll } from "../../ecosystems/all.ts";
import type { Findings, Reader, Worktree } from "../../ecosystems/common/reader.ts";
import type { Diagnostic, ScriptStep, TestReport, Unloadable } from "../../ecosystems/common/report.ts";
import { listFiles } from "../../ecosystems/list-files.ts";
import { isTestSide } from "../../ecosystems/test-files.ts";
import { isInside, readTail } from "../../host/files.ts";
import { assemble } from "./assemble.ts";
import { diagnosticsIn } from "./diagnostics.ts";
import { instrument } from "./instrument.ts";
import { watchJunit } from "./junit-files.ts";
import { hasSteps, readSteps } from "./steps.ts";

/** Where and how one test command will run. */
export interface TestSite {
  /** The worktree, as a real path. */
  root: string;
  /** The command's working directory, if that is not the root. */
  cwd?: string;
  /** Its files, where the caller has just listed them. */
  files?: readonly string[];
  /** An empty folder outside the worktree, for this one command. */
  scratch: string;
  command: string;
  env: Env;
  /** Tell its steps apart although it calls no test script. */
  hasSteps?: boolean;
}

export interface Observation {
  /** The environment to run the command in, unchanged, under `sh -c`. */
  env: Env;
  /** Call it when the command has ended. Null means that no known runner took part, so the exit code counts. */
  read(outputFile: string): Promise<TestReport | null>;
  /** The steps whose exit codes were kept from the command, so that it went on. */
  readSteps(): Promise<ScriptStep[]>;
  readDiagnostics(outputFile: string): Promise<Diagnostic[]>;
}

const READERS: Record<string, Reader | undefined> = Object.fromEntries(
  fromAll(({ runners }) => Object.entries(runners?.readers ?? {})),
);

/** The first line of every probe's file. */
const Header = z.object({ runner: z.string(), cwd: z.string() });

const OUTPUT_TAIL_BYTES = 256 * 1024;
const DIAGNOSTICS_BYTES = 8 * 2 ** 20;

/** Prepares to get results per test from whichever runners a command reaches. */
export async function observeTests(site: TestSite): Promise<Observation> {
  const { root, cwd = root, scratch, command, env } = site;
  const files = site.files ?? (await listFiles(root));
  const records = path.join(scratch, "records");
  const junitTarget = path.join(scratch, "junit.xml");
  await mkdir(records, { recursive: true });
  const steps = path.join(scratch, "steps");
  await mkdir(steps);
  const instrumented = await instrument(env, scratch, records, site.hasSteps || hasSteps(command) ? steps : undefined);
  const readJunit = await watchJunit(files, junitTarget);

  async function read(outputFile: string): Promise<TestReport | null> {
    const worktree: Worktree = { root, cwd, files: await listFiles(root) };
    const probed = await readProbes(records, worktree);
    const findings = probed.map((process) => process.findings);
    const runners = new Set(probed.map((process) => process.runner));

    const junit = await readJunit(worktree, findings);
    const output = probed.length === 0 ? plain(await readTail(outputFile, OUTPUT_TAIL_BYTES)) : "";
    if (junit) runners.add("junit");
    const unloadable: Unloadable[] = [];
    for (const shown of fromAll((ecosystem) => ecosystem.runners?.fromOutput?.(output))) {
      // Source that does not compile is a failed build, and says nothing of any test.
      const ofTests = shown.unloadable.filter(
        ({ file }) => isInside(root, file) && isTestSide(path.relative(root, file), []),
      );
      if (ofTests.length > 0 || shown.unloadable.length === 0) runners.add(shown.runner);
      unloadable.push(...ofTests);
    }
    if (runners.size === 0) return null;
    return {
      runners: [...runners].sort(),
      ...assemble(root, [...findings, ...(junit ?? []), { tests: [], unloadable }]),
    };
  }

  const paths = files.map((file) => file.slice(root.length + 1));
  return {
    env: { ...instrumented, FOREMAN_JUNIT: junitTarget },
    read,
    readSteps: () => readSteps(steps, root, paths),
    async readDiagnostics(outputFile) {
      const output = await readTail(outputFile, DIAGNOSTICS_BYTES);
      return diagnosticsIn(output.replaceAll(`${root}/`, ""), paths, path.relative(root, cwd));
    },
  };
}

async function readProbes(folder: string, worktree: Worktree): Promise<{ runner: string; findings: Findings }[]> {
  const probed = [];
  for (const file of await listFiles(folder)) {
    const [first, ...records] = (await readFile(file, "utf8")).split("\n").map(parseJson);
    const header = Header.safeParse(first).data;
    // A runner at work elsewhere was started by the tests of a runner that Foreman does not know.
    const read = header && isInside(worktree.root, header.cwd) ? READERS[header.runner] : undefined;
    if (header && read) probed.push({ runner: header.runner, findings: await read(records, worktree) });
  }
  return probed;
}
