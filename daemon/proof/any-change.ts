// The claim for a change whose author has stated none, such as any pull request.

import path from "node:path";
import { isOtherCode, languageOf } from "../ecosystems/languages.ts";
import type { Project } from "../workspaces/project.ts";
import { gateForTests } from "./gate-from-tests.ts";
import { type Claim, pathsOf, sidesOf } from "./sides.ts";

const PROSE = /\.(md|markdown|rst|adoc|rdoc)$/i;
const NAMED_LIKE_PROSE =
  /^(README|CHANGELOG|CHANGES|HISTORY|NEWS|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS)(\.txt)?$/i;
const IN_DOCS = /^docs?\/.*\.(txt|mdx|png|jpe?g|gif|svg|webp)$/i;

function isDocumentation(file: string): boolean {
  return PROSE.test(file) || NAMED_LIKE_PROSE.test(path.basename(file)) || IN_DOCS.test(file);
}

/**
 * Source with tests must be proven by those. Source alone is held to the tests that were there, which must notice it
 * being wrong. Anything else need only keep the suite passing. A null gate means that no command is known.
 */
export async function claimForAnyChange(
  project: Project,
  base: string,
  commit: string,
): Promise<{ kind: Claim["kind"]; gate: string | null } | "docs only"> {
  const claim = { base, commit, gate: "", kind: "change", may_amend: [], earlierGates: [], waivers: [] } as const;
  const sides = await sidesOf({ repo: project.repo, project }, claim);
  if (sides.tests.length === 0 && pathsOf(sides.all).every(isDocumentation)) return "docs only";
  const { tests, gate } = await gateForTests(project, commit, pathsOf(sides.all));
  const changesCode = pathsOf(sides.source).some((file) => languageOf(file) || isOtherCode(file));
  if (!changesCode) return { kind: "keep", gate: gate ?? project.sweep };
  const hasTests = tests.length + sides.inline.length > 0;
  return { kind: hasTests ? "change" : "rework", gate: gate ?? project.sweep };
}
