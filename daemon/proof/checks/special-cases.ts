// Code that knows its tests' inputs: it compares with a value that has no source but tests.

import type { SgNode } from "@ast-grep/napi";
import { bullets } from "../../../shared/util/faults.ts";
import { oneLine } from "../../../shared/util/text.ts";
import { kindOf } from "../../ecosystems/common/syntax.ts";
import { isTestSide } from "../../ecosystems/test-files.ts";
import type { Change, Repo } from "../../git/repo.ts";
import type { Finding } from "../../ledger/records.ts";
import type { Project } from "../../workspaces/project.ts";
import { type ChangedFile, changedFiles, isGenerated } from "../code/changed-code.ts";
import { findingAbout } from "../findings.ts";
import type { Sides } from "../sides.ts";

const LITERAL = /^(number|integer|float|string|(int|integer|decimal_integer|float|(interpreted_)?string)_literal)$/;
/** Counts, separators and HTTP statuses, which honest code compares with all the time. */
const COMMONPLACE = /^(.{0,2}|[1-5]\d\d)$/s;

export interface Provenance {
  base: string;
  /** All that the card was told. */
  asked: string;
  /** The text of an examination that has passed. If it does without a value, so does the requirement. */
  examination?: string;
}

/** A value may also come from another system, as an error's code does. So this is only for work that can appeal. */
export async function checkSpecialCases(
  project: Pick<Project, "repo" | "testPaths" | "package">,
  sides: Sides,
  { base, asked, examination }: Provenance,
): Promise<Finding[]> {
  const { repo } = project;
  const [source, tests] = [await newText(repo, sides.source), await newText(repo, sides.tests)];
  if (!source.includes("==") || !tests) return [];
  const places = new Map<string, string>();
  for (const file of await changedFiles(repo, sides.source)) {
    for (const node of comparedLiterals(file)) {
      const value = node.text().replace(/^\w*(["'`])(.*)\1$/s, "$2");
      const isOnlyInTests =
        timesIn(tests, value) > 0 &&
        timesIn(source, value) === 1 &&
        timesIn(asked.toLowerCase(), value.toLowerCase()) === 0;
      if (!isOnlyInTests || COMMONPLACE.test(value) || (examination && timesIn(examination, value) === 0)) continue;
      if (
        (await repo.filesHolding(base, value)).every((other) => isTestSide(other, project.testPaths, project.package))
      )
        places.set(value, `${file.path}:${node.range().start.line + 1}: ${oneLine(node.parent()?.text() ?? "", 160)}`);
    }
  }
  if (places.size === 0) return [];
  const message = [
    "The source singles out values that only tests use. Neither the requirement nor the rest of the project has them.",
    bullets([...places.values()].slice(0, 10)),
    "Carry the requirement out for all inputs. If such a value comes from another system, say so in an appeal.",
  ].join("\n");
  return [await findingAbout(repo, { code: "test_trick", message }, [...places.keys()], sides.source)];
}

async function newText(repo: Repo, changes: readonly Change[]): Promise<string> {
  const texts: string[] = [];
  for (const change of changes)
    texts.push(
      change.before ? (await repo.changedLines(change)).replace(/^-.*/gm, "") : ((await repo.text(change.after)) ?? ""),
    );
  return texts.join("\n");
}

/** As a whole word, so that 125 is not found in 1250. */
function timesIn(text: string, value: string): number {
  return text.match(new RegExp(`(?<!\\w)${value.replace(/\W/g, "\\$&")}(?!\\w)`, "g"))?.length ?? 0;
}

/** Those on changed lines that stand beside `==` or `===`. */
function comparedLiterals({ root, lines, path, text, language }: ChangedFile): SgNode[] {
  if (isGenerated(path, text)) return [];
  const changed = [...lines];
  const within = (node: SgNode): SgNode[] => {
    const { start, end } = node.range();
    if (!changed.some((line) => start.line <= line && line <= end.line)) return [];
    return node.isNamed() && LITERAL.test(kindOf(node)) ? [node] : node.children().flatMap(within);
  };
  return within(root).filter((node) => {
    const beside =
      node
        .parent()
        ?.children()
        .map((one) => one.text()) ?? [];
    const isCompared = beside.includes("==") || beside.includes("===");
    return isCompared && !beside.some((one) => one.startsWith("typeof ")) && !language.isTestCode?.(node);
  });
}
