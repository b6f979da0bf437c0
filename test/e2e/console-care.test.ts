// The console loses no edit and no file, acts once and only as confirmed, and shows nothing stale.
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { standIns } from "../support/stand-ins.ts";
import { chunk, claudeSession, replies, says, shop } from "../support/supervisor.ts";
import { card, ownWorld, sharedWorld, WRITE_FILE } from "../support/world.ts";
import { openConsole } from "./browser.ts";

const world = sharedWorld();
const QUIET = { FOREMAN_SUMMARIES: "off" };
const COMMITS = 'echo done > "$FOREMAN_DISPATCH_CHUNK_ID.txt"; git add -A; git commit -qm Work';

async function editing(chunks?: object[]) {
  const place = await shop(world, chunks);
  const view = await openConsole(world, { cwd: place.repo });
  for (const link of ["Backlog", "Task T-1", "Do a"]) await view.follow(link);
  const byHand = (from: string, to: string) =>
    fs.writeFileSync(place.file, fs.readFileSync(place.file, "utf8").replace(from, to));
  const stored = async () => (await place.call("task/read", { task: "T-1" })).task.chunks[0];
  return { ...place, ...view, byHand, stored };
}

async function dispatching(script: string) {
  const own = ownWorld(QUIET);
  const place = await shop(own, [chunk("a"), chunk("b")], { ".gitignore": "*.db\n" });
  const agent = standIns(own, { claude: `echo '{"session_id": "s'$$'"}'; ${script}` });
  const view = await openConsole(own, { cwd: place.repo, ...agent });
  const start = async (title: string) => {
    for (const link of ["Backlog", "Task T-1", title]) await view.follow(link);
    await view.confirm("Start a dispatch");
    await view.sees("The agent exited");
  };
  return { ...place, ...view, own, start };
}

test("an edit keeps what was changed by hand meanwhile, and shows a clash, also from a draft", async () => {
  const { page, press, sees, fill, isOff, byHand, stored } = await editing();
  await press("Edit");
  await fill({ Title: "Mine" });
  byHand('"Write a.txt."', '"By hand.');
  await sees("T-1.yaml:");
  byHand('"By hand.', '"By hand."');
  await press("Confirm");
  await page.getByRole("heading", { name: "Mine" }).waitFor();
  expect(await stored()).toMatchObject({ title: "Mine", spec: "By hand." });

  await press("Edit");
  await page.getByRole("textbox", { name: "Spec" }).fill("A draft.");
  await press("Close");
  byHand("By hand.", "By hand again.");
  await page.reload();
  await press("Edit");
  await sees("This has changed elsewhere");
  expect(await isOff("Confirm")).toBe(true);
  await press("Replace it with mine");
  await press("Confirm");
  await expect.poll(stored).toMatchObject({ spec: "A draft." });
});

test("the daemon refuses an edit whose field has changed since it began", async () => {
  const { call, file } = await shop(world);
  const before = fs.readFileSync(file, "utf8");
  const edit = { ref: "T-1/a", title: "New", spec: "Mine", expected: { title: "Do a", spec: "Something older" } };
  await expect(call("chunk/edit", edit)).rejects.toMatchObject({ code: "edit_clash", details: { fields: ["spec"] } });
  const rename = { task: "T-1", new_id: "T-2", title: "New", expected: { title: "Older" } };
  await expect(call("task/edit", rename)).rejects.toMatchObject({ code: "edit_clash" });
  expect(fs.readFileSync(file, "utf8")).toBe(before);
});

test("a refused edit saves nothing, its error goes with its dialog, and a gate keeps its lines", async () => {
  const gate = "cd web\nnpm test";
  const { page, press, sees, fill, confirm, stored } = await editing([chunk("a", { verify: gate }), chunk("b")]);
  await confirm("Edit", { Id: "b", Title: "Half" });
  await sees("exists already");
  expect(await stored()).toMatchObject({ id: "a", title: "Do a" });
  await press("Close");
  await press("Edit");
  expect(await page.getByRole("dialog").getByRole("alert").count()).toBe(0);
  await fill({ Id: "c" });
  await page.getByLabel("Gate:").press("Control+End");
  await page.keyboard.type(" -- c");
  await press("Confirm");
  await sees("T-1 / c");
  expect(await stored()).toMatchObject({ id: "c", title: "Half", verify: `${gate} -- c` });
});

