import { realpath, stat } from "node:fs/promises";
import path from "node:path";
import { clip } from "../../../shared/util/text.ts";
import { TooLong } from "../../agents/asking.ts";
import { compose, tag } from "../../agents/prompt-text.ts";
import type { Repo } from "../../git/repo.ts";
import { isInside, readEnds } from "../../host/files.ts";
import type { Redact } from "../../host/work-log.ts";
import type { Submission } from "../../ledger/records.ts";
import { NO_COMMIT } from "../../ledger/records.ts";
import { DIFF_CHARACTERS, describeDiff } from "../../roles/prompt.ts";

const SHOWN_FILES = 20;
const SHOWN_BYTES = 24_000;
const LEAST_CHARACTERS = 2000;
const LANDED_NOTE = "The last diff is the new work. Those before it have landed already. Judge the diffs together.";

/** What the verifier and the arbiter may see of an attempt's work. */
export interface Exhibits {
  /** Which they may look into. */
  commit: string;
  /** The work itself, ready for a prompt, in about so many characters at most. */
  work(room: number): Promise<string>;
  /** A file's text, or null if it is not one that they may see. */
  read(file: string): Promise<string | null>;
}

/** `landed` are the commits on the branch that this work repairs or changes. */
export function exhibitsOf(repo: Repo, submission: Submission, landed: readonly string[], redact: Redact): Exhibits {
  const { commit, handoff } = submission;
  if (commit === NO_COMMIT) return namedFiles(repo.root, handoff.files, redact);
  return {
    commit,
    async work(room) {
      const all = [...landed.map((one) => ({ base_commit: `${one}^`, commit: one })), submission];
      const diffs = await Promise.all(
        all.map(async (one) => describeDiff(await repo.diff(one.base_commit, one.commit), room / all.length)),
      );
      return compose(landed.length > 0 && LANDED_NOTE, ...diffs);
    },
    read: (file) => repo.read(commit, file),
  };
}

/** In computer mode the folder may hold anything of the user's, so only the files that the handoff names go to a model. */
function namedFiles(root: string, named: readonly string[], redact: Redact): Exhibits {
  const read = async (file: string): Promise<string | null> => {
    if (!named.some((name) => path.resolve(root, name) === path.resolve(root, file))) return null;
    const real = await realpath(path.resolve(root, file)).catch(() => null);
    const info = real && isInside(root, real) ? await stat(real) : null;
    if (!real || !info?.isFile()) return null;
    const text = await readEnds(real, SHOWN_BYTES);
    return text.includes("\0") ? `(${info.size} bytes that are not text)` : redact(text) || "(empty file)";
  };
  const shown = named.slice(0, SHOWN_FILES);
  const show = async (file: string, room: number): Promise<string> =>
    tag("file", clip((await read(file)) ?? "(There is no such file in the folder.)", room / shown.length), file);
  const others = named.length > SHOWN_FILES && tag("files_not_shown", named.slice(SHOWN_FILES).join("\n"));
  return {
    commit: NO_COMMIT,
    read,
    work: async (room) =>
      compose(...(await Promise.all(shown.map((file) => show(file, room)))), others) || "The handoff names no file.",
  };
}

/** Asks a question that holds the work. While it is too long for the model, the work is shown at half its length. */
export async function withWork<T>(exhibits: Exhibits, ask: (work: string) => Promise<T>): Promise<T> {
  for (let room = DIFF_CHARACTERS; ; ) {
    const work = await exhibits.work(room);
    try {
      return await ask(work);
    } catch (error) {
      room = Math.min(room, work.length) / 2;
      if (!(error instanceof TooLong) || room < LEAST_CHARACTERS) throw error;
    }
  }
}
