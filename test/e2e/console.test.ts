// The console in a real browser.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { scriptedModel } from "../support/model.ts";
import { standIns } from "../support/stand-ins.ts";
import { chunk, shop } from "../support/supervisor.ts";
import { card, ownWorld } from "../support/world.ts";
import { openConsole } from "./browser.ts";

test("two demo runs: one is stopped and resumed, a dispute is read, and the zip is downloaded", async () => {
  const world = ownWorld();
  const { page, press, follow, sees, confirm } = await openConsole(world);
  const startDemo = async (reviews: boolean) => {
    await follow("Runs");
    await follow("New run");
    await press("mini");
    await sees("5 requirements");
    await page.getByLabel("Demo mode").check();
    await page.getByLabel("Let me approve").setChecked(reviews);
    await press("Start the run");
    await page.getByRole("region", { name: "Cards" }).waitFor();
  };
  await startDemo(false);
  await startDemo(true);
  await confirm("Approve the plan");
  await sees(/[1-9] active/);
  await press("Stop");
  await sees("● stopped");
  await press("Resume");
  await sees("Every requirement is proven.");
  await sees("Read the evidence:");

  await page.getByRole("listitem").filter({ hasText: "DISPUTE" }).getByRole("link").click();
  const drawer = page.getByRole("dialog");
  await drawer.getByText("Ruling: overturned").waitFor();
  await press("diff");
  await drawer
    .getByText(/^diff --git/)
    .first()
    .waitFor();
  await page.keyboard.press("Escape");
  await press("graph");
  expect(await page.locator("svg a").count()).toBe(5);

  const [download] = await Promise.all([page.waitForEvent("download"), press("Download zip")]);
  expect(fs.readFileSync(await download.path(), "latin1")).toMatch(/^PK.*src\/app\.js/s);
  await follow("Runs");
  await page.getByText("● complete").nth(1).waitFor();
  expect(await page.getByText("MOCK").count()).toBe(2);
});

test("a paragraph is drafted into a checklist, which is shown as Foreman reads it", async () => {
  const draft = { items: [{ text: "An expired coupon gets <b>410</b>" }], questions: ["From which hour?"] };
  const model = await scriptedModel({ planner: [{ json: draft }] });
  const { page, press, follow, sees } = await openConsole(ownWorld(), model);
  await follow("New run");
  await page.getByLabel("What you want").fill("Coupons should expire");
  await press("Draft a checklist");
  await sees("1 requirement");
  expect(await page.getByRole("textbox", { name: "Checklist" }).inputValue()).toMatch(
    /- \[ \] An expired coupon.*From which hour/s,
  );
  expect([model.heard[0]!.input.includes("Coupons should expire"), await page.locator("main b").count()]).toEqual([
    true,
    0,
  ]);
});

test("a chunk goes from a question to a merged dispatch, across a restart of the daemon", async () => {
  const world = ownWorld({ FOREMAN_SUMMARIES: "off" });
  const { repo } = await shop(world, [chunk("a", { dispatch: null })]);
  const { env } = standIns(world, { claude: `grep -o Euros > a.txt; echo '{"session_id": "s"}'; echo Written` });
  const { page, press, follow, sees, confirm } = await openConsole(world, { cwd: repo, env });
  await follow("Backlog");
  await follow("Task T-1");
  await follow("Do a");
  await page.getByLabel("A new question").fill("Which currency?");
  await press("Ask");
  await press("Clear it for an agent");
  await sees("It has 1 open question.");
  expect(await page.getByRole("button", { name: "Start a dispatch" }).isDisabled()).toBe(true);

  await page.getByLabel("Your answer").fill("Euros");
  await world.crashDaemon();
  await sees("Reconnecting");
  await sees("● Live");
  await press("Answer");
  await confirm("Start a dispatch");
  await sees("+Euros");
  await sees("The agent has exited");
  await press("Verify");
  await sees("The work is proven.");
  await press("Commit loose work");
  await confirm("Finish as succeeded");
  await press("Merge");
  await sees(/^trunk in .* will move/);
  expect(fs.existsSync(path.join(repo, "a.txt"))).toBe(false);
  await press("Confirm");
  await sees("was merged into trunk");
  await confirm("Clean up");
  await sees("The worktree and its branch are gone.");
  expect(world.git(repo, "show", "HEAD:a.txt")).toBe("Euros");
});

test("markup and escape codes from a checklist or an agent stay text, in a narrow window too", async () => {
  const world = ownWorld();
  const markup = "<img src=x onerror=alert(1)><script>alert(2)</script>";
  const agent = `printf '\\033[31m%s\\n' '${markup}' | tee page.html; echo '{"outcome": "needs_input", "question": "${markup}"}' > "$FOREMAN_HANDOFF"`;
  await world.run({ cards: [card(1, { title: markup })], agent });
  const { page, press, follow, sees } = await openConsole(world);
  await page.setViewportSize({ width: 390, height: 800 });
  await follow(/Needs you/);
  await follow("Open T1");
  for (const view of ["diff", "log"]) {
    await press(view);
    await page.locator("pre").getByText(markup).first().waitFor();
    expect(await page.locator("body").textContent()).not.toContain("\u001b");
  }
  await press("Close");
  await sees(markup);
  expect(
    await page.evaluate("[document.querySelectorAll('img, body script').length, document.documentElement.scrollWidth]"),
  ).toEqual([0, 390]);
});

test("a long command is shown with its time and its last line, as text", async () => {
  const world = ownWorld();
  const latch = world.latch();
  const flags = ["--sweep", `cat ${world.file("output", "<b>waiting</b>\n")}; ${latch.shell}`];
  await world.start({ cards: [card(1)], agent: "touch T1.txt", flags });
  const { follow, sees } = await openConsole(world);
  await follow(/list\.md/);
  await sees(/^baseline .*\ds: cat .* › <b>waiting<\/b>$/);
});
