// A backlog whose chunks are dispatched to a shell script that stands in for Claude Code.
import { standIns } from "./stand-ins.ts";
import { chunk, jsonl, replies, says, shop } from "./supervisor.ts";
import { put, type World } from "./world.ts";

/** Names its session and leaves a transcript, as Claude Code does. No hook fires. */
export const SESSION = `id=s-$FOREMAN_DISPATCH_RUN_ID
echo "{\\"type\\":\\"system\\",\\"session_id\\":\\"$id\\"}"
${put("$HOME/.claude/projects/p/$id.jsonl", jsonl(says(0, "Go"), replies(1, "m", { input_tokens: 10_000 })).trim())}`;
export const WORK = 'echo done > "$FOREMAN_DISPATCH_CHUNK_ID.txt"\n';
export const COMMIT = "git add -A && git commit -qm Work\n";

export async function dispatchingIn(world: World, script: string, chunks = [chunk("a"), chunk("b")]) {
  const place = await shop(world, chunks);
  const env = { ...standIns(world, { claude: script }).env, FOREMAN_SUMMARIES: "off" };
  const start = async (ref = "T-1/a") => {
    const started = await place.call("dispatch/start", { ref, tool: "claude-code" }, env);
    const id = started.dispatch_run.id;
    const step = (name: string, params: object = {}) => place.call(`dispatch/${name}`, { run: id, ...params });
    const reason = (name: string, params?: object) =>
      step(name, params).then(
        () => "allowed",
        ({ details }) => details.reason,
      );
    const succeed = () => step("wait").then(() => step("finish", { status: "succeeded" }));
    return {
      id,
      step,
      reason,
      succeed,
      folder: started.workspace.workspace_path,
      pid: started.dispatch_launch.process_id,
    };
  };
  return { ...place, env, start };
}
