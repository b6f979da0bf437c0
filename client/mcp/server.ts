// Foreman as an MCP server. It is one more RPC client, with no tool that overrules a verdict: that is for a person.

import path from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { VERSION } from "../../shared/package.ts";
import { ForemanError } from "../../shared/protocol/errors.ts";
import { methods } from "../../shared/protocol/methods.ts";
import { RunOptions } from "../../shared/protocol/options.ts";
import type { Run } from "../../shared/protocol/run.ts";
import { clip } from "../../shared/util/text.ts";
import { standingOf } from "../../shared/view/describe.ts";
import { liveCards } from "../../shared/view/run-view.ts";
import { Invocation, readDocument } from "../cli/invocation.ts";
import { followRun } from "../rpc/follow.ts";

const RunRef = z.string().describe("A run's id, a unique prefix, or `last`.");
const Folder = z.string().describe("An absolute path.");

/** Most hosts give up on a call after a minute. */
const WAIT_S = 45;
const ANSWER_MS = 10 * 60_000;
const DIFF_CHARACTERS = 100_000;

const START = z.object({
  checklist: z
    .string()
    .optional()
    .describe("Markdown: a few lines of context, then one `- [ ]` item for each requirement."),
  checklist_file: z.string().optional().describe("Or the absolute path of a checklist."),
  project_dir: Folder.optional().describe(
    "The absolute path of a Git repo with no uncommitted work. Leave out for a new project.",
  ),
  out: Folder.optional().describe("Where to make a new project."),
  ...RunOptions.pick({ backend: true, workers: true, budget: true, gates_only: true, mock: true }).shape,
});

/** What an agent needs of a run, without each attempt's history. */
function digestOf(run: Run): object {
  const { id, status, mock, reason, wake_at, repo_path, branch, rebase, merged, requirements, usage } = run;
  const open = liveCards(run.cards).filter((card) => !card.proof);
  const open_cards = open.map((card) => ({
    id: card.id,
    title: card.title,
    state: standingOf(run, card),
    reason: card.blocked_reason?.message,
  }));
  return { id, status, mock, reason, wake_at, repo_path, branch, rebase, merged, requirements, open_cards, usage };
}

async function startRun(
  cli: Invocation,
  { checklist, checklist_file, project_dir, out, ...options }: z.infer<typeof START>,
): Promise<object> {
  if ((checklist === undefined) === (checklist_file === undefined))
    throw new ForemanError("invalid_input", "Give either checklist or checklist_file.");
  const document = checklist_file
    ? await readDocument(path.resolve(checklist_file), "checklist")
    : { text: checklist ?? "" };
  const caller = { ...cli.caller, cwd: project_dir ?? cli.caller.cwd };
  return digestOf((await cli.call("run/start", { caller, checklist: document, project_dir, out, options })).run);
}

type AddTool = <Input extends z.ZodObject>(
  name: string,
  description: string,
  input: Input,
  run: (cli: Invocation, args: z.infer<Input>) => Promise<object | string>,
) => void;

function addTools(tool: AddTool): void {
  const onRun = z.object({ run: RunRef });

  tool(
    "start_run",
    "Hand a checklist to Foreman, which plans it and lands each item on a new branch once tests prove it. Returns at once.",
    START,
    startRun,
  );
  tool(
    "watch_run",
    "Wait until a run ends or needs a person, or for wait_s, and give its state. Only a requirement with a proof is done.",
    onRun.extend({ wait_s: z.number().min(0).max(3600).default(WAIT_S) }),
    async (cli, { run, wait_s }) =>
      digestOf(
        (
          await followRun(cli.home, await cli.client(), run, {
            limitMs: wait_s * 1000,
            onConnect: (client) => cli.adopt(client),
          })
        ).run,
      ),
  );
  tool("list_runs", "List runs, newest first.", z.object({}), async (cli) =>
    (await cli.call("run/list", {})).runs.map(({ id, title, status, mock, repo_path }) => ({
      id,
      title,
      status,
      mock,
      repo_path,
    })),
  );
  tool("stop_run", "Stop a run once its attempts under way have finished.", onRun, async (cli, params) =>
    digestOf((await cli.call("run/stop", params)).run),
  );
  tool(
    "resume_run",
    "Go on with a stopped or blocked run. Blocked cards get fresh attempts.",
    onRun,
    async (cli, { run }) => digestOf((await cli.call("run/resume", { run, caller: cli.caller })).run),
  );
  tool(
    "answer_card",
    "Pass on the user's answer to a card's question.",
    onRun.extend({ card: z.string(), answer: z.string() }),
    async (cli, params) => digestOf((await cli.call("run/answer", { ...params, caller: cli.caller })).run),
  );
  tool(
    "run_report",
    "A run's evidence, as Markdown.",
    onRun,
    async (cli, params) => (await cli.call("run/report", params)).report,
  );
  tool(
    "verify",
    "Prove the changes in a working tree: the gate must pass with them and fail without them, and no other test may break.",
    z.object({
      project_dir: Folder,
      gate: z.string().optional().describe("The shell command that runs this change's tests. Else it is found."),
      base: z.string().optional().describe("HEAD unless given."),
    }),
    async (cli, { project_dir, ...claim }) =>
      (await cli.call("tree/verify", { ...claim, caller: { ...cli.caller, cwd: project_dir } })).verification,
  );
}

