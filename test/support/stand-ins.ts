// Shell scripts in the place of agents' programs, for what a real one cannot be made to do on cue.
import fs from "node:fs";
import path from "node:path";
import { shellWord } from "../../shared/util/text.ts";
import type { World } from "./world.ts";

/** Shell that prints these events, one a line. */
export const emit = (...events: object[]) =>
  events.map((event) => `printf '%s\\n' ${shellWord(JSON.stringify(event))}\n`).join("");

const message = (id: string, content: object) => ({
  type: "assistant",
  message: { id, model: "claude-test", content: [content], usage: { input_tokens: 70, output_tokens: 7 } },
});

/** Claude Code's events. */
export const claude = {
  says: (text: string) => message("said", { type: "text", text }),
  runs: (command: string) => message("ran", { type: "tool_use", name: "Bash", input: { command } }),
  succeeds: (result = "Done.", more: object = {}) => ({
    type: "result",
    subtype: "success",
    is_error: false,
    result,
    modelUsage: { "claude-test": { inputTokens: 100, cacheReadInputTokens: 40, outputTokens: 10 } },
    ...more,
  }),
  fails: (result: string, more: object = {}) => ({
    type: "result",
    subtype: "success",
    is_error: true,
    result,
    ...more,
  }),
};

/** Writes programs into `folder`. Each notes its arguments, which `calls` gives back. */
export function writePrograms(folder: string, scripts: Record<string, string>) {
  fs.mkdirSync(folder, { recursive: true });
  const record = path.join(folder, "calls");
  fs.writeFileSync(record, "");
  for (const [name, script] of Object.entries(scripts)) {
    const note = `printf '%s\\0' "${name} $*" >> ${record}`;
    fs.writeFileSync(path.join(folder, name), `#!/bin/sh\n${note}\n${script}\n`, { mode: 0o755 });
  }
  return () => fs.readFileSync(record, "utf8").split("\0").slice(0, -1);
}

/** `env` puts them on the world's PATH. A script may keep files in `$HERE`. */
export function standIns(world: World, scripts: Record<string, string>) {
  const folder = world.folder();
  return {
    calls: writePrograms(folder, scripts),
    env: { PATH: `${folder}:${world.env.PATH}`, HERE: folder },
    kept: (name: string) => fs.readFileSync(path.join(folder, name), "utf8").trim(),
  };
}
