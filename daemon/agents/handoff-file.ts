// How an agent that runs as a program hands over: through a file outside its worktree.

import path from "node:path";
import { Handoff, handoffSaying } from "../../shared/protocol/handoff.ts";
import { bullets } from "../../shared/util/faults.ts";
import { clip, shellWord } from "../../shared/util/text.ts";
import { readEnds } from "../host/files.ts";
import type { Assignment } from "./backend.ts";
import { writeImages } from "./image-files.ts";
import { compose } from "./prompt-text.ts";
import { jsonIn } from "./reply-json.ts";

export function handoffFile(assignment: Assignment): string {
  return path.join(assignment.scratch, "handoff.json");
}

export async function promptOf(assignment: Assignment): Promise<string> {
  const handOver = `When you stop, write your handoff as JSON to ${handoffFile(assignment)} (also in $FOREMAN_HANDOFF):
{"outcome": "done", "summary": "…", "interfaces": ["…"], "gotchas": ["…"], "commit_message": "…", "files": ["…"], "question": null}`;
  const { instructions, brief, reference = "", env } = assignment;
  const check = env.FOREMAN_CHECK
    ? `Foreman's check is the command ${shellWord(env.FOREMAN_CHECK)} (also in $FOREMAN_CHECK).`
    : "";
  const files = await writeImages(assignment.images, assignment.scratch);
  const listed = assignment.images?.map(({ name }, index) => `${name}: ${files[index]}`) ?? [];
  const pictures = listed.length > 0 && `Look at these pictures of the refused work, if you can:\n${bullets(listed)}`;
  return `${compose(instructions, brief, pictures, reference, check, handOver)}\n`;
}

/** Where the agent wrote no summary, its last words stand in: they may be a question that someone should see. */
export async function readHandoff(assignment: Assignment, lastWords: string): Promise<Handoff> {
  const written = jsonIn(await readEnds(handoffFile(assignment), 1_000_000));
  const handoff = written ? Handoff.parse(written) : handoffSaying("");
  return { ...handoff, summary: handoff.summary || clip(lastWords.trim(), 2000) };
}
