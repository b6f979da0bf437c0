import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { messageOf } from "../shared/protocol/errors.ts";
import { replyTo } from "./model.ts";

/** The script reads no images. */
const Content = z.union([
  z.string(),
  z.array(z.object({ text: z.string().default("") })).transform(([first]) => first?.text),
]);

const Request = z.object({
  model: z.string(),
  messages: z.array(z.object({ role: z.string(), content: Content.nullish() })),
});

/** Serves the scripted model as a chat completions API on loopback. Append `/<seconds of delay>` to the address. */
export async function serveScriptedModel(reply = replyTo, signal?: AbortSignal): Promise<string> {
  const server = createServer((request, response) => {
    const send = (status: number, type: string, body: string): void => {
      response.writeHead(status, { "content-type": type }).end(body);
    };
    complete(request, reply).then(
      (chunk) => send(200, "text/event-stream", `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`),
      (error: unknown) => send(400, "application/json", JSON.stringify({ error: { message: messageOf(error) } })),
    );
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", signal }).unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function complete(request: IncomingMessage, reply: typeof replyTo): Promise<object> {
  const { model, messages } = Request.parse(await json(request));
  await sleep(1000 * (Number(request.url?.split("/")[1]) || 0));
  const turn = messages.filter(({ role }) => role === "assistant").length;
  const results = messages.flatMap(({ role, content }) => (role === "tool" ? (content ?? "") : []));
  const line = reply({ instructions: messages[0]?.content ?? "", input: messages[1]?.content ?? "", turn, results });
  const message =
    "json" in line
      ? { content: JSON.stringify(line.json) }
      : {
          content: null,
          tool_calls: line.calls.map(({ name, args }, index) => ({
            index,
            id: `call_${turn}_${index}`,
            type: "function",
            function: { name, arguments: JSON.stringify(args) },
          })),
        };
  const tokens = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);
  return {
    model,
    choices: [{ delta: { role: "assistant", ...message }, finish_reason: "stop" }],
    usage: { prompt_tokens: tokens(messages), completion_tokens: tokens(message) },
  };
}
