import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished, test } from "vitest";
import { ownWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

test("an MCP client can start, watch, stop, resume, change and merge a run, and verify, but leaves a person's decisions to them", async () => {
  const world = ownWorld();
  const client = new Client({ name: "test", version: "0" }, { capabilities: { elicitation: {} } });
  const asked: string[] = [];
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    asked.push(params.message);
    return params.message.includes("drop R3") ? { action: "accept", content: {} } : { action: "decline" };
  });
  await client.connect(
    new StdioClientTransport({
      command: `${world.bin}/foreman`,
      args: ["mcp"],
      env: world.env as Record<string, string>,
    }),
  );
  onTestFinished(() => client.close());
  const call = async (name: string, args: Record<string, unknown>) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    const { text } = (content as { text: string }[])[0]!;
    return isError ? { error: text } : JSON.parse(text);
  };
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual([
    "start_run",
    "watch_run",
    "list_runs",
    "stop_run",
    "resume_run",
    "answer_card",
    "run_report",
    "verify",
    "add_requirement",
    "edit_requirement",
    "drop_requirement",
    "sync_checklist",
    "note_run",
    "retry_card",
    "redo_card",
    "rebase_run",
    "merge_run",
    "run_diff",
  ]);

  const latch = world.latch();
  const agent = world.file("agent.sh", `[ $FOREMAN_CARD_ID = T02 ] || ${latch.shell}; ${WRITE_FILE}`);
  const project_dir = world.repo({ ".foreman/config.yaml": `agent_command: sh ${agent}` });
  const checklist = "- [ ] One\n  - verify: `test -f T01.txt`\n- [ ] Two\n  - verify: `test -f T02.txt`\n";
  const { id: run } = await call("start_run", { checklist, project_dir, gates_only: true });
  await latch.reached();
  expect(await call("watch_run", { run, wait_s: 0 })).toMatchObject({
    status: "running",
    open_cards: [{ state: "executing" }, { state: "waits for T01" }],
  });
  await call("stop_run", { run });
  await latch.open();
  expect(await call("watch_run", { run })).toMatchObject({
    status: "stopped",
    requirements: [{ proof: "proven" }, { proof: null }],
  });
  await call("resume_run", { run });
  expect(await call("watch_run", { run })).toMatchObject({ status: "complete", open_cards: [] });

  await call("add_requirement", { run, text: "Three", verify: "test -f T03.txt" });
  await call("drop_requirement", { run, requirement: "R3", reason: "Not now" });
  expect((await call("watch_run", { run })).requirements[2].dropped).toEqual({ reason: "Not now" });
  const newGates = [
    call("edit_requirement", { run, requirement: "R1", text: "One", verify: "true" }),
    call("edit_requirement", { run, requirement: "R1", text: "One\n- verify: `true`", relayed: false }),
    call("sync_checklist", { run, checklist: { text: checklist.replace("test -f T01.txt", "true") } }),
  ];
  for (const { error } of await Promise.all(newGates))
    expect(error).toMatch(/Only a person can replace the gate of R1/);
  expect([asked.length, (await call("watch_run", { run })).requirements[0].revision]).toEqual([4, undefined]);
  expect((await client.callTool({ name: "run_diff", arguments: { run, of: "R2" } })).content[0].text).toContain(
    "+done",
  );
  expect(await call("merge_run", { run })).toMatchObject({ merged: { into: "trunk" }, merge: { merged: true } });

  writeFiles(project_dir, { "mine.txt": "" });
  expect(await call("verify", { project_dir, gate: "test -f mine.txt" })).toMatchObject({
    passed: true,
    proof: "proven",
  });
  expect((await call("start_run", { checklist, project_dir, gates_only: true })).error).toContain("uncommitted work");
});
