import { tmpdir } from "node:os";
import path from "node:path";
import { LRUCache } from "lru-cache";
import type { Env } from "../../shared/util/env.ts";
import { inTempFolder } from "../host/files.ts";
import { Git, refuseDamagedNames } from "./git.ts";

/** A file as a tree holds it. */
export interface Entry {
  mode: string;
  blob: string;
}

/** One path that differs between two trees. A rename is a removal and an addition. */
export interface Change {
  path: string;
  before: Entry | null;
  after: Entry | null;
}

/** A file to put into a tree, or with null to take out of it. */
export type Overlay = ReadonlyMap<string, Entry | null>;

export const SUBMODULE = "160000";

/** For a user whom Git does not know. */
const OWN_IDENTITY = {
  GIT_AUTHOR_NAME: "Foreman",
  GIT_AUTHOR_EMAIL: "foreman@localhost",
  GIT_COMMITTER_NAME: "Foreman",
  GIT_COMMITTER_EMAIL: "foreman@localhost",
};
const NO_IDENTITY = /identity unknown|empty ident name|only of disallowed characters/;

/** What the user's checkout lacks, on a disk that Windows shares for example, Foreman's folders have. */
export const OWN_FILE_SYSTEM: readonly string[] = ["core.fileMode=true", "core.symlinks=true", "core.ignoreStat=false"];

const OBJECT_ID = /^[0-9a-f]{40,64}$/;

/** What Git said of objects named by their ids, which never changes. Starting Git costs more than most of its answers. */
const answers = new LRUCache<string, string>({ max: 2000, maxSize: 4e6, sizeCalculation: (text) => text.length + 1 });

/** A repository's objects and refs. Nothing here touches a working tree or its index. */
export class Repo {
  readonly git: Git;
  #gitFolders: Promise<{ own: string; common: string }> | undefined;

  constructor(
    readonly root: string,
    env: Env,
  ) {
    this.git = new Git(root, env);
  }

  /** The checkout's own Git folder, and the one that it shares with its linked worktrees. */
  gitFolders(): Promise<{ own: string; common: string }> {
    this.#gitFolders ??= this.git
      .run(["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"])
      .then((lines) => {
        const [own = "", common = ""] = lines.split("\n");
        return { own, common };
      });
    return this.#gitFolders;
  }

  /** Git with this repository's objects, settings and filters, over any folder and an index of the caller's own. */
  async gitOver(folder: string, index: string): Promise<Git> {
    const GIT_DIR = (await this.gitFolders()).own;
    return this.git.with({ GIT_DIR, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index }, folder, OWN_FILE_SYSTEM);
  }

  /** The commit that a revision names, or null. A ref whose commit is lost is an error. */
  async resolve(revision: string): Promise<string | null> {
    const verify = async (name: string): Promise<string> =>
      (await this.git.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", name], /expected commit type/)).text;
    const commit = await verify(`${revision}^{commit}`);
    const other = !commit && !OBJECT_ID.test(revision) && (await verify(revision));
    if (other && !(await verify(`${other}^{}`)))
      throw this.git.failure([["rev-parse"]], `${revision} names ${other}, which is missing.`);
    return commit || null;
  }

  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return (await this.git.ask(["merge-base", "--is-ancestor", ancestor, commit])).yes;
  }

  /** Where two commits' histories part; null if they share none. */
  async forkPoint(a: string, b: string): Promise<string | null> {
    return (await this.git.ask(["merge-base", a, b])).text || null;
  }

