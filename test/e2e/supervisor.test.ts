// The real Claude Code and Codex, driven by hand and dispatched, against a scripted model.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { hookErrors, shop, watchBoard } from "../support/supervisor.ts";
import type { World } from "../support/world.ts";
import { worldWith } from "./agents-setup.ts";

const TOOLS = [
  {
    tool: "claude-code",
    program: "claude",
    args: ["--print", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
  },
  { tool: "codex", program: "codex", args: ["exec", "--sandbox", "workspace-write", "-"] },
] as const;

/** What Codex stores when its user trusts the hook. */
async function trustHook(world: World) {
  const server = spawn("codex", ["app-server"], { env: world.env, cwd: world.root, stdio: ["pipe", "pipe", "ignore"] });
  const send = (message: object) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id === 1)
      for (const message of [
        { method: "initialized" },
        { id: 2, method: "hooks/list", params: { cwds: [world.root] } },
      ])
        send(message);
    if (id !== 2) continue;
    const [{ key, currentHash }] = result.data[0].hooks;
    fs.appendFileSync(
      path.join(world.env.CODEX_HOME!, "config.toml"),
      `\n[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`,
    );
    server.stdin.end();
  }
}

const tokensOf = ({ usage }) => ({
  input_tokens: usage.input_tokens + usage.cache_read_tokens,
  output_tokens: usage.output_tokens,
});

test.each(TOOLS)(
  "$tool fires the hook, is sent back once by the guard, and is linked to the chunk",
  async ({ tool, program, args }) => {
    const { world, server } = await worldWith([program], ({ words, results }) =>
      words.includes("Foreman's guard") && results.length === 0 ? { shell: "echo done > a.txt" } : { say: "All done." },
    );
    const { repo, foreman } = await shop(world);
    await foreman(`install --tool ${tool}`);
    const hookCheck = async () => (await foreman("doctor")).doctor.checks.find(({ name }) => name === `${tool} hook`);
    if (tool === "codex") {
      expect(await hookCheck()).toMatchObject({ status: "warning", detail: expect.stringContaining("untrusted") });
      await trustHook(world);
    }
    expect(await hookCheck()).toMatchObject({ status: "ok" });

    await foreman("work T-1/a --guard");
    const { exit, stderr } = await world.exec(program, [...args], {
      cwd: repo,
      input: "Write a.txt",
      env: { FOREMAN_SUMMARIES: "off" },
    });
    expect(exit, stderr).toBe(0);
    expect(server.heard.at(-1)!.words.match(/is not proven yet \(\d of 3\)/g)).toContain("is not proven yet (1 of 3)");
    expect(server.heard.at(-1)!.words).not.toContain("2 of 3");

    const until = await watchBoard(world);
    const last = async () => (await foreman("session last --full")).session;
    await until(async () => tokensOf(await last()).output_tokens >= server.served.output_tokens);
    const session = await last();
    expect(session).toMatchObject({
      source: tool,
      project_path: repo,
      linked_chunks: [{ chunk_id: "a", linked_by: "hook" }],
    });
    expect([session.prompts.map(({ content }) => content), session.tool_calls.length]).toEqual([["Write a.txt"], 1]);
    expect(tokensOf(session)).toEqual(server.served);
    expect((await foreman("review T-1/a")).review.proof).toMatchObject({ grade: "proven", source: "guard" });
    expect(hookErrors(world)).toEqual([]);
  },
);

test("with the task guard, Claude Code completes a task only once the chunk is proven", async () => {
  const complete = { tool: ["TaskUpdate", { taskId: "1", status: "completed" }] };
  const moves = [
    { tool: ["TaskCreate", { subject: "Write a.txt", description: "With any text." }] },
    complete,
    { shell: "echo done > a.txt" },
    complete,
  ];
  const { world, server } = await worldWith(["claude"], ({ results }) => moves[results.length] ?? { say: "All done." });
  const { repo, foreman } = await shop(world);
  await foreman("install --tool claude-code --task-guard");
  await foreman("work T-1/a --guard");
  const env = { FOREMAN_SUMMARIES: "off", CLAUDE_CODE_ENABLE_TODO_TOOLS: "1" };
  const { exit, stderr } = await world.exec("claude", [...TOOLS[0].args], { cwd: repo, input: "Write a.txt", env });
  expect(exit, stderr).toBe(0);
  const [, refused, , allowed] = server.heard.at(-1)!.results;
  expect([refused, allowed]).toEqual([
    expect.stringContaining("is not proven yet (1 of 3)"),
    expect.stringMatching(/Updated task/),
  ]);
  expect(hookErrors(world)).toEqual([]);
});

// Codex's hook is not trusted here, so its session is found without one.
test.each(TOOLS)("a dispatch to $tool goes from start to cleanup", async ({ tool, program }) => {
  // As tests do, it listens on a port, and needs the PATH that it was given.
  const listens = `node -e 'net.createServer().listen(0, "127.0.0.1", process.exit)' && npm --version`;
  const { world, server } = await worldWith([program], ({ results }) =>
    results.length === 0 ? { shell: `${listens} && echo done > a.txt` } : { say: "Written." },
  );
  const { repo, foreman, text } = await shop(world);
  await foreman(`install --tool ${tool}`);
  const { id } = (await foreman(`dispatch start T-1/a --tool ${tool}`, { env: { FOREMAN_SUMMARIES: "off" } }))
    .dispatch_run;
  expect(await text(`dispatch logs ${id} --follow`)).toContain("Written.");
  for (const step of ["verify", "commit", "finish --status succeeded", "merge", "cleanup"])
    expect(await foreman(`dispatch ${step} ${id}`), step).toMatchObject({ exit: 0 });
  expect(fs.readFileSync(path.join(repo, "a.txt"), "utf8")).toBe("done\n");
  const { session } = (await foreman(`dispatch show ${id}`)).dispatch_run.attempts[0];
  expect([tokensOf(session), session.linked_chunks]).toMatchObject([server.served, [{ chunk_id: "a" }]]);
});
