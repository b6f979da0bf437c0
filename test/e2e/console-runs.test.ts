// Working on runs in a real browser.
import fs from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { scoring, scriptedModel } from "../support/model.ts";
import { card, handOver, ownWorld, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";
import { openConsole } from "./browser.ts";

const world = sharedWorld();

async function openRun(run: { id: string }, within = world) {
  const view = await openConsole(within);
  await view.follow(new RegExp(run.id));
  return view;
}

test("a daemon that hangs or stops is told of at once, nothing can be ordered, and nothing typed is lost", async () => {
  const own = ownWorld();
  const latch = own.latch();
  const run = await own.start({ cards: [card(1)], agent: latch.shell });
  const { page, press, sees, fill, isOff, server } = await openRun(run, own);
  await page.setViewportSize({ width: 900, height: 400 });
  await sees("● running");
  await press("Give a note");
  await fill({ "Your note": "Half a thought" });

  const { client, daemon } = await own.connect();
  client.close();
  process.kill(daemon.pid, "SIGSTOP");
  let isHung = true;
  onTestFinished(() => void (isHung && process.kill(daemon.pid, "SIGCONT")));
  await sees("The daemon does not answer.");
  expect(await isOff("Confirm")).toBe(true);
  await press("Close");
  await sees("○ was running");
  expect([await isOff("Stop"), await isOff("Cancel")]).toEqual([true, true]);
  await page.evaluate("scrollTo(0, 600)");
  const { y } = (await page.getByRole("alert").boundingBox())!;
  expect([y >= 0 && y < 50, await page.evaluate("scrollY > 300")]).toEqual([true, true]);
  process.kill(daemon.pid, "SIGCONT");
  isHung = false;
  await sees("● running");

  await own.foreman(["daemon", "stop"]);
  await sees("The daemon was stopped.");
  fs.rmSync(own.home.token);
  await own.foreman(["daemon", "start"]);
  await sees("token is no longer accepted");
  await fill({ "The new token": JSON.parse((await server.printed(/\n(.+)\n/))[1]!).ui.url });
  await press("Connect");
  await sees("● running");
  await press("Give a note");
  expect(await page.getByLabel("Your note").inputValue()).toBe("Half a thought");
});

test("a scripted run of one's own checklist builds nothing, and the form keeps its settings", async () => {
  const { page, press, follow, sees, fill } = await openConsole(world);
  const repo = writeFiles(world.repo(), { "stray.txt": "" });
  await follow("New run");
  await page.getByRole("textbox", { name: "Checklist" }).fill("- [ ] Send invoices by post");
  await page.getByLabel("Demo mode").check();
  await fill({ Pace: "0", Folder: repo });
  await follow("Sessions");
  await page.goBack();
  await page.getByLabel("Agents may run").check();
  await press("Start the run");
  await sees("or take it along with “Include uncommitted work”.");
  await page.getByLabel("Include uncommitted").check();
  await press("Start the run");
  await sees("Nothing was built.");
  expect(await page.locator("main").innerText()).not.toMatch(/Every requirement|merge/i);
  expect((await world.foreman(["run", "merge", "last"])).error.message).toContain("Nothing was built.");
});

test("a plan is read and edited, checked as it is typed, and run as it was left", async () => {
  const cards = [
    card(1, { kind: "keep", may_amend: ["test/old.js"], description: "Some details" }),
    card(2),
    card(3, { depends_on: ["T2"] }),
  ];
  const { run } = await world.run({ cards, agent: WRITE_FILE, flags: ["--review-plan", "--workers", "1"] });
  const { page, press, sees, fill, confirm } = await openRun(run);
  const on = (id: string, name: string) =>
    page
      .getByRole("listitem", { name: `Card ${id}` })
      .getByRole("button", { name })
      .click();
  for (const text of ["keep: no test has to fail first", "may amend test/old.js", "Some details", "R2: Item 2"])
    await sees(text);
  await fill({ "Set-up": "true", Sweep: "test -f notes.txt" });
  await on("T2", "Remove");
  await sees("No card covers R2");
  await press("Add a card");
  await sees("“Title” must not be blank");
  await fill({ Id: "a-rather-long-id-for-one-new-card", Title: "New", Covers: "r2", After: "T9" });
  await sees("has no criteria.");
  await sees("depends on T9, which is not a card.");
  await confirm("Approve the plan");
  await sees("The plan cannot be run");
  await press("Close");
  await fill({ After: "", Criteria: "It is there\n", Gate: "test -f a-rather*" });
  await on("a-rather", "Move up");
  await page.reload();
  await sees("edited");
  await confirm("Approve the plan");
  await sees("● complete");

  const done = await world.wait(run);
  expect(done.cards.map(({ id, depends_on }) => [id.slice(0, 8), ...depends_on])).toEqual([
    ["T1"],
    ["a-rather"],
    ["T3"],
  ]);
  expect(done.cards[0]).toMatchObject({ kind: "keep", may_amend: ["test/old.js"], description: "Some details" });
  expect(done.commands!.map(({ command }) => command)).toEqual(["true", "test -f notes.txt"]);
  const spills = `[...document.querySelectorAll('[aria-label=Cards] li a')].filter((a) => a.scrollWidth > a.clientWidth).length`;
  expect(await page.evaluate(spills)).toBe(0);
});

test("a run is canceled, and resumed with other settings, in the page's own words", async () => {
  const latch = world.latch();
  const run = await world.start({ cards: [card(1)], agent: `test -f ready || ${latch.shell}; ${WRITE_FILE}` });
  const { page, press, sees, fill, confirm } = await openRun(run);
  await latch.reached();
  await confirm("Cancel");
  await sees("● canceled");
  await confirm("Resume with…", { Budget: "a lot" });
  await sees("“Budget” must be an amount of dollars");
  await fill({ Budget: "7", "Set-up": "touch ready" });
  await press("Confirm");
  await sees("● complete");
  await sees("it stops at $7.00");

  fs.renameSync(run.repo_path, `${run.repo_path}-moved`);
  await press("Download zip");
  expect(await page.getByRole("dialog").getByRole("alert").innerText()).toContain(run.repo_path);
  expect(await page.locator("body").innerText()).not.toContain("schema_version");
});

test("an answer is kept and shown, and accepted work, a split card and several cards each look like what they are", async () => {
  const model = await scriptedModel({
    verifier: scoring(),
    replanner: ({ input }) => {
      const id = Number(/<card id="T(\d)"/.exec(input)![1]);
      return {
        json: {
          diagnosis: "So.",
          cards: id === 3 ? [card(3, { test_strategy: "test -f T3-1.txt" }), card(3)] : [card(id)],
        },
      };
    },
  });
  const ask = handOver({ outcome: "needs_input", question: "Which currency?" });
  const agent = `case $FOREMAN_CARD_ID in T1) grep -q Euros && touch T1.txt || ${ask};; T2|T3) date +%N > other.txt;; T3-2) touch T3.txt;; *) ${WRITE_FILE};; esac`;
  const { run } = await world.run({ cards: [card(1), card(2), card(3)], agent, model, flags: ["--max-attempts", "1"] });
  const { page, press, follow, sees, fill, confirm } = await openConsole(world, model);
  await follow(new RegExp(run.id));
  await follow("Open T1");
  await fill({ "Your answer": "Euros" });
  await page.goBack();
  await follow("Open T2");
  await confirm("Accept unproven", { Why: "Seen" });
  await sees("~ T2 · accepted");
  await press("Close");
  await follow("Open T1");
  await press("Answer");
  await page.getByRole("region", { name: "What you said" }).getByText("T1: Euros (asked: Which currency?)").waitFor();
  await sees("✓ T1 · proven");
  await press("Close");
  await sees("Complete. 3 requirements: 1 proven (exit code), 1 checked, 1 accepted.");
  // T3-2 keeps the user's gate, and T3-1 has a model's.
  await sees("✓ 2 done");
  await sees("~ 2 unproven");
  const links = page.getByRole("region", { name: "Requirements" }).getByRole("link");
  expect(await links.allInnerTexts()).toEqual(["T1", "T2", "T3-1", "T3-2"]);
  await page.getByRole("region", { name: "Events" }).getByRole("link", { name: "T3", exact: true }).first().click();
  await sees("T3 · split into T3-1, T3-2");
  expect(await page.getByRole("dialog").innerText()).not.toMatch(/blocked/i);
});

test("a finished run is added to, dropped from and merged", async () => {
  const { run } = await world.run({ cards: [card(1), card(2)], agent: WRITE_FILE });
  const { page, press, sees, confirm } = await openRun(run);
  await confirm("Add", { "The new requirement": "One more", "Its gate": "test -f T03.txt" });
  await sees("3 of 3");
  await sees("requirements, by exit code");
  await press("R2");
  await confirm("Drop", { Why: "Not wanted" });
  await sees("Why it was dropped: Not wanted");
  await page.keyboard.press("Escape");
  await sees("Complete. 3 requirements: 2 proven (exit code), 1 dropped.");
  await press("Merge");
  await sees(/it goes into trunk/);
  await press("Confirm");
  await sees("Merged into trunk");
  expect(world.git(run.repo_path, "ls-files", "T*")).toBe("T03.txt\nT1.txt\nT2.txt");
});
