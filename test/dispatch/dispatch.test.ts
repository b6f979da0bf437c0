import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { normalizeRemote, repoNameOf } from "../../daemon/git/origin.ts";
import { openSqlite } from "../../daemon/ledger/sqlite.ts";
import { readableOutput, readableRest } from "../../shared/view/agent-output.ts";
import { COMMIT, dispatchingIn, SESSION, WORK } from "../support/dispatching.ts";
import { claude, standIns } from "../support/stand-ins.ts";
import { chunk, jsonl } from "../support/supervisor.ts";
import { isAlive, sharedWorld, writeFiles } from "../support/world.ts";

const world = sharedWorld();

const dispatching = (script: string, chunks?: object[]) => dispatchingIn(world, script, chunks);

const types = ({ dispatch_run }) => dispatch_run.events.map(({ type }) => type);

test("a dispatch goes from start to cleanup, and nothing but a person calls it a success", async () => {
  const { repo, start, foreman, text } = await dispatching(
    `${SESSION}${WORK}echo SECRET=1 > .env; foreman chunk note T-1/a Started`,
  );
  const { id, step, reason, folder } = await start();
  expect(await text(`dispatch logs ${id} --follow`)).toContain("Noted on T-1/a.");
  expect((await step("read")).dispatch_run).toMatchObject({
    status: "running",
    attempts: [{ session: { linked_chunks: [{ chunk_id: "a", stage: "implement" }] } }],
  });
  // The agent's command acted on the control repo, which may keep that change uncommitted.
  expect(world.git(repo, "status", "--short")).toBe("M .foreman/tasks/T-1.yaml");
  expect([await text(`dispatch diff ${id}`), await text(`dispatch diff ${id} --all --name-only`)]).toEqual([
    "",
    "a.txt\n",
  ]);
  expect(await foreman(`dispatch verify ${id}`)).toMatchObject({ exit: 0, verification: { proof: "proven" } });

  await foreman(`dispatch finish ${id} --status succeeded`);
  expect(await reason("merge")).toBe("workspace_dirty");
  await foreman(`dispatch commit ${id}`);
  for (const place of [folder, repo]) writeFiles(place, { ".env.local": "KEY=1", "node_modules/x/index.js": "" });
  expect([(await step("commit")).changed, await reason("cleanup")]).toEqual([false, "branch_not_merged"]);
  await foreman(`dispatch merge ${id}`);
  expect(world.git(repo, "show", "--name-only", "--format=%s")).toBe("T-1/a: Do a\n\na.txt");
  expect((await step("diff", { all: true, mode: "name_only" })).diff.text).toBe("a.txt\n");
  expect(types(await foreman(`dispatch cleanup ${id}`)).join(" ")).toBe(
    "queued claimed attempt_prepared prompt_built agent_launched session_attached agent_exited verified succeeded committed merge_started merged cleanup_started cleaned_up",
  );
  expect([fs.existsSync(folder), world.git(repo, "branch", "--list", "foreman/*")]).toEqual([false, ""]);
  expect((await foreman("review T-1/a")).review).toMatchObject({
    total_cost_usd: 0.03,
    proof: { grade: "proven", source_id: id, stale: false },
  });
  world.git(repo, "reset", "-q", "--hard", "HEAD~");
  expect((await foreman("review T-1/a")).review.proof.stale).toBe(true);
  expect((await foreman("run list")).runs).toEqual([]);
});

test.each(["while no daemon runs", "under the next daemon"])(
  "an agent outlives a crash, and exits %s",
  async (when) => {
    const latch = world.latch();
    const { start, foreman } = await dispatching(`${SESSION}${latch.shell}; echo Afterwards; exit 7`);
    const { id, step, pid } = await start();
    // The process on record leads the agent's group. With a sandbox, it is that one's first.
    const group = await world.exec("ps", ["-o", "pgid=", "-p", String(await latch.reached())]);
    expect(Number(group.stdout)).toBe(pid);
    await world.crashDaemon();
    if (when === "under the next daemon") await foreman("daemon start");
    await latch.open();
    const { log, dispatch_run } = await world
      .exec("foreman", ["dispatch", "logs", id, "--follow"])
      .then(async ({ stdout }) => ({ log: stdout, ...(await step("read")) }));
    expect(log).toContain("Afterwards");
    expect(dispatch_run.attempts[0].session_id).not.toBeNull();
    expect(JSON.parse(dispatch_run.events.at(-1).data_json)).toMatchObject({ exit_code: 7 });
  },
);

