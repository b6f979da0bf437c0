// What can be told of a model's gates from the project's files. Nothing is run: the person has yet to see the plan.

import path from "node:path";
import type { CardSpec } from "../../shared/protocol/plan.ts";
import { some } from "../../shared/util/text.ts";
import { WALKTHROUGH_GATE } from "../app/find.ts";
import { foldersAbove, inRepo } from "../ecosystems/common/folders.ts";
import { isManifest, isProvided } from "../ecosystems/installs.ts";
import { packageScriptsIn, scriptAskedFor } from "../ecosystems/scripts.ts";
import { simpleCommands } from "../host/shell-words.ts";
import { missingProgram } from "../proof/checks/vet.ts";
import { cannotFail } from "../proof/gate.ts";
import { isBlank } from "../workspaces/tree-files.ts";
import type { ExistingProject } from "./validate.ts";

export async function gateDoubts(
  cards: readonly CardSpec[],
  { planned, setup }: { planned: readonly CardSpec[]; setup: string },
  { files, package: pkg = ".", env }: ExistingProject,
): Promise<string[]> {
  const isNew = isBlank(files);
  const folders = [pkg, ...foldersAbove(pkg)];
  const manifests = files.paths.filter((file) => folders.includes(path.dirname(file)) && isManifest(file));
  const expected = [...planned, ...cards].flatMap((card) => card.files ?? []).map((file) => inRepo(pkg, file));
  const exists = (file: string): boolean =>
    [files.paths, expected].some((list) => list.some((known) => known === file || known.startsWith(`${file}/`)));
  const scripts = Object.keys(await packageScriptsIn(files, pkg));

  const mayBeInstalled = async (program: string): Promise<boolean> => {
    if (setup.includes(program) || isProvided(program, files.paths)) return true;
    for (const file of manifests) if ((await files.read(file)).includes(program)) return true;
    return false;
  };
  const doubtOf = async ({ test_strategy: gate, files: named = [] }: CardSpec): Promise<string | null> => {
    if (gate === WALKTHROUGH_GATE) return null;
    if (gate && cannotFail(gate)) return "does nothing that could fail";
    if (isNew) return null;
    const program = env && (await missingProgram(gate, env));
    if (program && !(await mayBeInstalled(program)))
      return `names \`${program}\`, which is neither on PATH nor in the project's manifests`;
    const [words = [], ...more] = simpleCommands(gate);
    // After a `cd`, or with a flag that picks a package, the names are relative to something else.
    if (more.length > 0 || words.some((word) => /^(-[wCFp]|--(workspace|filter|prefix|dir|root|cwd))/.test(word)))
      return null;
    const script = scriptAskedFor(words);
    if (script && !scripts.includes(script.name) && !expected.includes(inRepo(pkg, script.file)))
      return `runs the script "${script.name}", which ${script.file} lacks (it has ${some(scripts, 12) || "none"})`;
    const file = words
      .map((word) => word.replace(/::.*/, ""))
      .find((word) => /^[\w.][\w.-]*(\/[\w.-]+)+\.[a-z]+$/.test(word) && !exists(inRepo(pkg, word)));
    return file && named.length > 0 ? `runs ${file}, which does not exist, and which no card has in "files"` : null;
  };

  const doubts: string[] = [];
  for (const card of cards) {
    const doubt = await doubtOf(card);
    if (doubt) doubts.push(`${card.id}'s test_strategy ${doubt}. Correct it, or keep it if you are sure.`);
  }
  return doubts;
}
