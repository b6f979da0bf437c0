import * as z from "zod";
import { messageOf } from "../../../shared/protocol/errors.ts";
import { faultsOf } from "../../../shared/util/faults.ts";
import type { Reply, ToolCall, ToolSpec } from "../../models/conversation.ts";
import type { Assignment } from "../backend.ts";

export interface ToolContext {
  assignment: Pick<Assignment, "folder" | "root" | "scratch" | "env" | "policed" | "sandbox">;
  signal: AbortSignal;
  /** What remains of the attempt's time. */
  leftMs: number;
  /** How much of a result the model is shown. */
  resultCharacters: number;
}

export interface Tool<Result = string> {
  spec: ToolSpec;
  run(args: object, context: ToolContext): Promise<Result>;
}

/** A call that went wrong in a way that the model can put right. Its message becomes the tool's result. */
export class ToolError extends Error {}

export const Path = z.string().describe("Relative to the current folder.");

export function shortened(line: string, limit: number): string {
  return line.length > limit ? `${line.slice(0, limit)} [line cut]` : line;
}

/** Models write null for a parameter that they mean to leave out. */
export function defineTool<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  run: (args: z.infer<z.ZodObject<Shape>>, context: ToolContext) => Promise<string>,
): Tool {
  const schema = z.object(shape);
  return {
    spec: toolSpec(name, description, schema),
    async run(args, context) {
      const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
      const parsed = schema.safeParse(given);
      if (!parsed.success) throw new ToolError(`Bad arguments for ${name}: ${faultsOf(parsed.error).join("; ")}`);
      return run(parsed.data, context);
    },
  };
}

/** Gateways refuse `$schema` and `additionalProperties`, so the schema is kept to its plainest keywords. */
export function toolSpec(name: string, description: string, schema: z.ZodObject): ToolSpec {
  const { type, properties, required = [] } = z.toJSONSchema(schema);
  return { name, description, parameters: { type, properties, required } };
}

/** Whatever is wrong with a call comes back as its result. */
export async function callTool<Result>(
  toolCall: ToolCall,
  reply: Reply,
  tools: readonly Tool<Result>[],
  context: ToolContext,
): Promise<Result | string> {
  try {
    const args = argumentsOf(toolCall, reply);
    const tool = tools.find(({ spec }) => spec.name === toolCall.name);
    if (tool) return await tool.run(args, context);
    throw new ToolError(`There is no tool ${toolCall.name}. Use ${tools.map(({ spec }) => spec.name).join(", ")}.`);
  } catch (error) {
    context.signal.throwIfAborted();
    return `Error: ${messageOf(error).replaceAll(`${context.assignment.folder}/`, "")}`;
  }
}

/** Arguments are never repaired: half a file would pass for a whole one. */
function argumentsOf(toolCall: ToolCall, reply: Reply): object {
  if (reply.cutOff && toolCall === reply.calls.at(-1)) {
    throw new ToolError("Your reply was cut off, so this call was not run. Write long files in smaller pieces.");
  }
  try {
    return z.looseObject({}).parse(JSON.parse(toolCall.arguments.trim() || "{}"));
  } catch {
    throw new ToolError(`The arguments of ${toolCall.name} are not a valid JSON object, so it was not run.`);
  }
}