test("stop ends an agent that will not listen, with what it started", async () => {
  const latch = world.latch();
  const { start } = await dispatching(`trap '' TERM; setsid sh -c '${latch.shell}' & wait`);
  const { step, pid } = await start();
  const child = await latch.reached();
  expect((await step("stop")).dispatch_run).toMatchObject({ status: "failed", attempts: [{ status: "failed" }] });
  expect([isAlive(pid), isAlive(child), (await step("stop")).changed]).toEqual([false, false, false]);
});

test("a worktree that holds unmerged work is not shared, and a merged one is brought up to date", async () => {
  const { repo, start } = await dispatching(
    SESSION + WORK + COMMIT,
    ["a", "b", "c"].map((id) => chunk(id)),
  );
  const a = await start();
  await a.succeed();
  const b = await start("T-1/b");
  await b.succeed();
  expect([a.folder, b.folder].map((folder) => path.basename(folder))).toEqual(["T-1", "T-1--b"]);
  await a.step("merge");
  expect(await b.reason("merge")).toBe("non_fast_forward");
  expect([(await b.step("rebase")).changed, (await b.step("rebase")).changed]).toEqual([true, false]);
  expect((await b.step("diff", { all: true, mode: "name_only" })).diff.text).toBe("b.txt\n");
  await b.step("merge");

  const c = await start("T-1/c");
  await c.succeed();
  expect([c.folder, await a.reason("cleanup", { force: true }), (await a.step("merge")).changed]).toEqual([
    a.folder,
    "workspace_taken_over",
    false,
  ]);
  writeFiles(c.folder, { "loose.txt": "" });
  for (const name of ["diff", "workspace", "verify", "commit"]) expect(await a.reason(name), name).toBe("taken_over");
  await c.step("commit");
  await c.step("merge");
  expect(world.git(repo, "ls-files", "?.txt")).toBe("a.txt\nb.txt\nc.txt");
});

test("where Git has acted and the event is missing, a repeat writes it", async () => {
  const { repo, start } = await dispatching(SESSION + WORK + COMMIT);
  const { step, succeed, folder } = await start();
  await succeed();
  // The daemon dies after Git has merged, and before it can say so.
  const git = fs.realpathSync(path.join(world.bin, "git"));
  const dying = standIns(world, {
    git: `${git} "$@"; code=$?; case "$*" in *--ff-only*) kill -9 $PPID;; esac; exit $code`,
  });
  await world.foreman(["dispatch", "merge", (await step("read")).dispatch_run.id], { cwd: repo, env: dying.env });
  await world.foreman(["daemon", "start"]);
  expect(types(await step("read")).at(-1)).toBe("merge_started");
  const recovered = (name: string) => ({
    changed: false,
    audit_recovered: true,
    audit_recovery_reason: `${name}_event_missing_after_git_side_effect`,
  });
  expect(await step("merge")).toMatchObject({ changed: true, merge: recovered("merge") });

  fs.rmSync(folder, { recursive: true });
  expect(await step("cleanup")).toMatchObject({
    changed: true,
    cleanup: { ...recovered("cleanup"), branch_deleted: true },
  });
  expect([(await step("merge")).changed, (await step("cleanup")).changed]).toEqual([false, false]);
});

