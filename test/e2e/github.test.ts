// The real `gh` and Git, with a scripted GitHub.
import { expect, test } from "vitest";
import { scriptedModel } from "../support/model.ts";
import { DARKEN, WEB_APP } from "../support/web-app.ts";
import { card, ownWorld, WRITE_FILE } from "../support/world.ts";
import { HOST, ScriptedGitHub } from "./github-server.ts";

async function setUp(remotes: Record<string, string>, cards = [card(1)], { isApp = false, host = HOST } = {}) {
  const world = ownWorld();
  const github = await new ScriptedGitHub(world, host).listen();
  const { env, pulls } = github;
  const tipIn = github.tipIn.bind(github);
  const app = isApp && { repo: world.repo(WEB_APP), agent: WRITE_FILE + DARKEN, env: { FOREMAN_BROWSER: "chromium" } };
  const { run } = await world.run({ cards, agent: WRITE_FILE, flags: ["--max-attempts", "1"], ...app });
  for (const [name, url] of Object.entries(remotes)) world.git(run.repo_path, "remote", "add", name, url);
  const pr = (...flags: string[]) => world.foreman(["run", "pr", run.id, ...flags], { env });
  const { report } = await world.foreman(["run", "report", run.id]);
  return { world, github, env, run, report, pulls, pr, tipIn };
}

const url = `https://${HOST}/acme/shop/pull/1`;

test.each([
  ["the repository itself", { origin: `git@${HOST}:acme/shop.git` }, [], "acme"],
  ["a repository that has moved", { origin: `git@${HOST}:former/shop.git` }, [], "acme"],
  ["a fork that is origin", { origin: `git@${HOST}:dev/shop.git`, upstream: `git@${HOST}:acme/shop.git` }, [], "Dev"],
  [
    "a fork by an SSH alias",
    { origin: `git@${HOST}:acme/shop.git`, mine: "own:dev/shop.git" },
    ["--remote", "mine"],
    "Dev",
  ],
])("a pull request from %s is opened, and then updated", async (_, remotes, flags, owner) => {
  const { run, report, pulls, pr, tipIn } = await setUp(remotes);
  expect(await pr(...flags)).toMatchObject({ pr: { url, branch: run.branch, created: true } });
  expect(tipIn(owner, run.branch)).toBe(run.head_commit);
  const opened = { into: "acme/shop", head: `${owner}:${run.branch}`, base: "trunk", body: report, draft: false };
  expect(pulls).toEqual([opened]);

  Object.assign(pulls[0]!, { body: "An older report.", base: "release" });
  expect(await pr(...flags)).toMatchObject({ pr: { url, created: false } });
  expect(pulls).toEqual([{ ...opened, base: "release" }]);
});

test("the pictures are uploaded, and the body links to them", async () => {
  // `gh` uploads only to hosts of GitHub's own. Its requests go to the test's socket all the same.
  const host = "forge-test.ghe.com";
  const { world, pulls, pr } = await setUp({ origin: `git@${host}:acme/shop.git` }, undefined, { isApp: true, host });
  expect((await pr()).pr.warning).toBeUndefined();
  expect(pulls[0]!.body.match(/\/user-attachments\/assets\/picture/g)).toHaveLength(4);
  expect(pulls[0]!.body).not.toContain(world.root);
});

test("where pictures cannot be uploaded, the user is told, and no path of the machine goes out", async () => {
  const { world, pulls, pr } = await setUp({ origin: `git@${HOST}:acme/shop.git` }, undefined, { isApp: true });
  expect((await pr()).pr.warning).toContain("The pictures were not uploaded");
  expect(pulls[0]!.body).toContain("not uploaded");
  expect(pulls[0]!.body).not.toContain(world.root);
});

test("a run that is not complete is a draft, and another base gets a pull request of its own", async () => {
  const cards = [card(1), card(2, { test_strategy: "false" })];
  const { pulls, pr } = await setUp({ origin: `git@${HOST}:acme/shop.git` }, cards);
  await pr();
  await pr("--base", "release");
  expect(pulls).toMatchObject([
    { base: "trunk", draft: true },
    { base: "release", draft: true },
  ]);
});

test("the user's commit on the run's branch is pushed too, and the report says so", async () => {
  const { world, run, pulls, pr, tipIn } = await setUp({ origin: `git@${HOST}:acme/shop.git` });
  const own = world.git(run.repo_path, "commit-tree", "-p", run.branch, "-m", "By hand", `${run.branch}^{tree}`);
  world.git(run.repo_path, "branch", "-f", run.branch, own);
  await pr();
  expect([tipIn("acme", run.branch), pulls[0]!.body]).toEqual([own, expect.stringContaining("changed by hand")]);
});

test("after a rebase the pull request gets the new commits, unless somebody has pushed to it", async () => {
  const { world, env, run, pulls, pr, tipIn } = await setUp({ origin: `git@${HOST}:acme/shop.git` });
  const rebased = async () => {
    world.git(run.repo_path, "commit", "-q", "--allow-empty", "-m", "Meanwhile");
    await world.foreman(["run", "rebase", run.id]);
    return (await world.wait(run)).head_commit;
  };
  await pr();
  const tip = await rebased();
  expect([(await pr()).pr.created, tipIn("acme", run.branch)]).toEqual([false, tip]);
  expect(pulls).toMatchObject([{ body: expect.stringContaining("**rebased** onto trunk") }]);

  const theirs = world.git(run.repo_path, "commit-tree", "-p", tip, "-m", "A reviewer's fix", `${tip}^{tree}`);
  await world.exec("git", ["push", "origin", `${theirs}:refs/heads/${run.branch}`], { cwd: run.repo_path, env });
  await rebased();
  expect([(await pr()).error.code, tipIn("acme", run.branch)]).toEqual(["git_failed", theirs]);
});

test("a draft is made from an issue, however that is named", async () => {
  const { world, github, env, run } = await setUp({ origin: `git@${HOST}:acme/shop.git` });
  github.say({ issue: true, author: "maintainer", body: "Only on Mondays." });
  github.say({ issue: true, author: "stranger", body: "Hidden as spam.", isHidden: true });
  const model = await scriptedModel({ planner: () => ({ json: { items: [{ text: "It is fast" }] } }) });
  const draft = (issue: string) =>
    world.foreman(["draft", `--issue=${issue}`, "--project-dir", run.repo_path], { env: { ...env, ...model.env } });

  for (const issue of ["7", "#7", "acme/shop#7", `https://${HOST}/acme/shop/issues/7`]) {
    expect((await draft(issue)).draft?.text, issue).toContain("- [ ] It is fast");
    expect(model.heard.at(-1)!.input).toMatch(
      /<material>\nshop 7\n\nIt's \$\(slow\).*MEMBER.*Mondays\.\n<\/material>/s,
    );
  }
  expect((await draft("8")).error.message).toContain("Could not resolve");
  expect((await draft("--web")).error.message).toContain("invalid issue format");
});