  async paths(tree: string): Promise<string[]> {
    return (await this.#about([tree], ["ls-tree", "-r", "-z", "--name-only", tree])).split("\0").filter(Boolean);
  }

  pushUrl(remote: string): Promise<string> {
    return this.git.run(["remote", "get-url", "--push", "--", remote]);
  }

  async treeOf(commit: string): Promise<string> {
    return (await this.#about([commit], ["rev-parse", `${commit}^{tree}`])).trim();
  }

  async #about(objects: string[], args: string[]): Promise<string> {
    const key = [this.root, ...args].join("\0");
    const answer = answers.get(key) ?? (await this.git.raw(args));
    if (objects.every((object) => OBJECT_ID.test(object))) answers.set(key, answer);
    return answer;
  }

  /** A file's text, or null where the tree has no such file. */
  async read(tree: string, file: string): Promise<string | null> {
    const { code, stdout, stderr } = await this.git.try(["cat-file", "blob", `${tree}:${file}`]);
    if (code === 0) return stdout;
    // Git fails in the same way for a file that is absent and one that it cannot read.
    const entries = (await this.#about([tree], ["ls-tree", "-r", "-z", tree])).split("\0");
    if (!entries.some((entry) => entry.replace(/^\d+ blob \w+/, "") === `\t${file}`)) return null;
    throw this.git.failure([["cat-file"]], stderr);
  }

  async text(entry: Entry | null): Promise<string | null> {
    return entry && entry.mode !== SUBMODULE ? this.#about([entry.blob], ["cat-file", "blob", entry.blob]) : null;
  }

  async changes(from: string, to: string): Promise<Change[]> {
    const raw = await this.#about([from, to], ["diff-tree", "-r", "-z", "--no-renames", from, to]);
    const entry = (mode = "", blob = ""): Entry | null => (mode === "000000" ? null : { mode, blob });
    return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
      ([, oldMode, mode, oldBlob, blob, file]) => ({
        path: file ?? "",
        before: entry(oldMode, oldBlob),
        after: entry(mode, blob),
      }),
    );
  }

  diff(from: string, to: string): Promise<string> {
    return this.#about([from, to], ["diff-tree", "-p", "-M", "--no-color", from, to]);
  }

  /** The lines that a change adds and removes, without their places. */
  async changedLines({ before, after }: Change): Promise<string> {
    if (!before || !after || [before, after].some(({ mode }) => mode === SUBMODULE)) return after?.blob ?? "";
    const diff = await this.#diffOf(before, after);
    return (diff.slice(diff.indexOf("\n@@")).match(/^[+-].*/gm) ?? []).join("\n");
  }

  /** The numbers, from 0, of the lines that an edit to a file adds or alters in more than their spacing. */
  async addedLines({ before, after }: Change): Promise<number[]> {
    const diff = before && after ? await this.#diffOf(before, after, "-w", "--inter-hunk-context=0") : "";
    return [...diff.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)].flatMap(([, first, length = 1]) =>
      Array.from({ length: Number(length) }, (_, index) => Number(first) - 1 + index),
    );
  }