test("a branch that Git fails to delete is an error, and only an unmerged one is kept as unsafe", async () => {
  const { repo, start } = await dispatching(`${SESSION}${WORK}${COMMIT}`);
  const { step, succeed, folder } = await start();
  await succeed();
  expect((await step("workspace")).workspace).toMatchObject({ upstream: null, ahead: null });
  world.git(folder, "branch", "--set-upstream-to", "trunk");
  expect((await step("workspace")).workspace).toMatchObject({ upstream: "trunk", ahead: 1, behind: 0 });
  await step("merge");
  const lock = path.join(repo, ".git/refs/heads/foreman/T-1.lock");
  fs.writeFileSync(lock, "");
  await expect(step("cleanup")).rejects.toMatchObject({ code: "dispatch_cleanup_git_failed" });
  fs.rmSync(lock);
  expect((await step("cleanup")).cleanup.branch_deleted).toBe(true);

  const unmerged = await start("T-1/b");
  await unmerged.succeed();
  const { cleanup } = await unmerged.step("cleanup", { force: true });
  expect(cleanup.branch_delete_skipped_reason).toBe("branch_delete_unsafe");
});

test("a step that fails leaves the earlier ones, and says which", async () => {
  const { repo, call, env } = await dispatching(
    "",
    ["a", "b", "c"].map((id) => chunk(id)),
  );
  const start = (ref: string, more: object) =>
    call("dispatch/start", { ref, tool: "claude-code" }, more).catch((error) => error);
  const missing = await start("T-1/a", {});
  expect(missing).toMatchObject({ code: "dispatch_run_not_launchable", details: { reason: "claude_not_found" } });
  expect(missing.details.steps.map(({ name }) => name)).toEqual(["created", "claimed", "prepared"]);

  const { id, attempts } = missing.details.dispatch_run;
  expect((await start("T-1/a", {})).details.dispatch_run.id).toBe(id);

  const working = fs.readFileSync(path.join(env.HERE, "claude"), "utf8");
  writeFiles(env.HERE, { claude: "#!/no/such/shell\n" });
  expect(await start("T-1/b", env)).toMatchObject({
    code: "dispatch_launch_failed",
    details: { dispatch_run: { status: "failed" } },
  });

  const taken = `${attempts[0].workspace_path}--c`;
  writeFiles(taken, { "mine.txt": "Not Foreman's." });
  const conflict = await start("T-1/c", env);
  expect(conflict.code).toBe("dispatch_workspace_conflict");
  expect([fs.readdirSync(taken), world.git(repo, "status", "--short")]).toEqual([["mine.txt"], ""]);

  // The next start goes on with the same dispatch, unless it is for another tool.
  writeFiles(env.HERE, { claude: working });
  fs.rmSync(taken, { recursive: true });
  expect((await start("T-1/c", env)).dispatch_run.id).toBe(conflict.details.steps[0].run_id);
  const codex = await call("dispatch/start", { ref: "T-1/a", tool: "codex" }).catch(
    (error) => error.details.dispatch_run,
  );
  expect([codex.attempts[0].workspace_path, (await call("dispatch/read", { run: id })).dispatch_run.status]).toEqual([
    attempts[0].workspace_path,
    "failed",
  ]);
});

test("of two exclusive starts one is refused, and the next after a stop goes on from the work", async () => {
  const latch = world.latch();
  const { call, env, start } = await dispatching(`echo try >> a.txt; grep -q "earlier work" || ${latch.shell}`);
  const once = () =>
    call("dispatch/start", { ref: "T-1/a", tool: "claude-code", exclusive: true }, env).catch((error) => error);
  const both = await Promise.all([once(), once()]);
  expect(both.map(({ code }) => code).sort()).toEqual(["dispatch_workspace_conflict", undefined]);
  await latch.reached();
  const first = both.find(({ dispatch_run }) => dispatch_run);
  await call("dispatch/stop", { run: first.dispatch_run.id });
  const { step, folder } = await start();
  await step("wait");
  expect([folder, fs.readFileSync(path.join(folder, "a.txt"), "utf8")]).toEqual([
    first.workspace.workspace_path,
    "try\ntry\n",
  ]);
});

