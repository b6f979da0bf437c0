// Marks a folder. It asks no model and knows nothing of the proof: a test passes if its own process exits with 0.

import { cp } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { detectSweep } from "../../daemon/ecosystems/detect.ts";
import { createCheckout } from "../../daemon/git/checkout.ts";
import { treeWith, untrackedIn } from "../../daemon/git/snapshot.ts";
import { inTempFolder, readEnds } from "../../daemon/host/files.ts";
import { Halt } from "../../daemon/host/interruption.ts";
import { programOnPath } from "../../daemon/host/programs.ts";
import { WorkLog } from "../../daemon/host/work-log.ts";
import { NO_GRANTS } from "../../daemon/sandbox/site.ts";
import { redactor } from "../../daemon/secrets/mask.ts";
import type { Project } from "../../daemon/workspaces/project.ts";
import { filesAt } from "../../daemon/workspaces/tree-files.ts";
import { Workspaces } from "../../daemon/workspaces/workspaces.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Plan } from "../../shared/protocol/plan.ts";
import type { Env } from "../../shared/util/env.ts";
import { shellWord } from "../../shared/util/text.ts";
import type { Venue } from "../venue.ts";
import type { Papers } from "./papers.ts";

export const Marks = z.object({
  /** By the referee's own tests. Only these count. */
  requirements: z.record(z.string(), z.boolean()),
  /** Each card's gate, by its exit code. */
  gates: z.record(z.string(), z.boolean()),
  /** Null where no sweep is known. */
  sweep: z.boolean().nullable(),
});
export type Marks = z.infer<typeof Marks>;

export interface Marking extends Pick<Project, "sandbox" | "limitMs"> {
  papers: Pick<Papers, "root" | "tests">;
  plan: Omit<Plan, "schema_version">;
  folder: string;
  logFile: string;
}

/** Any other file is run as a program. */
const INTERPRETERS: Record<string, string> = {
  ".js": "node",
  ".mjs": "node",
  ".cjs": "node",
  ".py": "python3",
  ".sh": "sh",
};

/** Every command gets a clean copy of the folder, so none can prepare the ground for another. The folder is only read. */
export function mark({ services: { host }, caller, signal }: Venue, marking: Marking): Promise<Marks> {
  const { papers, plan, sandbox, limitMs } = marking;
  return inTempFolder(host.home.scratch, async (place) => {
    const repo = await createCheckout(path.join(place, "repo"), caller.env);
    const git = await repo.gitOver(marking.folder, path.join(place, "index"));
    const tree = await treeWith(
      git,
      (await untrackedIn(git, [])).filter((file) => !file.endsWith("/")),
    );
    const head = await repo.commit(tree, null, "The folder to be marked");
    const project = {
      repo,
      env: caller.env,
      setup: plan.setup ?? null,
      sweep: null,
      checks: [],
      copy: [],
      testPaths: [],
      sandbox,
      grants: NO_GRANTS,
      limitMs,
    };
    const workspaces = new Workspaces(host, project, "fresh");
    const log = new WorkLog(marking.logFile, redactor(caller.env));

    const exitsWell = (title: string, commandIn: (scratch: string) => Promise<string>): Promise<boolean> =>
      workspaces.use({ head, tree }, { signal, log }, ({ folder, env: own, sandbox: confined }) =>
        inTempFolder(place, async (scratch) => {
          const command = await commandIn(scratch);
          const outputFile = `${scratch}.output`;
          const env = { ...own, CI: "1", PORT: own.FOREMAN_PORT ?? "" };
          const launch = { command, cwd: folder, env, outputFile, limitMs, signal };
          const { code, timedOut } = await confined.run(launch, { kind: "command", writable: [scratch] });
          log.heading(`${title}: ${timedOut ? "timed out" : `exit ${code}`}`);
          if (code !== 0) log.write(await readEnds(outputFile, 4000));
          return code === 0 && !timedOut;
        }),
      );
    let isInstallable = true;
    const passes: typeof exitsWell = async (title, commandIn) =>
      isInstallable &&
      exitsWell(title, commandIn).catch((error: unknown) => {
        if (!(error instanceof Halt && error.code === "setup_failed")) throw error;
        isInstallable = false;
        return false;
      });

    const marks: Marks = { requirements: {}, gates: {}, sweep: null };
    for (const [id, tests] of papers.tests) {
      marks.requirements[id] = await passes(`referee of ${id}`, async (scratch) => {
        await cp(papers.root, scratch, { recursive: true, dereference: true });
        return (await Promise.all(tests.map((test) => commandFor(path.join(scratch, test), caller.env)))).join(" && ");
      });
    }
    for (const { id, test_strategy } of plan.cards)
      marks.gates[id] = await passes(`gate of ${id}`, async () => test_strategy);
    const sweep = plan.sweep ?? (await detectSweep(await filesAt(repo, head)));
    if (sweep) marks.sweep = await passes("sweep", async () => sweep);
    return marks;
  });
}

/** The interpreter is the caller's, and never one that the marked project has put on PATH. */
async function commandFor(test: string, env: Env): Promise<string> {
  const name = INTERPRETERS[path.extname(test)];
  const interpreter = name && (await programOnPath(name, env));
  if (name && !interpreter)
    throw new ForemanError("invalid_input", `${path.basename(test)} needs ${name}, which is not on PATH.`);
  return [...(interpreter ? [interpreter] : []), test].map(shellWord).join(" ");
}
