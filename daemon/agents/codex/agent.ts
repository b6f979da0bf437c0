import { writeFile } from "node:fs/promises";
import path from "node:path";
import { bullets } from "../../../shared/util/faults.ts";
import { PROVIDERS } from "../../models/providers.ts";
import { writeImages } from "../image-files.ts";
import { type AgentInput, type Invocation, modelFlag, otherFoldersOf, type ToolAgent } from "../launcher/agent.ts";
import { probe } from "../launcher/lookup.ts";
import { strictSchema } from "../launcher/reply-schema.ts";
import { compose } from "../prompt-text.ts";
import { talkToCodex } from "./events.ts";
import { codexHome, codexNeeds, ownProviderOf, sessionUsage } from "./home.ts";
import { mayDispatch, mayOnlyRead, mayWork, settings } from "./permissions.ts";
import { summaryModelOf } from "./summary-model.ts";

const UNATTENDED = ["-c", "approval_policy=never", "--color", "never"];

export const codex: ToolAgent = {
  label: "Codex",
  program: "codex",
  remedies: { install: "Install it with `npm install -g @openai/codex`.", login: "Run `codex login`." },
  home: codexHome,
  needs: codexNeeds,

  // `codex login status` knows only of stored logins.
  async isLoggedIn(program, env) {
    const own = await ownProviderOf(env);
    if (own) return !own.env_key || Boolean(env[own.env_key]);
    if (env.CODEX_API_KEY) return true;
    const answer = await probe(program, ["login", "status"], env);
    return answer && answer.code === 0;
  },

  async keysFrom({ env, models }) {
    const own = await ownProviderOf(env);
    // A key that is paired with another address is not for OpenAI.
    const isOpenAi = (models.OPENAI_BASE_URL ?? PROVIDERS.openai.base_url).startsWith(PROVIDERS.openai.base_url);
    const variable = own ? own.env_key : "CODEX_API_KEY";
    const key = variable && (models[variable] ?? (!own && isOpenAi && models.OPENAI_API_KEY));
    return key && !env[variable] ? { [variable]: key } : {};
  },

  work: async (input) => invoke(input, await mayWork(input.sandbox, otherFoldersOf(input))),

  async ask(input, { instructions, schema, images = [] }) {
    const strict = strictSchema(schema);
    const file = path.join(input.scratch, "schema.json");
    if (strict) await writeFile(file, JSON.stringify(strict));
    const names =
      images.length > 0 && `The attached pictures are, in order:\n${bullets(images.map(({ name }) => name))}`;
    return invoke({ ...input, prompt: compose(instructions, input.prompt, names) }, [
      ...(await writeImages(images, input.scratch)).map((image) => `--image=${image}`),
      ...(await mayOnlyRead(input.env, input.folder)),
      ...(strict ? ["--output-schema", file] : []),
    ]);
  },

  dispatchArgs: async (env, sandbox) => ["exec", "--json", ...(await mayDispatch(env, sandbox)), ...UNATTENDED, "-"],

  async summarize({ prompt, scratch, env }) {
    const model = await summaryModelOf(env);
    // Away from the project, whose own settings may name more MCP servers. They cannot name a provider.
    const args = [...(await mayOnlyRead(env, scratch)), "--cd", scratch, "--ephemeral"];
    // The user's effort is for another model, and may be one that this one lacks.
    if (model) args.push(...settings("model_reasoning_effort=low"));
    return { model: model ?? "default", args: execArgs(model, args), talk: talkToCodex(prompt) };
  },
};

function execArgs(model: string | null, args: string[]): string[] {
  return [
    "exec",
    "--json",
    ...UNATTENDED,
    "--skip-git-repo-check",
    ...settings("features.unbounded_connection_retries=false"),
    ...modelFlag(model),
    ...args,
    "-",
  ];
}

function invoke({ prompt, model, env }: AgentInput, args: string[]): Invocation {
  const startedMs = Date.now();
  let thread = "";
  return {
    args: execArgs(model, args),
    talk: talkToCodex(prompt, (id) => {
      thread = id;
    }),
    // Its events name no model, leave out subagents, and give nothing for a turn that failed or was ended.
    async afterwards(report) {
      const recorded = thread ? await sessionUsage(env, thread, startedMs) : [];
      if (recorded.length > 0) report.usage = recorded;
    },
  };
}