test("nothing is merged into a detached HEAD, and a branch that only that holds is kept", async () => {
  const { repo, start } = await dispatching(SESSION + WORK + COMMIT);
  const { step, reason, succeed } = await start();
  await succeed();
  expect((await step("merge", { dry_run: true })).merge).toMatchObject({
    outcome: "mergeable",
    control_branch: "trunk",
  });
  world.git(repo, "checkout", "--detach");
  expect([await reason("merge"), fs.existsSync(path.join(repo, "a.txt"))]).toEqual(["control_repo_detached", false]);
  world.git(repo, "merge", "foreman/T-1");
  expect((await step("cleanup")).cleanup).toMatchObject({ workspace_removed: true, branch_deleted: false });
});

test("a merge of no commit says so, and leads on to the cleanup", async () => {
  const { start, text } = await dispatching(SESSION);
  const { id, step, succeed } = await start();
  await succeed();
  expect(await text(`dispatch merge ${id}`)).toMatch(/^Nothing was merged.*nothing to merge.*dispatch cleanup/s);
  expect(await step("merge")).toMatchObject({ changed: false, merge: { outcome: "nothing" } });
});

test("reconcile fails only what is stale and has nothing behind it", async () => {
  const latch = world.latch();
  const script = `case $FOREMAN_DISPATCH_CHUNK_ID in live) ${latch.shell};; heard) ${SESSION};; esac`;
  const { start, call } = await dispatching(
    script,
    ["dead", "heard", "live"].map((id) => chunk(id)),
  );
  const [dead, heard, live] = [await start("T-1/dead"), await start("T-1/heard"), await start("T-1/live")];
  await Promise.all([dead.step("wait"), heard.step("wait"), latch.reached()]);
  const { id: claimed } = (await call("dispatch/create", { ref: "T-1/dead" })).dispatch_run;
  await call("dispatch/claim", { run: claimed, tool: "codex" });
  const reasons = async () =>
    (await call("dispatch/reconcile-all")).reconciliations
      .filter(({ kind }) => kind !== "repo_mismatch")
      .map(({ kind, reason }) => `${kind} ${reason}`);
  expect(await reasons()).toEqual(Array(4).fill("skipped not_stale"));

  openSqlite(world.home.ledger).exec("UPDATE dispatches SET updated_at = '2020-01-01T00:00:00.000Z'").close();
  expect(await reasons()).toEqual([
    "reconciled stale_claimed_without_attempts",
    "skipped process_alive",
    "skipped session_attached",
    "reconciled launch_process_dead",
  ]);
  await live.step("stop");
});

test("every spelling of a remote gives one name", () => {
  const spellings = [
    " git@Example.test:Acme/My Shop.git\n",
    "ssh://git@example.test:22/acme/my%20shop.git/",
    "https://u:p@example.test/acme/my%20shop",
  ];
  expect(new Set(spellings.map(normalizeRemote))).toEqual(new Set(["example.test/acme/my shop"]));
  expect([spellings[0]!, "/srv/git/shop.git", "https://example.test/-"].map(repoNameOf)).toEqual([
    "my-shop",
    "shop",
    "",
  ]);
});

test("an agent's events are boiled down for a person", () => {
  const output = jsonl({ type: "system" }, claude.runs("npm test"), {
    type: "item.completed",
    item: { type: "agent_message", text: "Done." },
  });
  expect(readableOutput(`${output}A warning\n{half`)).toBe("→ Bash npm test\nDone.\nA warning\n{half");
  const rests = ["Last words", JSON.stringify(claude.says("Done.")), '{"type":"assi'];
  expect(rests.map(readableRest)).toEqual(["Last words", "Done.\n", ""]);
});

