// The scripts that a project runs as part of its own install.

import * as z from "zod";
import { shellWord } from "../../../shared/util/text.ts";
import { simpleCommands } from "../../host/shell-words.ts";
import type { ProjectFiles } from "../common/files.ts";
import { foldersWith, readManifest, within } from "../common/files.ts";
import { wayFrom } from "../common/folders.ts";
import { workspaceRootOf } from "../common/monorepo.ts";
import { NODE_WORKSPACE } from "./projects.ts";

const LIFECYCLE = ["preinstall", "install", "postinstall", "prepare"];

/** These only install Git hooks, or guard the install itself. */
const GENERATES_NOTHING =
  /^(npx |is-ci \|\| )?(husky|simple-git-hooks|lefthook|only-allow|patch-package|git config)\b[^&;]*$/;

/** The command that runs the project's own install scripts, as `setup` does, without installing anything. */
export async function installScriptsOf(all: ProjectFiles, setup: string, pkg: string): Promise<string | null> {
  const program = simpleCommands(setup).find(([name = ""]) => /^(p?npm|yarn|bun)$/.test(name))?.[0];
  if (!program || setup.includes("--ignore-scripts")) return null;
  const Scripts = z.object({ scripts: z.record(z.string(), z.string()).default({}) });
  const root = (await workspaceRootOf(all, pkg, NODE_WORKSPACE)) ?? pkg;
  const files = within(all, root);
  const commands: string[] = [];
  for (const folder of foldersWith(files.paths, /^package\.json$/)) {
    const manifest = await readManifest(within(files, folder), "package.json", (text) =>
      Scripts.parse(JSON.parse(text)),
    );
    for (const name of LIFECYCLE) {
      const script = manifest?.scripts[name];
      if (script && !GENERATES_NOTHING.test(script))
        commands.push(`(cd ${shellWord(`./${wayFrom(pkg, `${root}/${folder}`)}`)} && ${program} run ${name})`);
    }
  }
  return commands.join(" && ") || null;
}
