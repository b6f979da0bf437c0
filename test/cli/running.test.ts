// Long commands are shown while they run.
import fs from "node:fs";
import { expect, test, vi } from "vitest";
import { occasionally, openProgress } from "../../client/cli/views/progress.ts";
import { RunningCommands } from "../../daemon/host/running-commands.ts";
import { card, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld();
const KEY = "sk-dummy-0123456789";

async function firstShown(client, run?: string) {
  const shown = new Promise((resolve) => client.on("running", ({ commands }) => commands[0] && resolve(commands[0])));
  await client.call("running/subscribe", { run });
  return shown;
}

test.concurrent("a verification's gate shows its last whole line, as text and with no key", async () => {
  await world.foreman(["daemon", "start"]);
  const [{ client }, latch] = [await world.connect(), world.latch()];
  const output = world.file("output", `first\n\x1b[31mkey ${KEY}\x1b]0;title\x07\n\n${KEY.slice(0, 12)}`);
  const gate = `test -f new.txt && cat ${output} && ${latch.shell}`;
  const caller = { cwd: writeFiles(world.repo(), { "new.txt": "" }), env: { ...world.env, OPENAI_API_KEY: KEY } };
  const shown = firstShown(client);
  const verified = client.call("tree/verify", { caller, gate } as never);
  await latch.reached();
  expect(await shown).toMatchObject({ purpose: "gate", command: gate, last_line: "key [OPENAI_API_KEY]" });
  await latch.open();
  expect((await verified).verification.passed).toBe(true);
  client.close();
});

test.concurrent("held-out tests are shown without their output", async () => {
  const latch = world.latch();
  const run = await world.start({
    cards: [card(1)],
    agent: WRITE_FILE,
    flags: [
      "--holdout",
      world.folder({ "req01.sh": `echo hidden; ${latch.shell}` }),
      "--sweep",
      "test ! -f req01.sh || sh req01.sh",
    ],
  });
  await latch.reached();
  const { client } = await world.connect();
  expect(await firstShown(client, run.id)).toMatchObject({ purpose: "held-out tests", cards: ["T1"], last_line: "" });
  await client.call("run/cancel", { run: run.id });
  client.close();
});

test("a pipe gets a few lines, and one when a command is silent far beyond its usual time", async () => {
  let [nowMs, wake] = [0, () => {}];
  const after = (_: number, callback: () => void) => {
    wake = callback;
    return () => {};
  };
  const running = new RunningCommands({ awakeMs: () => nowMs, after } as never);
  const job = { log: { redact: (text) => text } } as never;
  const watched = { root: "/", purpose: "sweep", command: "make test", outputFile: world.file("output"), job };
  const lines: string[] = [];
  const show = occasionally((line) => lines.push(line));
  const lasting = (seconds: number) =>
    running.watch(watched, async () => {
      for (let second = 1; second <= seconds; second++) {
        nowMs += 1000;
        if (second === 2) fs.appendFileSync(watched.outputFile, "connecting\n");
        await new Promise<void>((resolve) => {
          running.onChange(resolve);
          wake();
        });
        show(running.list(() => true));
      }
      return { code: 0, timedOut: false };
    });
  await lasting(5);
  await lasting(60);
  expect(lines).toEqual([
    "… sweep 10s: make test › connecting",
    "… sweep 20s: make test › connecting",
    "! sweep 32s (silent for 30s, usually done in 5s): make test › connecting",
  ]);
  expect(running.list(() => true)).toEqual([]);
});

test("with --json, a program that reads standard error gets no progress there", async () => {
  const written = vi.spyOn(process.stderr, "write");
  const command = { id: 1, purpose: "sweep", command: "make test", cards: [], last_line: "", elapsed_ms: 60_000 };
  (await openProgress(true)).showRunning([command] as never);
  expect(written).not.toHaveBeenCalled();
  written.mockRestore();
});
