import type { Env } from "../../../shared/util/env.ts";
import type { Host } from "../../host/host.ts";
import type { Prompt } from "../../models/conversation.ts";
import type { Endpoint } from "../../models/endpoint.ts";
import { ModelFailure } from "../../models/failures.ts";
import type { Answer, Models } from "../../models/models.ts";
import { askUntilValid, type RawReply, Refused, TooLong } from "../asking.ts";
import type { Backend, Call, Question } from "../backend.ts";
import { strictSchema } from "../launcher/reply-schema.ts";
import { look } from "./look.ts";
import { toolLoop } from "./loop.ts";

export interface NativeParts {
  host: Host;
  models: Models;
  endpoint: Endpoint;
  /** The models of all the roles that have this backend in the run. */
  roleModels: readonly string[];
  /** The caller's, for the programs that a role's tools start. */
  env: Env;
}

/** A model API, with Foreman's own tool loop. */
export function nativeBackend({ host, models, endpoint, roleModels, env }: NativeParts): Backend {
  const complete = (prompt: Prompt, { role, model, meter, log, signal }: Call): Promise<Answer> =>
    models.complete(prompt, { endpoint, role, model: model ?? "", roleModels, meter, log, signal });
  const parts = { host, env, contextTokens: endpoint.context_tokens, complete };

  const answer = async (
    { instructions, schema, images }: Question<unknown>,
    text: string,
    call: Call,
  ): Promise<RawReply> => {
    try {
      const json = { schema: strictSchema(schema) };
      const { reply } = await complete({ instructions, turns: [{ role: "user", text, images }], json }, call);
      return { ...reply, isLogged: true };
    } catch (error) {
      if (!(error instanceof ModelFailure)) throw error;
      if (error.kind === "overflow")
        throw new TooLong(call.role, [`The question is too long for ${call.model}. ${error.message}`]);
      // Some servers parse every reply as though it might call a tool.
      if (error.kind === "bad_tool_call") return { text: "", cutOff: false };
      throw new Refused(`${endpoint.provider.label} refuses the ${call.role}'s question. ${error.message}`);
    }
  };

  return {
    work: (assignment, call) => toolLoop(parts, assignment, call),
    ask: (question, call) =>
      askUntilValid(question, call, {
        look: (checkout, readings) => look(parts, question, { ...call, checkout }, readings),
        answer: (text) => answer(question, text, call),
      }),
  };
}