test("a cleanup names and saves what no commit holds, and its box is not ticked for the next", async () => {
  const { page, press, sees, confirm, start, call } = await dispatching("echo rows > local.db; echo new > new.txt");
  const cleanUp = async (title: string) => {
    await start(title);
    await confirm("Finish as failed", { Why: "No good" });
    await press("Clean up");
    await sees("saved in Foreman's home first: local.db, new.txt.");
    expect(await page.getByLabel("Even with").isChecked()).toBe(false);
    await page.getByLabel("Even with").check();
  };
  await cleanUp("Do a");
  await press("Close");
  await cleanUp("Do b");
  await press("Confirm");
  await sees("Its uncommitted files are saved in");
  const [{ events }] = (await call("dispatch/list", { chunk: "b" })).dispatch_runs;
  const { saved_in, workspace_path } = JSON.parse(events.at(-1).data_json);
  expect([fs.readFileSync(path.join(saved_in, "local.db"), "utf8"), fs.existsSync(workspace_path)]).toEqual([
    "rows\n",
    false,
  ]);
});

test("a dispatch is rebased, merged only into the branch that was shown, and leads on to the next chunk", async () => {
  const { page, press, follow, sees, confirm, start, repo, own, call } = await dispatching(COMMITS);
  await start("Do a");
  await confirm("Finish as succeeded");
  own.git(repo, "commit", "--allow-empty", "-qm", "Meanwhile");
  await press("Merge");
  await sees("Rebase, then merge again: press “Rebase”.");
  await press("Close");
  await press("Rebase");
  await sees("It stands on trunk now.");
  await press("Close");

  await press("Merge");
  await sees(/trunk in .* will move/);
  own.git(repo, "switch", "-qc", "release");
  await press("Confirm");
  await sees("The checkout is on release now, and not on trunk.");
  expect(own.git(repo, "log", "-1", "--format=%s")).toBe("Meanwhile");
  await press("Close");
  own.git(repo, "switch", "-q", "trunk");
  await confirm("Merge");
  await press("Mark the chunk as done");
  await page.getByRole("button", { name: "Mark the chunk as done" }).waitFor({ state: "detached" });
  await follow("Next chunk: Do b");
  await page.getByRole("heading", { name: "Do b" }).waitFor();
  expect(own.git(repo, "log", "-2", "--format=%s")).toBe("Work\nMeanwhile");
  expect((await call("chunk/read", { ref: "T-1/a" })).chunk.status).toBe("done");
});

test("an agent that exits with 1 is shown as a failure", async () => {
  const { page, follow, sees, start, text } = await dispatching("exit 1");
  await start("Do a");
  await page.getByRole("alert").getByText("The agent exited with 1").waitFor();
  await follow("Dispatches");
  await sees("exited with 1");
  expect(await text("dispatch list")).toContain("exited with 1");
});

test("a run is merged only into the branch that was shown", async () => {
  const { run } = await world.run({ cards: [card(1)], agent: WRITE_FILE });
  const { press, follow, sees } = await openConsole(world);
  await follow(new RegExp(run.id));
  await press("Merge");
  await sees("it goes into trunk");
  world.git(run.repo_path, "switch", "-qc", "release");
  await press("Confirm");
  await sees("The checkout is on release now, and not on trunk.");
  expect(world.git(run.repo_path, "ls-files", "T*")).toBe("");
  await sees("it goes into release");
});

test("the new-run form's consent holds for one folder, and is not kept", async () => {
  const { page, follow, fill } = await openConsole(world);
  const boxes = [page.getByLabel("Agents may run"), page.getByLabel("Include uncommitted")];
  const ticked = () => Promise.all(boxes.map((box) => box.isChecked()));
  await follow("New run");
  for (const leave of [() => fill({ Folder: "/srv/other" }), () => page.reload()]) {
    await fill({ Folder: "/srv/shop" });
    for (const box of boxes) await box.check();
    await leave();
    expect(await ticked()).toEqual([false, false]);
  }
  expect(await page.getByLabel("Folder").inputValue()).toBe("/srv/shop");
});

test("the plan editor follows each rewording", async () => {
  const { run } = await world.run({ cards: [card(1), card(2)], agent: WRITE_FILE, flags: ["--review-plan"] });
  const { page, press, follow, confirm } = await openConsole(world);
  await follow(new RegExp(run.id));
  const plan = page.getByRole("region", { name: "Plan" });
  for (const words of ["Quite other words", "A third thing entirely"]) {
    await press("R1");
    await confirm("Reword", { "Its words": words, "A new gate": "test -f T1.txt" });
    const dialog = page.getByRole("dialog", { name: "Reword" });
    await dialog.getByRole("button", { name: "Confirm" }).waitFor({ state: "detached" });
    await dialog.getByRole("button", { name: "Close" }).click();
    await dialog.waitFor({ state: "detached" });
    await press("Close");
    await plan.getByText(`R1: ${words}`).waitFor();
    expect(await plan.innerText()).not.toMatch(/Item 1|Card 1/);
  }
});

