// Any agent that speaks the Agent Client Protocol on its standard input and output.

import { Readable, Writable } from "node:stream";
import type * as Sdk from "@agentclientprotocol/sdk";
import * as z from "zod";
import { messageOf } from "../../../shared/protocol/errors.ts";
import type { Pipes } from "../../host/children.ts";
import { fromContext } from "../../ledger/tokens.ts";
import { type Consumption, Count, unsized } from "../../models/usage.ts";
import type { Agent, AgentInput } from "../launcher/agent.ts";
import { Words } from "../launcher/events.ts";
import { harmlessKeys } from "../launcher/keys.ts";
import type { Report } from "../launcher/report.ts";
import { needsOfCommand } from "../needs.ts";

const AUTH_REQUIRED = -32000;

/** Usage is not in the stable protocol yet, and the model's name is in no part of it. */
const Usage = z.object({
  usage: z.object({
    totalTokens: Count,
    inputTokens: Count,
    outputTokens: Count,
    thoughtTokens: Count,
    cachedReadTokens: Count,
    cachedWriteTokens: Count,
  }),
});
const ModelsUsed = z.object({ quota: z.object({ model_usage: z.tuple([z.object({ model: Words })]) }) });

export const acp: Agent = {
  label: "The ACP agent",
  program: null,
  remedies: {
    install: "Install it, or correct --agent-command.",
    login: "Start it by hand and log in, or export its key.",
  },
  keysFrom: harmlessKeys,
  needs: async (env, command) => needsOfCommand(command, env),

  async work(input) {
    const sdk = await import("@agentclientprotocol/sdk");
    return { args: [], talk: (pipes, report) => converse(sdk, input, pipes, report) };
  },
};

async function converse(sdk: typeof Sdk, input: AgentInput, { stdin, stdout }: Pipes, report: Report): Promise<void> {
  const { agent: ask, client: hear } = sdk.methods;
  const stream = sdk.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>);
  let cost: Pick<Consumption, "costUsd"> = {};
  // Some agents announce a call and then ask leave for it, and some only do one of the two.
  const announced = new Set<string>();
  const announce = ({ toolCallId, kind, title }: Sdk.ToolCallUpdate): void => {
    if (!announced.has(toolCallId)) report.used(kind ?? "tool", title ?? "");
    announced.add(toolCallId);
  };
  const client = sdk
    .client({ name: "foreman" })
    .onRequest(hear.session.requestPermission, ({ params: { options, toolCall } }) => {
      // "Always" could be written into the user's own settings.
      const option =
        options.find(({ kind }) => kind === "allow_once") ?? options.find(({ kind }) => kind === "allow_always");
      announce(toolCall);
      return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
    })
    .onNotification(hear.session.update, ({ params: { update } }) => {
      if (update.sessionUpdate === "tool_call") announce(update);
      if (update.sessionUpdate !== "usage_update") return reportUpdate(update, report);
      if (update.cost?.currency === "USD" && update.cost.amount > 0) cost = { costUsd: update.cost.amount };
      report.usage = [{ model: "", tokens: null, ...cost }];
    });
  try {
    const response = await client.connectWith(stream, async (agent) => {
      const { agentCapabilities } = await agent.request(ask.initialize, { protocolVersion: sdk.PROTOCOL_VERSION });
      const { sessionId } = await agent.request(ask.session.new, {
        cwd: input.folder,
        mcpServers: [],
        ...(agentCapabilities?.sessionCapabilities?.additionalDirectories && {
          additionalDirectories: [input.scratch],
        }),
      });
      return agent.request(ask.session.prompt, { sessionId, prompt: [{ type: "text", text: input.prompt }] });
    });
    report.usage = [{ ...consumptionIn(response), ...cost }];
    report.ended(response.stopReason === "end_turn" ? null : { message: `It stopped early: ${response.stopReason}.` });
  } catch (error) {
    // Anything else says only that the connection is gone, and how the program ended tells more.
    if (error instanceof sdk.RequestError) {
      const details = error.data === undefined ? "" : ` ${JSON.stringify(error.data)}`;
      report.ended({
        message: messageOf(error) + details,
        codes: error.code === AUTH_REQUIRED ? "401" : `${error.code}`,
      });
    }
  } finally {
    stdin.end();
  }
}

function reportUpdate(update: Sdk.SessionUpdate, report: Report): void {
  if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
    report.saying(update.content.text);
  if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return;
  if (update.status !== "completed" && update.status !== "failed") return;
  for (const part of update.content ?? [])
    if (part.type === "content" && part.content.type === "text") report.got(part.content.text);
}

function consumptionIn(response: Sdk.PromptResponse): Consumption {
  const model = ModelsUsed.safeParse(response._meta).data?.quota.model_usage[0].model ?? "";
  const usage = Usage.safeParse(response).data?.usage;
  if (!usage) return { model, tokens: null };
  const output = usage.outputTokens + usage.thoughtTokens;
  // Some agents count cached tokens as input, and some only in the total.
  const context = Math.max(usage.inputTokens, usage.totalTokens - output);
  return unsized(model, fromContext(context, output, usage.cachedReadTokens, usage.cachedWriteTokens));
}