  #diffOf(before: Entry, after: Entry, ...more: string[]): Promise<string> {
    const flags = ["-U0", "--text", "--no-color", "--no-ext-diff", "--no-textconv", "--diff-algorithm=myers", ...more];
    return this.#about([before.blob, after.blob], ["diff", ...flags, before.blob, after.blob]);
  }

  /** The sizes of blobs, and the bytes of those that are no larger than `limit`. */
  async blobs(ids: readonly string[], limit: number): Promise<Map<string, { size: number; bytes?: Buffer }>> {
    const blobs = new Map<string, { size: number; bytes?: Buffer }>();
    if (ids.length === 0) return blobs;
    for (const [, id = "", size] of (await this.git.run(["cat-file", "--batch-check"], ids.join("\n"))).matchAll(
      /^(\w+) blob (\d+)/gm,
    ))
      blobs.set(id, { size: Number(size) });
    const small = [...blobs].filter(([, { size }]) => size <= limit);
    const output = await this.git.bytes(["cat-file", "--batch"], small.map(([id]) => `${id}\n`).join(""));
    let offset = 0;
    for (const [, blob] of small) {
      offset = output.indexOf("\n", offset) + 1 + blob.size + 1;
      blob.bytes = output.subarray(offset - blob.size - 1, offset - 1);
    }
    return blobs;
  }

  /** The files of a tree that hold this line of text. */
  async filesHolding(tree: string, line: string): Promise<string[]> {
    const { code, stdout, stderr } = await this.git.try(["grep", "-lz", "--no-textconv", "-F", "-f", "-", tree], line);
    if (code > 1) throw this.git.failure([["grep"]], stderr);
    return stdout.split("\0").flatMap((name) => name.slice(tree.length + 1) || []);
  }

  async holds(tree: string, line: string): Promise<boolean> {
    return (await this.filesHolding(tree, line)).length > 0;
  }

  async store(content: string | Uint8Array, mode = "100644"): Promise<Entry> {
    return { mode, blob: await this.git.run(["hash-object", "-w", "--stdin"], content) };
  }

  /** A new tree: the tree or commit with this id, and the overlay's files. */
  async overlay(tree: string, files: Overlay): Promise<string> {
    if (files.size === 0) return tree;
    refuseDamagedNames(files.keys());
    const absent = `0 ${"0".repeat(tree.length)}`;
    const input = [...files]
      .map(([file, entry]) => `${entry ? `${entry.mode} ${entry.blob}` : absent}\t${file}\0`)
      .join("");
    const update = ["update-index", "-z", "--add", "--replace", "--index-info"];
    return inTempFolder(tmpdir(), (folder) =>
      this.git
        .with({ GIT_INDEX_FILE: path.join(folder, "index") })
        .chain([["read-tree", tree], update, ["write-tree"]], input),
    );
  }

  /** Merges two commits without a working tree. Conflicts stay in the tree, as markers. */
  async merge(ours: string, theirs: string): Promise<{ tree: string; conflicts: string[] }> {
    const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
    const { yes: isClean, text } = await this.git.ask(args);
    const [tree, ...conflicts] = text.split("\0").filter(Boolean);
    if (!tree) throw this.git.failure([args], `${ours} and ${theirs} are not both commits.`);
    return { tree, conflicts: !isClean && conflicts.length === 0 ? ["(a renamed folder)"] : conflicts };
  }

  /** One commit's change on top of another, as a cherry-pick would have it. Git 2.38 takes no merge base, so it gets a stand-in. */
  async pick(onto: string, commit: string): Promise<{ tree: string; conflicts: string[] }> {
    return this.merge(await this.commit(onto, `${commit}^`, "The base of a pick"), commit);
  }

  /** Commits a tree with another commit's author, and with its message unless one is given. */
  async recommit(
    tree: string,
    parent: string,
    original: string,
    { message, sign = false }: { message?: string; sign?: boolean | undefined } = {},
  ): Promise<string> {
    const args = ["log", "-1", "--no-show-signature", "--date=raw", "--format=%an%x00%ae%x00%ad%x00%B", original, "--"];
    const [name = "", email = "", date = "", own = ""] = (await this.git.run(args)).split("\0");
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
    return this.commit(tree, parent, message ?? own, { sign, author });
  }

  /** Whether `tip` lacks what this commit did, so that it could simply be made there again. */
  async lacksChange(tip: string, commit: string): Promise<boolean> {
    const { tree, conflicts } = await this.pick(tip, commit);
    return conflicts.length === 0 && tree !== (await this.treeOf(tip));
  }

  /** The files to which a change adds the markers that `merge` writes. */
  markedFiles(from: string, to: string): Promise<string[]> {
    const marker = "-S^(<{7}|>{7}) [0-9a-f]{40}";
    return this.git.fields([
      "diff-tree",
      "-r",
      "-z",
      "--name-only",
      "--diff-filter=d",
      "--pickaxe-regex",
      marker,
      from,
      to,
    ]);
  }

  /** Signed only on request: nobody may be there to unlock a key. */
  async commit(
    tree: string,
    parent: string | string[] | null,
    message: string,
    { sign = false, author = {} }: { sign?: boolean | undefined; author?: Env } = {},
  ): Promise<string> {
    const args = [
      "commit-tree",
      sign ? "--gpg-sign" : "--no-gpg-sign",
      ...[parent ?? []].flat().flatMap((one) => ["-p", one]),
      `${tree}^{tree}`,
    ];
    const text = `${message.replaceAll("\0", "")}\n`;
    const asUser = await this.git.with(author).try(["-c", "user.useConfigOnly=true", ...args], text);
    if (asUser.code === 0) return asUser.stdout.trim();
    if (!NO_IDENTITY.test(asUser.stderr)) throw this.git.failure([args], asUser.stderr);
    return this.git.with({ ...OWN_IDENTITY, ...author }).run(args, text);
  }

  /** A path in the user's Git settings. Foreman's own commands override some, and those values are passed over. */
  async userSetting(key: string): Promise<string | null> {
    const { text } = await this.git.ask(["config", "--show-scope", "--type=path", "--get-all", key]);
    return [...text.matchAll(/^(?!command\t)\w+\t(.*)/gm)].at(-1)?.[1] ?? null;
  }

  /** The user, as `Name <address>`. Throws if Git does not know them. */
  async committer(): Promise<string> {
    const ident = await this.git.run(["-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"]);
    return ident.slice(0, ident.lastIndexOf(">") + 1);
  }

  /** Those of the latest commits that are no merges. */
  async subjects(commit: string): Promise<string[]> {
    const args = ["log", "-12", "--no-merges", "--no-show-signature", "--format=%s", commit, "--"];
    return (await this.#about([commit], args)).split("\n").filter(Boolean);
  }

  async emptyCommit(message: string): Promise<string> {
    return this.commit(await this.git.run(["mktree"]), null, message);
  }

  /** With `expected`, fails unless the ref is still there; null expects no ref. */
  async setRef(ref: string, commit: string, expected?: string | null): Promise<void> {
    await this.git.run(["update-ref", "--no-deref", ref, commit, ...(expected === undefined ? [] : [expected ?? ""])]);
  }

  /** A branch's tip, and the folder in which it is checked out. Either may be null. */
  async branch(name: string): Promise<{ tip: string | null; checkout: string | null }> {
    const line = await this.git.run(["for-each-ref", "--format=%(objectname)%00%(worktreepath)", `refs/heads/${name}`]);
    const [tip, checkout] = line.split("\0");
    return { tip: tip || null, checkout: checkout || null };
  }
}
