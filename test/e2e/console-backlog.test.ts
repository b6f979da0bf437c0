// The backlog, dispatches and sessions in a real browser.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { standIns } from "../support/stand-ins.ts";
import { chunk, claudeSession, replies, says, shop } from "../support/supervisor.ts";
import { isAlive, ownWorld, writeFiles } from "../support/world.ts";
import { worldWith } from "./agents-setup.ts";
import { openConsole } from "./browser.ts";

const QUIET = { FOREMAN_SUMMARIES: "off" };

test("tasks and chunks are added, changed and removed, and an answer that was typed into the file shows", async () => {
  const world = ownWorld();
  const repo = world.repo();
  const { press, follow, sees, fill, confirm } = await openConsole(world, { cwd: repo });
  const file = (id: string) => path.join(repo, `.foreman/tasks/${id}.yaml`);
  await follow("Backlog");
  await press("Start a backlog");
  await confirm("Add a task", { Id: "no good", Title: "Coupons" });
  await sees("“Id” must be letters");
  await fill({ Id: "SHOP-7" });
  await press("Confirm");
  await sees("No chunks yet");
  await confirm("Edit", { Id: "SHOP-8", Title: "Coupon codes" });
  await sees("Backlog / SHOP-8");
  await confirm("Add a chunk", { Id: "expiry", Title: "Expiry", Spec: "In UTC." });
  await follow(/Expiry/);
  await confirm("Edit", { Id: "expires", Gate: "npm test" });
  await sees("SHOP-8 / expires");
  await fill({ "A new question": "Any grace?" });
  await press("Ask");
  await sees("It has 1 open question.");
  fs.writeFileSync(file("SHOP-8"), fs.readFileSync(file("SHOP-8"), "utf8").replace("answer: null", "answer: One day"));
  await sees("→ One day");
  expect(fs.readFileSync(file("SHOP-8"), "utf8")).toMatch(
    /title: Coupon codes.*id: expires.*spec: In UTC.*verify: npm test/s,
  );
  await confirm("Remove");
  await sees("No chunks yet");
  await confirm("Remove");
  await sees("No tasks yet");
  expect(fs.readdirSync(path.dirname(file("")))).toEqual([]);
});

test.each([
  ["claude-code", "claude"],
  ["codex", "codex"],
] as const)("the real %s is dispatched from the page, and its work merged", async (tool, program) => {
  const work = "echo done > a.txt; echo KEY=1 > .env; mkdir -p node_modules/x; touch node_modules/x/index.js";
  const { world } = await worldWith([program], ({ results }) =>
    results.length === 0 ? { shell: work } : { say: "It is written." },
  );
  const { repo, call } = await shop(world);
  const { page, press, follow, sees, confirm } = await openConsole(world, { cwd: repo, env: QUIET });
  for (const link of ["Backlog", "Task T-1", "Do a"]) await follow(link);
  await page.getByLabel("Agent", { exact: true }).selectOption(tool);
  await press("Start a dispatch");
  await page.getByRole("button", { name: "Confirm" }).dblclick();
  await sees("The agent has exited");
  await sees("It is written.");
  await sees("+done");
  await press("Verify");
  await sees("The work is proven.");
  await press("Commit loose work");
  await confirm("Finish as succeeded");
  await confirm("Merge");
  await sees("was merged into trunk");
  await press("Clean up");
  await sees("are saved in Foreman's home first: .env.");
  await press("Confirm");
  await sees("The worktree and its branch are gone.");
  expect([
    world.git(repo, "show", "--name-only", "--format="),
    (await call("dispatch/list")).dispatch_runs.length,
  ]).toEqual(["a.txt", 1]);
  await page.getByRole("region", { name: "Workspace" }).getByRole("link").last().click();
  await page.getByRole("article", { name: "Agent" }).getByText("It is written.").waitFor();
});

