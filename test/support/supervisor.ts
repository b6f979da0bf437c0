// Backlogs and transcripts for the tests of hands-on work.
import fs from "node:fs";
import path from "node:path";
import type { Board } from "../../shared/view/board-view.ts";
import { EMPTY_BOARD, reduceBoard } from "../../shared/view/board-view.ts";
import { type ExecOptions, type World, writeFiles } from "./world.ts";

export const FIXTURES = path.join(import.meta.dirname, "../fixtures");

const TIMES = { created_at: "2026-03-02T09:00:00Z", updated_at: "2026-03-02T09:00:00Z" };
export const CLEARED = {
  status: "ready",
  risk_level: "low",
  approval_required: "none",
  allowed_actions: [],
  blocked_actions: [],
};

/** A chunk that is ready for an agent, and by default wants a file named after it. */
export const chunk = (id: string, more: object = {}) => ({
  id,
  title: `Do ${id}`,
  spec: `Write ${id}.txt.`,
  verify: `test -f ${id}.txt`,
  stage: "implement",
  ...TIMES,
  dispatch: CLEARED,
  ...more,
});

export const taskFile = (id: string, chunks: object[] = []) => ({
  [`.foreman/tasks/${id}.yaml`]: JSON.stringify({ schema_version: 1, id, title: `Task ${id}`, ...TIMES, chunks }),
});

let repos = 0;

/** A repository with an origin of its own, and the task T-1. `call` is the quick way to what `foreman` does. */
export async function shop(world: World, chunks: object[] = [chunk("a")], files: Record<string, string> = {}) {
  const repo = world.repo({ "notes.txt": "start\n", ...taskFile("T-1", chunks), ...files });
  world.git(repo, "remote", "add", "origin", `git@example.test:acme/shop-${++repos}.git`);
  const foreman = (args: string | string[], options?: ExecOptions) =>
    world.foreman(typeof args === "string" ? args.split(" ") : args, { cwd: repo, ...options });
  const text = async (args: string, options?: ExecOptions) => {
    const { stdout, stderr } = await world.exec("foreman", args.split(" "), { cwd: repo, ...options });
    return stdout + stderr;
  };
  return { repo, foreman, text, call: await rpcIn(world, repo), file: path.join(repo, ".foreman/tasks/T-1.yaml") };
}

/** Starts the daemon if need be, and gives a way to call it as a client in `cwd` would. */
export async function rpcIn(world: World, cwd = world.root) {
  if (!fs.existsSync(world.home.socket)) await world.foreman(["daemon", "start"]);
  // biome-ignore lint/suspicious/noExplicitAny: any method's result
  return async (method: string, params: object = {}, env: object = {}): Promise<any> => {
    const { client } = await world.connect();
    const caller = { cwd, env: { ...world.env, ...env } };
    return client.call(method as never, { caller, ...params } as never).finally(() => client.close());
  };
}

/** Follows the board. `until` resolves once the check passes, and tries it again after each change. */
export async function watchBoard(world: World, cwd = world.root) {
  const { client } = await world.connect();
  let board = EMPTY_BOARD;
  let wake = () => {};
  client.on("board", ({ change }) => {
    board = reduceBoard(board, change);
    wake();
  });
  await client.call("board/subscribe", { caller: { cwd, env: world.env as Record<string, string> } });
  return async <T>(holds: (board: Board) => T | Promise<T>) => {
    for (;;) {
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const result = await holds(board);
      if (result) return result;
      await changed;
    }
  };
}

export const at = (seconds: number) => new Date(Date.UTC(2026, 4, 4, 9, 0, seconds)).toISOString();
export const jsonl = (...lines: object[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

/** Lines of a Claude Code transcript. */
export const says = (seconds: number, content: unknown, more: object = {}) => ({
  type: "user",
  timestamp: at(seconds),
  message: { role: "user", content },
  ...more,
});
export const replies = (seconds: number, id: string, usage: object, more: object = {}, message: object = {}) => ({
  type: "assistant",
  timestamp: at(seconds),
  ...more,
  message: { id, model: "claude-sonnet-4-5", content: [{ type: "text", text: "Done." }], usage, ...message },
});

/** Writes a Claude Code session that costs $0.03 by default, and gives a way to fire its hook. */
export function claudeSession(world: World, cwd: string, lines?: object[], id: string = crypto.randomUUID()) {
  const own = lines ?? [says(0, "Fix the cart"), replies(5, `msg_${id}`, { input_tokens: 5000, output_tokens: 1000 })];
  const folder = writeFiles(path.join(world.env.HOME!, ".claude/projects/p"), {
    [`${id}.jsonl`]: jsonl(...own.map((line) => ({ cwd, ...line }))),
  });
  const file = path.join(folder, `${id}.jsonl`);
  const input = JSON.stringify({ session_id: id, transcript_path: file, cwd });
  const stop = (env: ExecOptions["env"] = {}) =>
    world.exec("foreman-hook-stop-claude-code", [], { input, env: { FOREMAN_SUMMARIES: "off", ...env } });
  return { id, file, stop };
}

export const hookErrors = (world: World) =>
  fs.existsSync(world.home.hookErrors)
    ? fs
        .readFileSync(world.home.hookErrors, "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
    : [];
