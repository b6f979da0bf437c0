import { createHash } from "node:crypto";
import fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { detectSweep } from "../../daemon/ecosystems/detect.ts";
import { Git } from "../../daemon/git/git.ts";
import { Repo } from "../../daemon/git/repo.ts";
import { filesAt } from "../../daemon/workspaces/tree-files.ts";
import { card, sharedWorld } from "../support/world.ts";

const world = sharedWorld();
const env = world.env as Record<string, string>;
const git = new Git(world.repo(), env);
const shell = (command: string, from = git) => from.try(["-c", `alias.x=!${command}`, "x"]);

test("any bytes reach Git's input, and any text its arguments", async () => {
  const hostile = fc.string({ unit: fc.constantFrom(..."'\"\\`$()%d;|& \n\t-=é😀") });
  await fc.assert(
    fc.asyncProperty(fc.uint8Array({ size: "medium" }), hostile, async (bytes, text) => {
      const id = createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
      expect(await git.run(["hash-object", "--stdin"], bytes)).toBe(id);
      expect(await git.raw(["-c", `a.b=${text}`, "config", "a.b"])).toBe(`${text}\n`);
    }),
    { seed: 1, numRuns: 60 },
  );
  await expect(git.try(["rev-parse", "HE\0AD"])).rejects.toThrow("NUL");
});

test("long outputs of commands that run side by side stay whole and apart", async () => {
  const texts = ["é", "😀", "%s\n", "\uFEFF"].map((part) => part.repeat(200_000));
  const roundTrip = async (text: string) =>
    git.raw(["cat-file", "blob", await git.run(["hash-object", "-w", "--stdin"], text)]);
  expect(await Promise.all(texts.map(roundTrip))).toEqual(texts);
});

test("no variable, unread input or exit code is left for the next command", async () => {
  expect(await shell("printf $A; printf bad >&2; exit 3", git.with({ A: "own" }))).toEqual({
    code: 3,
    stdout: "own",
    stderr: "bad",
  });
  await git.run(["version"], "echo unread\n".repeat(20_000));
  await shell(":", new Git(git.cwd, { ...env, A: "another caller's" }));
  expect(await shell('printf "[$A]"; cat')).toEqual({ code: 0, stdout: "[]", stderr: "" });
});

test("Git leads a process group of its own, which Ctrl-C does not reach", async () => {
  const [pid, group] = (await shell("ps -o pid= -o pgid= -p $PPID")).stdout.trim().split(/\s+/);
  expect(Number(group)).toBe(Number(pid));
});

test("a killed Git is no answer, and a missing Git is named", async () => {
  await expect(shell("kill -KILL $PPID")).rejects.toThrow("It was ended.");
  await expect(new Git("/", { PATH: world.folder() }).try(["version"])).rejects.toMatchObject({
    code: "git_not_found",
  });
});

test("a committed manifest with a byte-order mark reads like one without", async () => {
  const repo = new Repo(world.repo({ "package.json": '\ufeff{"scripts": {"test": "node --test"}}' }), env);
  expect(await detectSweep(await filesAt(repo, "HEAD"))).toBe("npm test");
});

test.skipIf(process.platform !== "linux")(
  "a name that is not UTF-8 stays whole in a commit, or is refused with the file left in place",
  async () => {
    const folder = world.repo();
    const latin1 = (name: string) => Buffer.from(`${folder}/${name}`, "latin1");
    fs.writeFileSync(latin1("café.txt"), "old");
    world.git(folder, "add", "-A");
    world.git(folder, "commit", "-qm", "Add a Latin-1 name");
    const run = (agent: string) => world.run({ repo: folder, cards: [card(1)], agent: `${agent}; echo done > T1.txt` });

    const untouched = (await run(":")).run;
    expect([untouched.status, world.landedFiles(untouched)]).toEqual([
      "complete",
      ["T1.txt", '"caf\\351.txt"', "notes.txt"],
    ]);

    const changed = (await run(`echo new > "$(printf 'caf\\351.txt')"`)).run;
    expect(changed.reason?.message).toContain("whose name is not UTF-8. Rename caf\ufffd.txt");
    const kept = world.git(folder, "diff", "--name-status", "HEAD", changed.cards[0]!.attempts[0]!.commit!);
    expect(kept).toBe('A\tT1.txt\nM\t"caf\\351.txt"');

    const added = (await run(`test -f tea.txt || echo kept > "$(printf 'th\\351.txt')"`)).run;
    const [, workspace] = /stays in (\S+)\. .*Rename th\ufffd\.txt/.exec(JSON.stringify(added))!;
    fs.renameSync(Buffer.from(`${workspace}/thé.txt`, "latin1"), `${workspace}/tea.txt`);
    const resumed = (await world.foreman(["run", "resume", added.id])).run;
    expect([resumed.status, world.landed(resumed, "tea.txt")]).toEqual(["complete", "kept"]);
  },
);
