// A run's report, in the console and as a file.
import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { checking, feeCard, SHOP, SWEEP, writingFee } from "../support/fees.ts";
import { card, handOver, sharedWorld } from "../support/world.ts";
import { openConsole, openPage } from "./browser.ts";

const world = sharedWorld();
const MARKUP = "<script>alert(1)</script>";

/** R1 is proven by a named test, and R2's work is refused. */
async function finishedRun() {
  const fee = `${writingFee("n * 3", checking("triples", 2, 6))}${handOver({ summary: `Added **the fee**. ${MARKUP}` })}`;
  const { run } = await world.run({
    repo: world.repo(SHOP),
    cards: [feeCard(1, { assumptions: [`Fees are in cents. ${MARKUP}`] }), card(2)],
    agent: `case $FOREMAN_CARD_ID in T1*) ${fee}\n;; *) echo unlanded > other.txt;; esac`,
    flags: [...SWEEP, "--max-attempts", "1"],
  });
  return { run };
}

test("the page reads from what needs the eye to each diff, and takes a redo, a rewording and the merge", async () => {
  const { run } = await finishedRun();
  const { page, press, follow, sees, fill } = await openConsole(world);
  await follow(new RegExp(run.id));
  await follow("Read the report");
  await sees("+exports.fee");
  expect(await page.locator("main").innerText()).toMatch(
    /Look at these first.*Not done R2.*The planner assumed R1.*R1 Item 1.*proven.*triples.*Added the fee.*Cost.*\+exports\.fee.*R2 Item 2.*not done.*The gate/s,
  );
  const first = page.getByRole("region", { name: "Requirement R1" });
  expect(await first.getByRole("button").allInnerTexts()).toEqual(["Reword", "Drop", "Redo", "Attempts and log"]);

  await page.getByRole("region", { name: "Requirement R2" }).getByRole("button", { name: "Drop" }).click();
  await fill({ Why: "Not wanted" });
  await press("Confirm");
  await sees("● complete");
  await sees("Dropped R2");
  await page.getByRole("button", { name: "Merge" }).last().click();
  await press("Confirm");
  await sees("Merged into trunk");
});

test("the file holds the same page, with no script, no work that has not landed, and nothing to fetch", async () => {
  const { run } = await finishedRun();
  const file = `${world.folder()}/report.html`;
  expect(await world.foreman(["run", "report", run.id, "--html", file])).toMatchObject({ exit: 0, file });
  const html = fs.readFileSync(file, "utf8");
  expect(html).not.toMatch(/<script|<button|unlanded/);
  expect(html).not.toContain(run.repo_path);

  const { page, press, follow } = await openConsole(world);
  await follow(new RegExp(run.id));
  await follow("Read the report");
  const [download] = await Promise.all([page.waitForEvent("download"), press("Save as a file")]);
  const saved = `${world.folder()}/saved.html`;
  await download.saveAs(saved);

  const texts = [];
  for (const one of [file, saved]) {
    const address = pathToFileURL(one).href;
    const opened = await openPage((url) => url === address);
    await opened.goto(address);
    await opened.getByRole("link", { name: "R2" }).click();
    texts.push(await opened.locator("main").textContent());
  }
  expect(texts[0]).toMatch(/Fees are in cents\. <script>.*triples.*\+exports\.fee/s);
  expect(texts[1]).toBe(texts[0]);
  const refused = await world.foreman(["run", "report", run.id, "--html", `${world.folder()}/no/such/folder.html`]);
  expect(refused.error.message).toContain("Cannot write the report");
});
