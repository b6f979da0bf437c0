import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { WorkspacePool } from "../../daemon/workspaces/pool.ts";
import { scoring, scriptedModel } from "../support/model.ts";
import { card, isAlive, outcomesOf, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();
const once = (shell: string) => `if mkdir ${world.folder()}/once 2>/dev/null; then ${shell}; fi`;

/** A reply that never comes, as the daemon is killed while it waits. */
const killing = () => world.crashDaemon().then(() => new Promise<never>(() => {}));

test("killed while planning, and again after it: the run goes on, and its plan is made once", async () => {
  // The planner can be called before the command has heard that its run exists.
  const killingOnceStarted = () => following.printed(/run_/).then(killing);
  const model = await scriptedModel({
    planner: [killingOnceStarted, { json: { cards: [card(1)] } }],
    verifier: [killing, scoring()],
  });
  const args = ["run", world.checklist(1), "--project-dir", world.repo(), "--agent-command", WRITE_FILE];
  // The command that follows the run starts the daemon again by itself.
  const following = world.spawn("foreman", args, model);
  expect(await following.done).toMatchObject({ exit: 0, stdout: expect.stringContaining("Starting it again") });
  const { run } = await world.foreman(["run", "show", "last"]);
  expect([run.status, outcomesOf(run), model.unused(), model.heard.length]).toEqual(["complete", ["passed"], [], 4]);
});

test("killed while executing: the agent is ended, its work is carried on, and no attempt is charged", async () => {
  const [latch, calls] = [world.latch(), world.file("calls")];
  const started = await world.start({
    cards: [card(1), card(2, { depends_on: ["T1"] })],
    agent: `echo $FOREMAN_CARD_ID $MINE >> ${calls}; [ $FOREMAN_CARD_ID = T1 ] || ${once(`echo half > half.txt; ${latch.shell}`)}; ${WRITE_FILE}`,
    flags: ["--max-attempts", "1"],
    env: { MINE: "kept" },
  });
  const agent = await latch.reached();
  await world.crashDaemon();
  expect(isAlive(agent)).toBe(true);

  const run = await world.wait(started);
  expect([run.status, outcomesOf(run, 1), isAlive(agent)]).toEqual(["complete", ["interrupted", "passed"], false]);
  expect([world.landed(run, "half.txt"), fs.readFileSync(calls, "utf8")]).toEqual([
    "half",
    "T1 kept\nT2 kept\nT2 kept\n",
  ]);
  expect(world.git(run.repo_path, "worktree", "list").split("\n")).toHaveLength(1);
});

test("killed in the landing queue: the same work is swept again and lands once", async () => {
  const latch = world.latch();
  const started = await world.start({
    cards: [card(1)],
    agent: WRITE_FILE,
    flags: ["--sweep", `test ! -f T1.txt || ${once(latch.shell)}`],
  });
  const sweep = await latch.reached();
  await world.crashDaemon();
  const run = await world.wait(started);
  expect([run.status, outcomesOf(run), isAlive(sweep)]).toEqual(["complete", ["passed"], false]);
  expect(world.git(run.repo_path, "rev-list", "--count", `trunk..${run.branch}`)).toBe("1");
});

test("killed between the ledger's landing and Git's: the branch follows at the next start", async () => {
  const [latch, armed] = [world.latch(), `${world.folder()}/armed`];
  const git = world.file(
    "git",
    `#!/bin/sh\ncase "$*" in *update-ref*/tip*) rm ${armed} 2>/dev/null && { ${latch.shell}; exit 1; } ;; esac\nexec ${world.bin}/git "$@"`,
  );
  fs.chmodSync(git, 0o755);
  const started = await world.start({
    cards: [card(1)],
    agent: `touch ${armed}; ${WRITE_FILE}`,
    env: { PATH: `${path.dirname(git)}:${world.env.PATH}` },
  });
  await latch.reached();
  await world.crashDaemon();
  await latch.open();
  expect(world.git(started.repo_path, "rev-parse", started.branch!)).toBe(started.base_commit);

  const run = await world.wait(started);
  expect([run.status, outcomesOf(run)]).toEqual(["complete", ["passed"]]);
  expect(world.git(run.repo_path, "rev-list", `trunk..${run.branch}`)).toBe(run.cards[0]!.commit);
});

test("`daemon stop` interrupts a run, which goes on at the next start; its environment is on disk only meanwhile", async () => {
  const latch = world.latch();
  const started = await world.start({
    cards: [card(1)],
    agent: `${once(`touch half.txt; ${latch.shell}`)}; ${WRITE_FILE}`,
  });
  const agent = await latch.reached();
  const environment = `${world.home.runs}/${started.id}/environment.json`;
  await world.foreman(["daemon", "stop"]);
  expect([isAlive(agent), fs.statSync(environment).mode & 0o777]).toEqual([false, 0o600]);

  const run = await world.wait(started);
  expect([outcomesOf(run), world.landedFiles(run), fs.existsSync(environment)]).toEqual([
    ["interrupted", "passed"],
    ["T1.txt", "half.txt", "notes.txt"],
    false,
  ]);
});

test("killed in the middle of an appeal: the dispute is not heard twice, and the appeal is not lost", async () => {
  const model = await scriptedModel({
    verifier: [scoring("C1")],
    appeal: [{ json: { stance: "dispute", argument: "It is there.", evidence: ["T1.txt"] } }],
    arbiter: [killing, { json: { decision: "overturn", explanation: "It is." } }],
  });
  const { run } = await world.run({ cards: [card(1)], agent: WRITE_FILE, model });
  expect([run.status, outcomesOf(run), model.unused(), model.heard.length]).toEqual(["complete", ["passed"], [], 4]);
});

test("a restart resets no counter, and an agent that rewrites the checklist changes nothing", async () => {
  const latch = world.latch();
  const list = "- [ ] One\n  - verify: `test -f T01.txt`\n- [ ] Two\n  - verify: `test -f list.md`\n";
  const repo = world.repo({ "list.md": list });
  const agent = world.file(
    "agent.sh",
    `[ $FOREMAN_CARD_ID = T02 ] || { echo "- [ ] Again" > list.md; ${WRITE_FILE} exit; }
    [ $FOREMAN_ATTEMPT != 2 ] || ${latch.shell}
    echo '{"outcome": "already_satisfied"}' > "$FOREMAN_HANDOFF"`,
  );
  const flags = ["--gates-only", "--max-attempts", "2", "--agent-command", `sh ${agent}`, "--detach"];
  const { run: started } = await world.foreman(["run", `${repo}/list.md`, "--project-dir", repo, ...flags]);
  await latch.reached();
  fs.writeFileSync(`${repo}/list.md`, "- [ ] Something else\n");
  await world.crashDaemon();

  const run = await world.wait(started);
  expect([run.status, run.requirements.map(({ text }) => text)]).toEqual(["blocked", ["One", "Two"]]);
  expect([outcomesOf(run, 0), outcomesOf(run, 1)]).toEqual([["passed"], ["rejected", "interrupted", "rejected"]]);
});

test("killed during `verify`: the next start ends its command, and takes its workspace back", async () => {
  const [latch, repo] = [world.latch(), world.repo()];
  const verifying = world.foreman(["verify", "--gate", latch.shell], { cwd: repo });
  const gate = await latch.reached();
  await world.crashDaemon();
  const slots = () =>
    fs.readdirSync(new WorkspacePool(world.home, repo).folder).map((name) => name.replace(/-(sandbox|scratch)/, ""));
  expect([(await verifying).error.code, slots()]).toEqual(["daemon_unreachable", ["1-proof"]]);
  await world.foreman(["daemon", "start"]);
  expect([slots(), isAlive(gate)]).toEqual([["1-proof.idle"], false]);
});
