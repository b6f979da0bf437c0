// Writes docs/rpc.md from the method table. No program loads this.
import * as z from "zod";
import * as backlog from "./backlog.ts";
import { BoardChange } from "./board.ts";
import { Checklist, Requirement } from "./checklist.ts";
import * as dispatch from "./dispatch.ts";
import { EXIT_CODES, RPC_FOREMAN_ERROR } from "./errors.ts";
import { CardState, EventBody, RunEvent, RunState } from "./events.ts";
import { Caller, Document } from "./methods/params.ts";
import { methods, notifications } from "./methods.ts";
import { RunOptions } from "./options.ts";
import { CardSpec, Plan } from "./plan.ts";
import * as review from "./review.ts";
import * as run from "./run.ts";
import * as sessions from "./sessions.ts";

type Json = z.core.JSONSchema.JSONSchema;

const SHAPES: Record<string, z.ZodType> = {
  ...run,
  ...backlog,
  ...dispatch,
  ...review,
  ...sessions,
  BoardChange,
  Caller,
  CardSpec,
  CardState,
  Checklist,
  Document,
  Plan,
  Requirement,
  RunOptions,
  RunState,
};

const INTRODUCTION = `# RPC reference

This page is generated from \`shared/protocol/methods.ts\` by \`npm run docs\`.

The daemon speaks JSON-RPC 2.0, with named parameters:

- on the Unix socket that \`foreman daemon status\` names, one message a line;
- with \`foreman ui\` or \`foremand --listen HOST:PORT\`, on the WebSocket at \`/rpc\`, one message a frame. Send the token, from
  \`FOREMAN_TOKEN\` or \`$FOREMAN_HOME/token\`, as \`Authorization: Bearer …\` or \`?token=…\`. A missing token gets 401,
  and a foreign Host or Origin 403. There, \`caller\` may be left out: it is then whoever opened the listener.

To follow a run, call \`run/read\`, subscribe from its \`seq\`, and apply each event with \`reduce\` from \`shared/view/run-view.ts\`.
For the backlog and dispatches, call \`board/subscribe\`, and again after a reconnection.

Malformed messages get the standard errors. Other failures have the code ${RPC_FOREMAN_ERROR}, and in \`data.code\` one of:
${Object.keys(EXIT_CODES)
  .map((code) => `\`${code}\``)
  .join(", ")}.`;

export function rpcReference(): string {
  const call = ([name, { doc, params, result }]: [
    string,
    { doc: string; params: z.ZodType; result?: z.ZodType },
  ]): string =>
    `### ${name}\n\n${doc}\n\n${fenced(`params: ${spell(params, "input")}`, ...(result ? [`result: ${spell(result, "output")}`] : []))}`;
  const event = (body: (typeof EventBody.options)[number]): string =>
    `// ${body.description}\n${spell(body, "output")}`;
  const shapes = Object.entries(SHAPES).sort(([a], [b]) => a.localeCompare(b, "en"));
  return `${[
    INTRODUCTION,
    "## Methods",
    ...Object.entries(methods).map(call),
    "## Notifications",
    ...Object.entries(notifications).map(call),
    "## Events",
    "A `RunEvent` has `seq`, `ts` and `run_id`, and the fields of one of these. More types may be added.",
    fenced(...EventBody.options.map(event)),
    "## Shapes",
    fenced(...shapes.map(([name, shape]) => `${name} = ${spell(shape, "output")}`)),
  ].join("\n\n")}\n`;
}

function fenced(...lines: string[]): string {
  return `\`\`\`ts\n${lines.join("\n")}\n\`\`\``;
}

/** A schema in TypeScript's notation, with the shapes inside it by their names. */
function spell(schema: z.ZodType, io: "input" | "output"): string {
  const named = Object.entries({ ...SHAPES, RunEvent }).filter(([, shape]) => shape !== schema);
  const json = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      jsonSchema.title = named.find(([, shape]) => Object.is(shape, zodSchema))?.[0] ?? jsonSchema.title;
    },
  });
  return typeOf(json, "");
}

function typeOf(json: Json, margin: string): string {
  const alternatives =
    json.anyOf ?? json.oneOf ?? (Array.isArray(json.type) ? json.type.map((type): Json => ({ type })) : null);
  if (json.title) return json.title;
  if (json.enum || json.const !== undefined)
    return (json.enum ?? [json.const]).map((value) => JSON.stringify(value)).join(" | ");
  if (alternatives) return alternatives.map((option) => typeOf(option, margin)).join(" | ");
  if (json.type === "array") return `${typeOf(json.items as Json, margin)}[]`;
  if (json.type !== "object") return json.type === "integer" ? "number" : String(json.type ?? "unknown");
  if (!json.properties) return `Record<string, ${typeOf(json.additionalProperties as Json, margin)}>`;

  const fields = Object.entries(json.properties as Record<string, Json>).map(([name, field]) => ({
    text: `${name}${json.required?.includes(name) ? "" : "?"}: ${typeOf(field, `${margin}  `)}`,
    note: field.description ? ` // ${field.description}` : "",
  }));
  const inline = fields.length > 0 ? `{ ${fields.map(({ text }) => text).join("; ")} }` : "{}";
  if (inline.length < 100 && !fields.some(({ note }) => note)) return inline;
  return `{\n${fields.map(({ text, note }) => `${margin}  ${text};${note}\n`).join("")}${margin}}`;
}