test("an agent shares no stash or settings with the user, and what it leaves in its own outlasts the cleanup", async () => {
  const { repo, start } = await dispatching(`${SESSION}git stash pop; git config core.hooksPath .husky
git switch -qc aside; echo aside > aside.txt; ${COMMIT}git switch -q -
echo stashed > stashed.txt; git stash -u; ${WORK}${COMMIT}`);
  writeFiles(repo, { "mine.txt": "mine\n" });
  world.git(repo, "stash", "push", "-u", "--", "mine.txt");
  const state = () => [world.git(repo, "stash", "list"), world.git(repo, "config", "--local", "--list")];
  const before = state();
  const { id, step, succeed } = await start();
  await succeed();
  expect(state()).toEqual(before);
  expect(world.git(repo, "diff", "--name-only", "HEAD", "foreman/T-1")).toBe("a.txt");

  await step("merge");
  await step("cleanup");
  const kept = world.git(repo, "log", "--format=", "--name-only", `--glob=refs/foreman/${id}`, "--not", "HEAD");
  expect(kept.split("\n").sort()).toEqual(["aside.txt", "stashed.txt"]);
});

test("the user's own commits on the branch are never overwritten", async () => {
  const { repo, start } = await dispatching(SESSION + WORK + COMMIT);
  const { step, succeed, folder } = await start();
  await succeed();
  world.git(repo, "switch", "-q", "foreman/T-1");
  world.git(repo, "commit", "--allow-empty", "-m", "Mine");
  world.git(repo, "switch", "-q", "-");
  world.git(folder, "commit", "--allow-empty", "-m", "Theirs");
  const { message } = await step("merge").catch((error) => error);
  await world.exec("sh", ["-c", `${/Take them in: (.*)/.exec(message)![1]} --no-edit`]);
  await step("merge");
  expect(world.git(repo, "log", "--format=%s")).toMatch(/^(?=.*Mine)(?=.*Theirs)/s);
});

test("a linked worktree of an earlier release is reviewed as it is, and reused with its loose work", async () => {
  const { repo, start } = await dispatching(SESSION);
  const first = await start();
  await first.step("wait");
  fs.rmSync(first.folder, { recursive: true });
  world.git(repo, "worktree", "add", first.folder, "foreman/T-1");
  world.git(writeFiles(first.folder, { "staged.txt": "1", "loose.txt": "2" }), "add", "staged.txt");
  const { changed_files } = (await first.step("workspace")).workspace;
  await first.step("stop");

  const second = await start();
  expect((await second.step("workspace")).workspace).toMatchObject({ workspace_path: first.folder, changed_files });
  expect([changed_files.length, world.git(repo, "worktree", "list").split("\n").length]).toEqual([2, 1]);
});

test("an agent cannot give a person's orders", async () => {
  const orders = [
    "dispatch finish $FOREMAN_DISPATCH_RUN_ID --status succeeded",
    "dispatch merge $FOREMAN_DISPATCH_RUN_ID",
    "dispatch start T-1/b --tool claude-code",
    "chunk edit T-1/a --verify true",
    "demo --detach",
    "daemon stop",
  ];
  const { start, text } = await dispatching(orders.map((order) => `foreman ${order} --json\n`).join(""));
  const { id } = await start();
  expect((await text(`dispatch logs ${id} --follow`)).match(/inside_attempt/g)).toHaveLength(orders.length);
});

test("a secret is masked in the log, and is neither committed nor merged", async () => {
  const { repo, start, text } = await dispatching(`${SESSION}tee shop.ini < "$MINE"`);
  writeFiles(repo, { ".git/info/exclude": ".env", ".env": "SHOP_PASSWORD=zq-4711-x\n" });
  world.env.MINE = `${repo}/.env`;
  onTestFinished(() => void delete world.env.MINE);
  const { id, step, reason, succeed, folder } = await start();
  await succeed();
  expect(await text(`dispatch logs ${id}`)).toContain("SHOP_PASSWORD=[SHOP_PASSWORD]");
  await expect(step("commit")).rejects.toThrow("shop.ini holds content of .env");

  // A later commit does not take it out of the history.
  await world.exec("sh", ["-c", `${COMMIT}git rm -q shop.ini; ${WORK}${COMMIT}`], { cwd: folder });
  expect(await reason("merge")).toBe("unfit_to_commit");
});
