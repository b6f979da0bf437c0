// Claude Code transcripts of any size.
import { readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import type { Lab } from "./lab.ts";

const OUTPUT = 'export function total(items) {\n\treturn items.reduce((sum, { price }) => sum + price, 0); // "é"\n}\n';

function turn(session: string, index: number, cwd: string, outputRepeats: number): string {
  const common = { sessionId: session, cwd, version: "2.1.0", gitBranch: "main", isSidechain: false };
  const line = (step: number, fields: object): string => {
    const timestamp = new Date(Date.UTC(2026, 0, 1 + (session.charCodeAt(0) % 30)) + index * 4000 + step * 1000);
    return `${JSON.stringify({ ...common, uuid: crypto.randomUUID(), timestamp, ...fields })}\n`;
  };
  const usage = {
    input_tokens: 9,
    output_tokens: 200,
    cache_read_input_tokens: 20_000 + (index % 500) * 300,
    cache_creation_input_tokens: 900,
  };
  const id = `msg_${session}_${index}`;
  const call = `toolu_${index}`;
  const reply = (block: object): object => ({
    type: "assistant",
    requestId: `req_${id}`,
    message: { id, role: "assistant", model: "claude-sonnet-4-5", content: [block], usage },
  });
  const content = OUTPUT.repeat(outputRepeats);
  return [
    index % 10 === 0
      ? line(0, { type: "user", message: { role: "user", content: `Mend the cart's total, part ${index}.` } })
      : "",
    line(1, reply({ type: "text", text: "I will read the file first." })),
    line(2, reply({ type: "tool_use", id: call, name: "Bash", input: { command: `cat src/cart-${index}.js` } })),
    // Claude Code writes a result twice.
    line(3, {
      type: "user",
      message: { role: "user", content: [{ type: "tool_result", tool_use_id: call, content }] },
      toolUseResult: { stdout: content },
    }),
  ].join("");
}

/** Invents a session of at least one turn and `bytes`. Every line counts: a turn is a tool call with 4 KB of output. */
export function writeSession(
  lab: Lab,
  bytes: number,
  cwd = lab.root,
): { id: string; file: string; bytes: number; outputTokens: number } {
  const id = crypto.randomUUID();
  const turns: string[] = [];
  let size = 0;
  do {
    const text = turn(id, turns.length, cwd, bytes > 0 ? 40 : 1);
    turns.push(text);
    size += Buffer.byteLength(text);
  } while (size < bytes);
  return {
    id,
    file: lab.write(`.claude/projects/bench/${id}.jsonl`, turns.join("")),
    bytes: size,
    outputTokens: turns.length * 200,
  };
}

/** Writes a session of `bytes` by repeating a transcript that Claude Code itself wrote, with fresh ids. */
export function writeCapturedSession(lab: Lab, bytes: number): { bytes: number; outputTokens: number } {
  const folder = path.join(PACKAGE_ROOT, "test/fixtures/transcripts/claude/multi-block");
  const name = readdirSync(folder, { recursive: true, encoding: "utf8" }).find((file) => file.endsWith(".jsonl")) ?? "";
  const text = readFileSync(path.join(folder, name), "utf8").replace(/^\{"type":"cost-state".*\n/gm, "");
  const { totals } = JSON.parse(readFileSync(path.join(folder, "expected.json"), "utf8")) as {
    totals: { output: number };
  };
  const id = crypto.randomUUID();
  const copies = Array.from({ length: Math.ceil(bytes / text.length) }, (_, index) =>
    text.replaceAll("_mock_", `_${id}_${index}_`),
  );
  const file = lab.write(`.claude/projects/bench/${id}.jsonl`, copies.join(""));
  return { bytes: statSync(file).size, outputTokens: copies.length * totals.output };
}
