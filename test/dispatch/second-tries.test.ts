// What follows a dispatch that has failed, or has been overtaken.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { COMMIT, dispatchingIn, SESSION } from "../support/dispatching.ts";
import { sharedWorld, writeFiles } from "../support/world.ts";

const world = sharedWorld();

test("every try after a cleanup starts afresh, though the branches of the earlier ones stay", async () => {
  const { start } = await dispatchingIn(world, `${SESSION}ls > seen.txt; echo $$ > try-$$.txt; ${COMMIT}`);
  for (let tries = 0; tries < 4; tries++) {
    const { step, folder } = await start();
    await step("wait");
    expect(fs.readFileSync(path.join(folder, "seen.txt"), "utf8")).toBe("notes.txt\nseen.txt\n");
    await step("finish", { status: "failed" });
    expect((await step("cleanup")).cleanup.branch_deleted).toBe(false);
  }
});

test("a rebase that conflicts changes nothing, and one by hand is to be finished, not left", async () => {
  const { start, repo } = await dispatchingIn(world, `${SESSION}echo theirs > notes.txt; ${COMMIT}`);
  const { step, succeed, folder } = await start();
  await succeed();
  world.git(writeFiles(repo, { "notes.txt": "mine\n" }), "commit", "-qam", "Mine");
  const tip = world.git(folder, "rev-parse", "HEAD");
  await expect(step("rebase")).rejects.toThrow(/same lines of notes.txt.*git -C .* rebase trunk/);
  expect([world.git(folder, "rev-parse", "HEAD"), world.git(folder, "status", "--short")]).toEqual([tip, ""]);
  expect(() => world.git(folder, "rebase", "trunk")).toThrow();
  await expect(step("merge")).rejects.toThrow("in the middle of a rebase. Finish or abort it first.");
});

test("a branch with a merge commit is not rebased, as that would drop the merge's own edits", async () => {
  const side = "git switch -qc side; git commit -q --allow-empty -m Side; git switch -q -";
  const merge = "git merge -q --no-ff --no-commit side; echo inside > a.txt";
  const { start, repo } = await dispatchingIn(world, `${SESSION}${side}; ${merge}; ${COMMIT}`);
  const { reason, succeed, folder } = await start();
  await succeed();
  world.git(repo, "commit", "-q", "--allow-empty", "-m", "Meanwhile");
  expect([await reason("rebase"), world.git(folder, "show", "HEAD:a.txt")]).toEqual(["has_merges", "inside"]);
});
