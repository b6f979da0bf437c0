// The remote is a real repository on disk. `gh` is a stand-in that records how it was called.
import fs from "node:fs";
import { expect, test } from "vitest";
import { card, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const URL = "https://forge.example/shop/pull/7";

function standIn(script: string) {
  const folder = world.folder();
  fs.writeFileSync(`${folder}/gh`, `#!/bin/sh\ncd ${folder}\n${script}`, { mode: 0o755 });
  return {
    env: { PATH: `${folder}:${world.env.PATH}` },
    read: (name: string) => fs.readFileSync(`${folder}/${name}`, "utf8"),
  };
}

test("run pr pushes the branch and proposes it with the report, as a draft while it is not complete", async () => {
  const { run } = await world.run({
    cards: [card(1), card(2, { test_strategy: "false" })],
    agent: WRITE_FILE,
    flags: ["--max-attempts", "1"],
  });
  const gh = standIn(`[ "$1" = pr ] || exit 0
    printf '%s\\n' "$@" > "$2.args"
    for arg; do case $arg in --body-file=*) cp "\${arg#*=}" "$2.body" ;; esac; done
    if [ "$2" = create ] && ! mkdir opened 2>/dev/null; then printf 'a pull request already exists:\\n${URL}\\n' >&2; exit 1; fi
    echo ${URL}`);
  expect((await world.foreman(["run", "pr", run.id], gh)).error.code).toBe("missing_origin_remote");

  const remote = world.folder();
  world.git(remote, "init", "-q", "--bare");
  world.git(run.repo_path, "remote", "add", "origin", remote);
  expect((await world.foreman(["run", "pr", run.id], standIn("exit 127"))).error.message).toContain(
    "Nothing was pushed",
  );
  expect(world.git(remote, "for-each-ref")).toBe("");

  expect((await world.foreman(["run", "pr", run.id], gh)).pr).toEqual({ url: URL, branch: run.branch, created: true });
  expect(world.git(remote, "for-each-ref", "--format=%(refname:short) %(objectname)")).toBe(
    `${run.branch} ${run.head_commit}`,
  );
  expect(gh.read("create.args").split("\n")).toEqual(
    expect.arrayContaining([`--head=${run.branch}`, "--base=trunk", "--draft"]),
  );
  const { report } = await world.foreman(["run", "report", run.id]);
  expect([
    gh.read("create.body"),
    (await world.foreman(["run", "pr", run.id], gh)).pr.created,
    gh.read("edit.body"),
  ]).toEqual([report, false, report]);
});
