import { readdir } from "node:fs/promises";
import path from "node:path";
import type { RunSettings } from "../../shared/protocol/options.ts";
import { clip } from "../../shared/util/text.ts";
import { compose, lines, tag } from "../agents/prompt-text.ts";
import { appIn } from "../app/find.ts";
import { within } from "../ecosystems/common/files.ts";
import { inRepo } from "../ecosystems/common/folders.ts";
import { detectSetup, detectSweep } from "../ecosystems/detect.ts";
import { isManifest } from "../ecosystems/installs.ts";
import { holdsTests } from "../ecosystems/test-files.ts";
import type { Repo } from "../git/repo.ts";
import type { ProjectCommands, RunRecord } from "../ledger/records.ts";
import { guidesFor } from "../roles/reference.ts";
import { filesAt, isBlank } from "../workspaces/tree-files.ts";

const LISTED_FILES = 400;
const SHOWN_MANIFESTS = 6;

export const NEW_PROJECT: string = tag("project", "A new project, with no code yet.");

/** What a planner is told of a project: its layout, manifests, guidance for agents, and one test to imitate. */
export async function survey(
  repo: Repo,
  commit: string,
  given: Partial<Pick<ProjectCommands, "setup" | "sweep">> & Omit<RunSettings, "setup" | "sweep">,
): Promise<string> {
  const [all, pkg = "."] = [await filesAt(repo, commit), given.package];
  const files = within(all, pkg);
  const show = async (file: string, limit: number): Promise<string> =>
    tag("file", clip(await all.read(inRepo(pkg, file)), limit), file);
  const guides = await guidesFor(all, [pkg], pkg);
  if (isBlank(all)) return compose(NEW_PROJECT, guides);

  const shallowFirst = files.paths.toSorted((a, b) => depthOf(a) - depthOf(b));
  const manifests = shallowFirst.filter((file) => isManifest(file) && !/lock|\.sum$|rc(\.yml)?$|shrinkwrap/.test(file));
  const sample = shallowFirst.find(holdsTests);
  const setup = given.setup ?? (await detectSetup(all, pkg));
  const sweep = given.sweep ?? (await detectSweep(all, pkg));
  const app = given.examiner && !given.gates_only && (await appIn(all, given));
  return compose(
    tag(
      "project",
      lines(
        `Set-up: ${setup || "none found"}`,
        `Sweep: ${sweep || "none found"}`,
        app ? `App, which walkthroughs can prove: ${app.start}` : "",
        "Files:",
        ...layoutOf(shallowFirst),
      ),
    ),
    ...(await Promise.all(manifests.slice(0, SHOWN_MANIFESTS).map((file) => show(file, 4000)))),
    guides,
    sample ? await show(sample, 1500) : "",
  );
}

function depthOf(file: string): number {
  return file.split("/").length;
}

/** The shallowest files by name, and the rest as counts for their folders. */
function layoutOf(shallowFirst: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const file of shallowFirst.slice(LISTED_FILES)) {
    const folder = path.dirname(file).split("/").slice(0, 3).join("/");
    counts.set(folder, (counts.get(folder) ?? 0) + 1);
  }
  const largest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, 100);
  return [
    ...shallowFirst.slice(0, LISTED_FILES),
    ...largest.map(([folder, amount]) => `${folder}/ (${amount} more files)`),
  ].sort();
}

/** The project of a run, as it is at the tip. */
export function surveyRun(run: RunRecord, repo: Repo): Promise<string> {
  const { settings, commands } = run;
  if (settings.computer_mode) return surveyFolder(run.repo_path);
  return survey(repo, run.head_commit, {
    ...settings,
    setup: settings.setup ?? commands?.setup,
    sweep: settings.sweep ?? commands?.sweep,
  });
}

/** Names only, and only of the top level. */
async function surveyFolder(folder: string): Promise<string> {
  const names = (await readdir(folder, { withFileTypes: true })).map(
    (entry) => entry.name + (entry.isDirectory() ? "/" : ""),
  );
  const rule =
    "The work is done in place, in a folder that need not be a software project, one card at a time. " +
    'Give a card a gate only where a command can check it; otherwise leave "test_strategy" empty. Give no setup or sweep.';
  return compose(tag("project", ["Files:", ...names.sort().slice(0, 300)].join("\n")), rule);
}
