// Runs the project's formatter and lint fixes on a change, and keeps what they do to the change's own files.

import { shellWord } from "../../shared/util/text.ts";
import { inPackage } from "../ecosystems/common/folders.ts";
import type { Overlay } from "../git/repo.ts";
import type { Job } from "../host/work-log.ts";
import { SetupFailed } from "../workspaces/setup-failed.ts";
import type { CommandOptions, ProofRunner } from "./proof-runner.ts";

const NOT_FOUND = 127;

/** A commit on `base`; the same one if nothing was tidied. The proof that follows reports whatever is left. */
export async function formatted(runner: ProofRunner, base: string, commit: string, job: Job): Promise<string> {
  const { repo, project } = runner;
  const own = project.format
    ? (await repo.changes(base, commit)).filter(({ after }) => after?.mode.startsWith("100"))
    : [];
  if (!project.format || own.length === 0) return commit;
  const names = own.map(({ path }) => shellWord(`./${inPackage(project.package, path)}`));
  const command = project.format.includes("$@") ? `set -- ${names.join(" ")}; ${project.format}` : project.format;
  let tidied: Overlay = new Map();
  // Its exit code does not count, as a linter fails on what it cannot fix. One that was ended may have left half a file.
  const afterwards: CommandOptions["afterwards"] = async ({ slot, provided }, { code, timedOut }) => {
    if (timedOut || code === NOT_FOUND)
      await job.notice?.(`The format command \`${project.format}\` ${timedOut ? "ran out of time" : "was not found"}.`);
    if (timedOut || code > NOT_FOUND) return;
    const { tree } = await runner.workspaces.workTreeIn(slot, job.log).preview(commit, provided);
    const changes = (await repo.changes(commit, tree)).filter(
      ({ path, after }) => after && own.some((one) => one.path === path),
    );
    tidied = new Map(changes.map(({ path, after }) => [path, after]));
  };
  await runner.run({ commit }, command, job, { purpose: "format", afterwards }).catch((error: unknown) => {
    if (!(error instanceof SetupFailed)) throw error;
  });
  return tidied.size > 0 ? repo.commit(await repo.overlay(commit, tidied), base, "A card's work, formatted") : commit;
}