/** The daemon's methods that change a run, as they are. It refuses them to an agent inside a run. */
const CHANGES = {
  add_requirement: "run/add",
  edit_requirement: "run/edit",
  drop_requirement: "run/drop",
  sync_checklist: "run/sync",
  note_run: "run/note",
  retry_card: "run/retry",
  redo_card: "run/redo",
  rebase_run: "run/rebase",
  merge_run: "run/merge",
} as const;

/** Asks the person at the host, and says whether they agreed. Null where the host cannot ask. */
type AskPerson = (question: string) => Promise<boolean | null>;

/** A new gate or more tests to amend would overrule a verdict. */
const HIDDEN = ["caller", "relayed", "gate", "may_amend"];

function addChangeTools(tool: AddTool, askPerson: AskPerson): void {
  const inputOf = ({ shape }: z.ZodObject): z.ZodObject =>
    z.object(Object.fromEntries(Object.entries(shape).filter(([key]) => !HIDDEN.includes(key))));
  for (const [name, method] of Object.entries(CHANGES)) {
    const { doc, params } = methods[method];
    tool(name, `${doc} Use it only as the user asks.`, inputOf(params), async (cli, args) => {
      const give = (relayed: boolean): Promise<{ run: Run }> =>
        cli.call(method, { ...args, caller: cli.caller, relayed } as never);
      const { run, ...more } = await give(true).catch(async (error: unknown) => {
        if (!(error instanceof ForemanError) || error.code !== "confirmation_required") throw error;
        const agrees = await askPerson(`${error.message} Go ahead?`);
        if (agrees) return give(false);
        const why =
          agrees === null ? `Ask the user to do it with \`foreman ${method.replace("/", " ")}\`.` : "They declined.";
        throw new ForemanError(error.code, `${error.message} ${why}`);
      });
      return { ...digestOf(run), ...more };
    });
  }
  const { doc, params } = methods["run/diff"];
  tool("run_diff", doc, inputOf(params), async (cli, args) =>
    clip((await cli.call("run/diff", { ...args, caller: cli.caller } as never)).diff, DIFF_CHARACTERS),
  );
}

/** Serves on standard input and output, until the host closes them. */
export async function serveMcp(): Promise<void> {
  process.stdin.on("end", () => process.exit(0));
  const server = new McpServer({ name: "foreman", version: VERSION });
  const tool: AddTool = (name, description, input, run) =>
    server.registerTool(
      name,
      { description, inputSchema: input as z.ZodObject },
      async (args): Promise<CallToolResult> => {
        // Each call has a connection of its own, so a daemon's restart between calls goes unnoticed.
        const cli = new Invocation(true);
        const result = await run(cli, args as never).finally(() => cli.close());
        return { content: [{ type: "text", text: typeof result === "string" ? result : JSON.stringify(result) }] };
      },
    );
  addTools(tool);
  addChangeTools(tool, async (message) => {
    if (!server.server.getClientCapabilities()?.elicitation) return null;
    const question = { message, requestedSchema: { type: "object", properties: {} } } as const;
    return (await server.server.elicitInput(question, { timeout: ANSWER_MS })).action === "accept";
  });
  await server.connect(new StdioServerTransport());
}
