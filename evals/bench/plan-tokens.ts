// What a long plan costs in a large repository. The planner is scripted, and a token is 4 characters.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { type Heard, type Line, tagged } from "../../demo/model.ts";
import { serveScriptedModel } from "../../demo/server.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { type Benchmark, type Figure, FOREMAN } from "./lab.ts";

const ITEMS = 200;
const FILES = 20_000;
const CALLS_A_TURN = 8;
const SOURCE = "export const total = (prices) => prices.reduce((sum, price) => sum + price, 0);\n";
const ITEM = "An order whose total is 0 or less gets HTTP 400, with a body that names the field and the least amount";

function fileAt(index: number): string {
  return `packages/area${index % 40}/src/part${index % 500}/module${index}.js`;
}

/** With `reads`, it reads 100 lines a call until it is stopped. */
function planner(reads: boolean, { instructions, input, turn }: Heard): Line {
  if (reads && instructions.includes("The current folder is a checkout")) {
    const paths = Array.from({ length: CALLS_A_TURN }, (_, call) => fileAt(turn * CALLS_A_TURN + call));
    return { calls: paths.map((path) => ({ name: "read_file", args: { path } })) };
  }
  const cards = [...tagged(input, "requirement").keys()].map((id) => {
    const number = Number(id.slice(1));
    const test = fileAt(number).replace(".js", ".test.js");
    return {
      id: `T${number}`,
      title: ITEM.slice(0, 50),
      description: ITEM.repeat(3),
      covers: [id],
      acceptance_criteria: [ITEM, ITEM],
      test_strategy: `node --test ${test}`,
      files: [fileAt(number), test],
    };
  });
  return { json: { cards } };
}

export const planTokens: Benchmark = async (lab) => {
  const sources = Array.from({ length: FILES }, (_, index) => [fileAt(index), SOURCE.repeat(index < ITEMS ? 100 : 1)]);
  const repo = lab.repo("large", { ...Object.fromEntries(sources), "AGENTS.md": `${ITEM}\n`.repeat(40) });
  const checklist = lab.write("list.md", Array.from({ length: ITEMS }, (_, n) => `- [ ] ${ITEM} (${n})\n`).join(""));
  const measure = async (name: string, reads: boolean, most: number): Promise<Figure> => {
    const url = await serveScriptedModel((heard) => planner(reads, heard));
    const env = {
      ...lab.env,
      OPENAI_BASE_URL: `${url}/0`,
      OPENAI_API_KEY: "invented",
      FOREMAN_PLANNER_MODEL: "scripted",
    };
    const args = [FOREMAN, "run", checklist, "--project-dir", repo, "--review-plan", "--json"];
    // Not `lab.foreman`, which would block the planner. A run that waits for approval exits with 3.
    const { stdout } = await promisify(execFile)(process.execPath, args, { env, cwd: lab.root }).catch(
      (error: { stdout: string }) => error,
    );
    const { cards, usage, status } = (JSON.parse(stdout) as { run: Run }).run;
    if (cards.length !== ITEMS) throw new Error(`The run is ${status}, with ${cards.length} cards.`);
    return {
      name: `Planning ${ITEMS} items in ${FILES} files, if the planner ${name}`,
      value: usage.input_tokens + usage.output_tokens,
      unit: "tokens",
      target: { most },
      detail: `${usage.input_tokens} in, ${usage.output_tokens} out`,
    };
  };
  return [await measure("answers at once", false, 300_000), await measure("reads all that it may", true, 2_000_000)];
};
