// The TUI's components, on a real daemon.
import { render } from "ink-testing-library";
import { createElement } from "react";
import { expect, onTestFinished, test } from "vitest";
import { Live } from "../../client/rpc/live.ts";
import { LiveContext } from "../../client/rpc/live-hooks.ts";
import { App } from "../../tui/app.tsx";
import { BINDINGS } from "../../tui/keys.ts";
import { chunk, claudeSession, shop } from "../support/supervisor.ts";
import { card, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const KEYS = { enter: "\r", tab: "\t", esc: "\u001b" };

function open(cwd = world.root) {
  const live = new Live(async () => (await world.connect()).client, { cwd, env: world.env as Record<string, string> });
  const { stdout, stdin, unmount, lastFrame } = render(createElement(LiveContext, { value: live }, createElement(App)));
  Object.defineProperty(stdout, "columns", { value: 80, configurable: true });
  let wake = () => {};
  const write = stdout.write;
  stdout.write = (frame) => {
    write(frame);
    wake();
  };
  onTestFinished(({ task }) => {
    if (task.result?.state === "fail") console.log(lastFrame());
    unmount();
    live.close();
  });
  /** Waits for a frame that matches, and for the key handlers that follow it. */
  const sees = async (pattern: RegExp) => {
    while (!pattern.test(lastFrame() ?? ""))
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
    return lastFrame()!;
  };
  const press = (key: string, then: RegExp) => {
    stdin.write(KEYS[key] ?? key);
    return sees(then);
  };
  return { sees, press, stdout };
}

function expectFit(frame: string, columns = 80) {
  const lines = frame.split("\n");
  expect([lines.length < 24, lines.filter((line) => [...line].length > columns)]).toEqual([true, []]);
}

test("a question and a blocked card show at once, and are answered and accepted by key", async () => {
  const ask = `echo '{"outcome": "needs_input", "question": "Which \\u001b[2Jcurrency?"}' > "$FOREMAN_HANDOFF"`;
  const agent = `case $FOREMAN_CARD_ID in T1) grep -q Euros && touch T1.txt || ${ask};; T2) echo wrong > other.txt;; *) ${WRITE_FILE};; esac`;
  await world.run({ cards: [card(1), card(2), card(3)], agent, flags: ["--max-attempts", "1"] });
  const { sees, press } = open();
  const frame = await sees(/Needs you: 1 question, 1 blocked card.*question Which currency/s);
  expect(frame).toMatch(/● blocked +1\/3 proven.*✓ 1 done +▸ 0 active +✗ 2 blocked.*\[✗ T1\] ✗ T2 +✓ T3.*R3 +proven/s);
  expect(frame).not.toContain("\u001b[2J");
  expectFit(frame);

  await press("a", /Answer T1:/);
  await press("Euros", /Euros▏/);
  await press("enter", /● blocked +2\/3 proven/);
  await press("n", /\[✗ T2\]/);
  await press("enter", /Criteria.*Attempt 1 rejected.*gate_failed/s);
  await press("tab", /\[Diff\].*\+wrong/s);
  await press("tab", /\[Log\]/);
  const accept = async () => {
    await press("A", /Why accept T2/);
    await press("Checked", /Checked▏/);
    await press("enter", /cannot be undone\. \[y\/N\]/);
  };
  await accept();
  await press("n", /A accept/);
  expect((await world.foreman(["run", "show", "last"])).run.status).toBe("blocked");
  await accept();
  await press("y", /T2 is accepted/);
  await press("esc", /● complete +2\/3 proven \(exit code\) \+1 weaker/);
});

test("a run is added to, reworded, dropped from, read and merged by key", async () => {
  const { run } = await world.run({ cards: [card(1)], agent: WRITE_FILE });
  const { sees, press } = open();
  const type = async (text: string, then: RegExp) => {
    await press(text, new RegExp(`${text}▏`));
    return press("enter", then);
  };
  await sees(/› ● complete +1\/1 proven/);
  await press("+", /The new requirement:/);
  await type("Pears", /Its gate/);
  await type("test -f T02.txt", /› ● complete +2\/2 proven/);
  await press("e", /R1: Item 1▏/);
  await type("b", /A new gate/);
  await type("test -f T03.txt", /› ● complete +2\/2 proven.*R1 +proven +Item 1b.*proven Item 1b/s);
  await press("x", /Why drop R2\?/);
  expectFit(await type("Sour", /› ● complete +1\/1 proven.*R2 +dropped +\(Sour\) Pears/s));
  await press("d", /b\/T02\.txt/);
  await press("M", /merge into trunk\? \[y\/N\]/);
  await press("y", /Merged into trunk/);
  expect(world.git(run.repo_path, "ls-files")).toBe("T02.txt\nT03.txt\nT1.txt\nnotes.txt");
});

test("500 cards fit, can be searched, and follow a resize; the help lists every key", async () => {
  await world.run({
    cards: Array.from({ length: 500 }, (_, index) => card(index + 1)),
    agent: "",
    flags: ["--review-plan"],
  });
  const { sees, press, stdout } = open();
  expectFit(await sees(/the plan awaits approval.*· 500 waiting/s));
  await press("/", /Find a card/);
  await press("Card 444", /444▏/);
  await press("enter", /T444 /);
  await press("p", /Approve the plan of 500 cards/);
  await press("esc", /p approve/);

  const help = await press("?", /Quit/);
  expect(BINDINGS.filter(([, binding]) => !help.includes(binding.help))).toEqual([]);
  const keys = BINDINGS.flatMap(([, binding]) => binding.keys);
  expect([...new Set(keys)]).toEqual(keys);
  expectFit(help);
  await press("esc", /T444 /);
  Object.defineProperty(stdout, "columns", { value: 60 });
  stdout.emit("resize");
  expectFit(await sees(/^═ Runs ═{53}$/m), 60);
});

test("the other tabs follow the backlog and the sessions, across a restart of the daemon", async () => {
  const { repo, call, foreman } = await shop(world, [chunk("a")]);
  const { sees, press } = open(repo);
  await sees(/● live/);
  await press("2", /└ a +todo +implement +ready/);
  await foreman("daemon stop");
  await sees(/daemon stopped/);
  await foreman("question add T-1/a Why?");
  await sees(/Backlog\]!1.*● live.*1 question/s);
  await press("j", /› └ a/);
  await press("enter", /\? Why\?/);
  await press("a", /Answer the first/);
  await press("So.", /So\.▏/);
  await press("enter", /→ So\./);

  await call("dispatch/create", { ref: "T-1/a" });
  await press("3", /queued.*T-1\/a/);
  await press("enter", /foreman dispatch claim/);
  await press("4", /No sessions/);
  await claudeSession(world, repo).stop();
  await sees(/Cost by day · \$0\.0300 in 1 session.*█.*Fix the cart/s);
  await press("c", /claude-sonnet-4-5 +\$0\.0300/);
  await press("enter", /5\.0k in, 1\.0k out/);
});
