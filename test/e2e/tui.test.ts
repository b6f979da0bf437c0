// The TUI in a real terminal.
import { execFileSync } from "node:child_process";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ownWorld } from "../support/world.ts";

test("it follows the demo, opens a card, survives a crash of the daemon, and leaves the terminal as it was", async () => {
  const world = ownWorld({ NO_COLOR: "1", CI: "1" });
  const tmux = (...args: string[]) =>
    execFileSync("tmux", ["-u", "-S", path.join(world.root, "tmux"), ...args], { env: world.env, encoding: "utf8" });
  tmux(
    "new-session",
    "-d",
    "-x",
    "80",
    "-y",
    "24",
    'echo Before; foreman tui; echo "After: $?"; stty -a | grep -o " echo "; cat',
  );
  onTestFinished(() => void tmux("kill-server"));
  // tmux tells nobody when its screen changes.
  const sees = (pattern: RegExp) =>
    expect.poll(() => tmux("capture-pane", "-p"), { timeout: 400_000, interval: 200 }).toMatch(pattern);

  await sees(/No runs yet/);
  await world.foreman(["demo", "--detach"]);
  await sees(/MOCK.*▸ [1-9] active/s);
  await sees(/● complete +MOCK +5\/5 proven.*DISPUTE.*RULING/s);
  expect(tmux("capture-pane", "-p", "-e")).not.toContain("\u001b");

  await world.crashDaemon();
  await sees(/reconnecting/);
  await sees(/● live/);
  tmux("send-keys", "l");
  await sees(/\[✓ T02\]/);
  tmux("send-keys", "Enter");
  await sees(/T02 ✓ proven.*Criteria.*Mutants noticed: \d/s);
  tmux("resize-window", "-x", "120", "-y", "40");
  await sees(/^─ \[Details\].{109}$/m);
  await sees(/Attempt 2 passed.*Attempt 1 rejected/s);
  tmux("send-keys", "q");
  await sees(/^Before\nAfter: 0\n echo/);
  expect(tmux("display", "-p", "#{alternate_on} #{cursor_flag}")).toBe("0 1\n");
});
