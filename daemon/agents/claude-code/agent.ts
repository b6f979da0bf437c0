import { text } from "node:stream/consumers";
import type { Image } from "../../models/conversation.ts";
import { base64Of } from "../../models/conversation.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { type AgentInput, type Invocation, modelFlag, otherFoldersOf, type ToolAgent } from "../launcher/agent.ts";
import { exchange } from "../launcher/events.ts";
import { filedKeys } from "../launcher/keys.ts";
import { probe } from "../launcher/lookup.ts";
import { lenientSchema } from "../launcher/reply-schema.ts";
import { ClaudeEvent, ClaudeReader } from "./events.ts";
import { claudeHome, claudeNeeds, writeRoleSettings } from "./settings.ts";

const PRINT_EVENTS = ["--output-format", "stream-json", "--verbose"];
const SUMMARY_MODEL = "haiku";

/** No rule can allow every MCP server, but a hook can. The user's `deny` and `ask` rules outrank it. */
const ALLOW = { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow" } };
const ALLOW_MCP_TOOLS = {
  hooks: {
    PreToolUse: [{ matcher: "^mcp__", hooks: [{ type: "command", command: `echo '${JSON.stringify(ALLOW)}'` }] }],
  },
};

/** For a reply alone. */
const BARE = {
  args: ["--no-session-persistence", "--strict-mcp-config"],
  // Without the last, an `@path` in a diff would attach that file, wherever it is.
  env: {
    CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
    CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
  },
};

export const claudeCode: ToolAgent = {
  label: "Claude Code",
  program: "claude",
  remedies: {
    install: "Install it with `npm install -g @anthropic-ai/claude-code`.",
    login: "Run `claude auth login`.",
  },
  env: ({ BASH_DEFAULT_TIMEOUT_MS = "900000", BASH_MAX_TIMEOUT_MS = "3600000" }) => ({
    // The caller may itself be Claude Code, and some versions refuse to start inside one another.
    CLAUDECODE: "",
    // A command in the background would be ended unread. In the foreground, tests need more than its two minutes.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
    BASH_DEFAULT_TIMEOUT_MS,
    BASH_MAX_TIMEOUT_MS,
  }),
  home: claudeHome,
  needs: claudeNeeds,

  async isLoggedIn(program, env) {
    const answer = await probe(program, ["auth", "status"], env);
    return answer && answer.code === 0;
  },

  async keysFrom(access) {
    const keys = filedKeys(access, ["anthropic"]);
    if (keys.ANTHROPIC_BASE_URL) keys.ANTHROPIC_BASE_URL = keys.ANTHROPIC_BASE_URL.replace(/\/v1\/?$/, "");
    return keys;
  },

  work: async (input) =>
    invoke(input, [
      ...(await mayWork(input.sandbox, input.webSearch)),
      ...otherFoldersOf(input).flatMap((folder) => ["--add-dir", folder]),
    ]),

  ask: async (input, { instructions, schema, images = [] }) => ({
    ...invoke(images.length > 0 ? { ...input, prompt: messageWith(input.prompt, images) } : input, [
      ...(images.length > 0 ? ["--input-format", "stream-json"] : []),
      ...BARE.args,
      "--permission-mode",
      "dontAsk",
      "--system-prompt",
      instructions,
      "--setting-sources",
      "",
      "--settings",
      await writeRoleSettings(input),
      "--tools",
      input.isCheckout ? "Read,Grep,Glob" : "",
      "--json-schema",
      JSON.stringify(lenientSchema(schema)),
    ]),
    env: BARE.env,
  }),

  dispatchArgs: async (_env, sandbox) => [
    "--print",
    "--input-format",
    "text",
    ...PRINT_EVENTS,
    ...(await mayWork(sandbox)),
  ],

  summarize: async ({ prompt }) => ({
    model: SUMMARY_MODEL,
    args: [
      "--print",
      "--output-format",
      "text",
      "--input-format",
      "text",
      "--model",
      SUMMARY_MODEL,
      ...BARE.args,
      "--tools",
      "",
      "--settings",
      '{"disableAllHooks":true}',
    ],
    env: BARE.env,
    async talk({ stdin, stdout }, report) {
      stdin.end(prompt);
      report.said(await text(stdout).catch(() => ""));
    },
  }),
};

/** What would ask a person is denied, and the run still reports success. `bypassPermissions` is refused to root. */
async function mayWork(sandbox?: Sandbox, webSearch = true): Promise<string[]> {
  // Its own sandbox, if the user has turned that on, cannot always start inside Foreman's.
  const settings = (await sandbox?.mechanism()) ? { ...ALLOW_MCP_TOOLS, sandbox: { enabled: false } } : ALLOW_MCP_TOOLS;
  return [
    "--permission-mode",
    "acceptEdits",
    "--allowedTools",
    "Bash",
    "WebFetch",
    ...(webSearch ? ["WebSearch"] : []),
    // These put work off to a later turn, and there is none.
    "--disallowedTools",
    "ScheduleWakeup",
    "CronCreate",
    "Monitor",
    "--settings",
    JSON.stringify(settings),
  ];
}

/** Only as a line of JSON can a prompt hold images. */
function messageWith(prompt: string, images: readonly Image[]): string {
  const pictures = images.flatMap((image) => [
    { type: "text", text: image.name },
    { type: "image", source: { type: "base64", media_type: "image/png", data: base64Of(image) } },
  ]);
  const message = { role: "user", content: [...pictures, { type: "text", text: prompt }] };
  return `${JSON.stringify({ type: "user", message })}\n`;
}

function invoke({ prompt, model }: AgentInput, args: string[]): Invocation {
  return {
    args: ["--print", ...PRINT_EVENTS, "--include-partial-messages", ...modelFlag(model), ...args],
    async talk(pipes, report) {
      const reader = new ClaudeReader(report);
      await exchange(prompt, ClaudeEvent, (event) => reader.take(event))(pipes, report);
      report.usage = reader.usage();
    },
  };
}