test("a double click unlinks one chunk", async () => {
  const own = ownWorld();
  const { repo, call } = await shop(own, [chunk("a"), chunk("b")]);
  await claudeSession(own, repo).stop();
  const session = (await call("session/last")).session.id;
  for (const ref of ["T-1/a", "T-1/b"]) await call("catalog/link", { session, ref });
  const { page, follow } = await openConsole(own, { cwd: repo });
  for (const link of ["Sessions", "Fix the cart"]) await follow(link);
  const buttons = page.getByRole("button", { name: "Unlink" });
  await buttons.first().click();
  await expect.poll(() => buttons.count()).toBe(1);
  // The other row has moved under the pointer by the time of the second click.
  await buttons.first().dispatchEvent("click", { detail: 2 });
  await page.reload();
  await buttons.first().waitFor();
  expect((await call("session/last")).session.linked_chunks).toHaveLength(1);
});

test("replies are drawn as Markdown and found by a search, and tool calls read as text", async () => {
  const own = ownWorld();
  const { repo } = await shop(own);
  const reply =
    "## Summary\n\n- a **zebra** crossing\n\n<img src=x onerror=alert(1)> ![chart](https://example.test/a.png)";
  const call = { type: "tool_use", id: "c1", name: "Bash", input: { command: 'echo "hi"\nls', timeout: 5 } };
  const result = { type: "tool_result", tool_use_id: "c1", content: [{ type: "text", text: "hi\nnotes.txt" }] };
  const content = [{ type: "text", text: reply }, call];
  await claudeSession(own, repo, [says(0, "Paint it"), replies(1, "m", {}, {}, { content }), says(2, [result])]).stop();
  await claudeSession(own, repo).stop();
  const { page, follow, sees, fill } = await openConsole(own, { cwd: repo });
  await follow("Sessions");
  await sees("Fix the cart");
  await fill({ "Search sessions": "zebra" });
  await page.getByText("Fix the cart").waitFor({ state: "detached" });
  await follow("Paint it");
  const turn = page.getByRole("article", { name: "Agent" });
  await turn.getByText("1 tool call").click();
  await turn.getByText('Bash echo "hi" ls').click();
  await sees("notes.txt");
  expect([await turn.locator("h2").innerText(), await turn.locator("li strong").innerText()]).toEqual([
    "Summary",
    "zebra",
  ]);
  expect(await turn.locator("img").count()).toBe(0);
  expect(await turn.innerText()).not.toMatch(/[{}]|\\n/);
});

test("a newly chosen period never shows the last one's figures", async () => {
  const own = ownWorld();
  const { repo } = await shop(own);
  await claudeSession(own, repo).stop();
  const { page, press, follow, sees } = await openConsole(own, { cwd: repo });
  await follow("Sessions");
  await sees(/\$0\.03\d* in 1 session/);
  const { client, daemon } = await own.connect();
  client.close();
  process.kill(daemon.pid, "SIGSTOP");
  try {
    await press("7 days");
    expect(await page.locator("main").innerText()).not.toMatch(/\$0\.03|Fix the cart/);
  } finally {
    process.kill(daemon.pid, "SIGCONT");
  }
  await sees("No sessions in this time");
});

test("a refusal that comes after its page was left is shown until it is dismissed", async () => {
  const { page, press, follow, confirm } = await editing([chunk("a"), chunk("b")]);
  const chunkPage = page.url();
  const gate = new EventEmitter();
  const released = once(gate, "open");
  await page.routeWebSocket(/./, (socket) => {
    const server = socket.connectToServer();
    socket.onMessage(async (frame) => {
      if (frame.includes("chunk/edit")) await released;
      server.send(frame);
    });
  });
  await page.reload();
  await confirm("Edit", { Id: "b" });
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  gate.emit("open");
  const alert = page.getByRole("alert").filter({ hasText: "An action failed after you had moved on." });
  expect(await alert.innerText()).toContain("exists already");
  await follow("Go back to its page");
  await page.waitForURL(chunkPage);
  await press("Dismiss");
  await alert.waitFor({ state: "detached" });
});

test("an import of 3,000 sessions shows its progress, keeps the page live, and outlasts a reload", async () => {
  const own = ownWorld();
  const { repo } = await shop(own);
  for (let n = 0; n < 3000; n++) claudeSession(own, repo);
  const { page, press, follow, sees } = await openConsole(own, { cwd: repo });
  let questions = 0;
  page.on("websocket", (socket) =>
    socket.on("framesent", ({ payload }) => (questions += Number(payload.includes("session/")))),
  );
  await follow("Sessions");
  await press("Import past sessions");
  await sees(/Looking for transcripts|Importing: \d+ of 3000/);
  await page.reload();
  await sees("Imported 3000 sessions.");
  await sees("$90.00 in 3000 sessions");
  await sees("● Live");
  // The page asks four questions each time that it hears of a change.
  expect(questions).toBeLessThanOrEqual(4 * 5);
});
