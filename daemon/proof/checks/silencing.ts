// Comments that switch a linter or a type checker off. One for a whole file is refused, and one for a line is listed.

import { grouped } from "../../../shared/util/lists.ts";
import { oneLine, some } from "../../../shared/util/text.ts";
import { kindOf, nodeAt } from "../../ecosystems/common/syntax.ts";
import { languageOf, parseAs } from "../../ecosystems/languages.ts";
import { sourceOf } from "../../ecosystems/source.ts";
import type { Repo } from "../../git/repo.ts";
import { isFixture } from "../../git/snapshot.ts";
import type { Finding } from "../../ledger/records.ts";
import { isGenerated } from "../code/changed-code.ts";
import { findingAbout } from "../findings.ts";
import type { Claim, Sides } from "../sides.ts";
import { mayAmend } from "../sides.ts";

const SHOWN_LINES = 50;

export interface Silencing {
  findings: Finding[];
  /** As in `src/a.ts:12 // @ts-ignore`. */
  lines: string[];
}

export async function checkSilencing(repo: Repo, claim: Claim, { all }: Sides): Promise<Silencing> {
  const changes = all.filter(({ path }) => sourceOf(path)?.silencers && !isFixture(path));
  const texts = await Promise.all(
    changes.map(({ before, after }) => Promise.all([repo.text(before), repo.text(after)])),
  );
  // A comment that the changed files had already, wherever it was, has only moved.
  const old = texts.flatMap(([before], index) => silencersIn(changes[index]?.path ?? "", before ?? ""));
  const unmatched = grouped(old, ({ comment }) => comment);
  const silencing: Silencing = { findings: [], lines: [] };
  // Those of files that were there come first, so that a copy in a new file is what counts as new.
  for (const [index, change] of [...changes.entries()].sort(([, a], [, b]) => Number(!a.before) - Number(!b.before))) {
    const text = texts[index]?.[1];
    if (!text || isGenerated(change.path, text)) continue;
    const added = await inCode(
      change.path,
      text,
      silencersIn(change.path, text).filter(({ comment }) => !unmatched.get(comment)?.pop()),
    );
    const whole = added.filter(({ isForFile }) => isForFile && !mayAmend(claim, change.path));
    const shown = ({ line, comment }: Silencer): string => `${change.path}:${line + 1} ${oneLine(comment, 120)}`;
    silencing.lines.push(...added.map(shown));
    if (whole.length === 0) continue;
    const advice =
      "Take it out, and make the file pass. Where one line cannot, switch the check off for that line alone.";
    const message = `This switches a check off for a whole file: ${some(whole.map(shown))}\n${advice}`;
    const about = whole.map(({ comment }) => `${change.path} ${comment}`);
    silencing.findings.push(await findingAbout(repo, { code: "check_silenced", message }, about, []));
  }
  return { ...silencing, lines: silencing.lines.slice(0, SHOWN_LINES) };
}

interface Silencer {
  /** Counted from 0. */
  line: number;
  column: number;
  /** From its start to the end of its line. */
  comment: string;
  isForFile: boolean;
}

function silencersIn(path: string, text: string): Silencer[] {
  const silencers = sourceOf(path)?.silencers;
  const lines = text.replace(/^\uFEFF/, "").split("\n");
  return lines.flatMap((written, line) => {
    const whole = silencers?.wholeFile.exec(written);
    const found = whole ?? silencers?.oneLine.exec(written);
    if (!found) return [];
    const isForFile = Boolean(whole) && !lines.slice(line + 1).some((later) => silencers?.resumes?.test(later));
    const column = found.index + found[0].search(/\S/);
    return { line, column, comment: written.slice(column).trim(), isForFile };
  });
}

/** Those that are not part of a string, as in a linter's own tests. */
async function inCode(path: string, text: string, silencers: Silencer[]): Promise<Silencer[]> {
  const language = languageOf(path);
  if (!language || silencers.length === 0) return silencers;
  const root = await parseAs(language, path, text);
  const lines = text.split("\n");
  return silencers.filter(({ line, column }) => {
    const node = nodeAt(root, lines.slice(0, line).join("\n").length + Number(line > 0) + column);
    return ![node, ...node.ancestors()].slice(0, 2).some((one) => /string|text_block/.test(kindOf(one)));
  });
}