test("a last line with no newline shows, a failed agent is ended, and an empty merge is no success", async () => {
  const world = ownWorld(QUIET);
  const latch = world.latch();
  const { repo } = await shop(world, [chunk("a"), chunk("b")]);
  const script = `echo '{"session_id": "s'$$'"}'; case $FOREMAN_DISPATCH_CHUNK_ID in a) printf 'Still thinking'; ${latch.shell};; esac`;
  const { page, press, follow, sees, confirm } = await openConsole(world, {
    cwd: repo,
    ...standIns(world, { claude: script }),
  });
  const start = async (name: string) => {
    for (const link of ["Backlog", "Task T-1", name]) await follow(link);
    await confirm("Start a dispatch");
  };
  await start("Do a");
  const pid = await latch.reached();
  await sees("Still thinking");
  await confirm("Finish as failed", { Why: "Too slow" });
  await sees("The agent exited");
  expect(isAlive(pid)).toBe(false);
  const first = page.url();

  await start("Do b");
  await confirm("Finish as succeeded");
  await confirm("Merge");
  await page.getByRole("alert").getByText("Nothing was merged").waitFor();
  await press("Close");
  await page.goto(first);
  await sees("A later dispatch has taken the worktree over");
  expect(await page.getByRole("button", { name: /Commit|Clean up|Verify/ }).count()).toBe(0);
});

test("sessions are imported, read by the local day, found, and unlinked, and the list keeps its place", async () => {
  const world = ownWorld();
  const [here, other] = [await shop(world), await shop(world)];
  const noon = Math.floor(Date.now() / 86_400_000 - 3) * 86_400_000 + 12 * 3_600_000;
  const on = (ms: number) => ({ timestamp: new Date(ms).toISOString() });
  const usage = { input_tokens: 1_000_000 };
  claudeSession(world, here.repo, [
    says(0, "A long story", on(noon - 20 * 86_400_000)),
    replies(0, "m1", usage, on(noon - 20 * 86_400_000)),
    replies(0, "m2", { input_tokens: 100_000 }, on(noon)),
    replies(0, "m3", usage, on(noon), { model: "home-made" }),
  ]);
  for (let n = 0; n < 30; n++) claudeSession(world, other.repo, [says(n, `Chore ${n}`)]);
  fs.symlinkSync("gone", path.join(writeFiles(path.join(world.env.HOME!, ".claude/projects/p"), {}), "lost.jsonl"));
  const { page, press, follow, sees, fill } = await openConsole(world, { cwd: here.repo }, "Pacific/Kiritimati");
  await follow("Sessions");
  await press("Import past sessions");
  await sees(/Imported 31 sessions\.\s*1 warning:.*lost\.jsonl/s);
  await press("Close");

  await follow("Chore 3 ");
  await sees("Conversation");
  await page.goBack();
  const row = page.getByRole("link", { name: "Chore 3 " });
  await row.waitFor();
  expect((await row.boundingBox())!.y).toBeLessThan(page.viewportSize()!.height);

  await press("7 days");
  await page.getByText("Each day's figures").press("Enter");
  // Noon in UTC is the next day there.
  await sees(`${new Date(noon + 86_400_000).toISOString().slice(0, 10)}: $0.30 + unknown in 1 session`);
  await expect
    .poll(() => page.getByRole("region", { name: "Cost by model" }).getByRole("listitem").allInnerTexts())
    .toEqual([expect.stringMatching(/^home-made\s+unknown/), expect.stringMatching(/^claude-sonnet-4-5\s+\$0\.30/)]);
  await press("all");
  await fill({ "Search sessions": "home-made" });
  await row.waitFor({ state: "detached" });
  await follow("A long story");
  const { session } = await here.call("session/last");
  await other.call("catalog/link", { session: session.id, ref: "T-1/a" });
  await sees(`T-1/a in ${other.repo}`);
  const links = page.getByRole("region", { name: "Chunks" }).getByRole("link");
  expect(await links.count()).toBe(0);
  await fill({ "TASK/CHUNK": "T-1/a" });
  await press("Link");
  await press("Unlink");
  await links.waitFor({ state: "detached" });
  expect((await here.call("session/last")).session.linked_chunks).toMatchObject([{ repo_root: other.repo }]);
  await page.goBack();
  expect(await page.getByLabel("Search sessions").inputValue()).toBe("home-made");
});
