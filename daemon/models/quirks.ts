import type { Prompt, Protocol } from "./conversation.ts";
import { imagesIn } from "./conversation.ts";
import type { Endpoint } from "./endpoint.ts";
import type { FailureKind } from "./failures.ts";
import { type JsonMode, TOOLS_NEED_NO_REASONING, TOOLS_NEED_RESPONSES } from "./providers.ts";

/** The choices that a request makes, and that a server may refuse. */
export interface Manner {
  protocol: Protocol;
  jsonMode: JsonMode;
  isStreamed: boolean;
  /** The prompt has images, and they are sent. */
  hasImages: boolean;
  hasCacheKey: boolean;
}

type Quirk = "responses" | "no_schema" | "no_object" | "no_streaming" | "no_images" | "no_cache_key";

/** What refusals have taught about each account's models, until the daemon ends. */
export class Quirks {
  readonly #known = new Set<string>();

  mannerFor(endpoint: Endpoint, model: string, { tools, json, turns }: Prompt): Manner {
    const has = (quirk: Quirk): boolean => this.#known.has(`${endpoint.account} ${model} ${quirk}`);
    const protocol = has("responses") ? "responses" : protocolOf(endpoint, model, Boolean(tools));
    const takesSchema = json?.schema && endpoint.provider.json_mode === "schema" && !has("no_schema");
    const takesObject = json && protocol === "chat" && !has("no_object");
    return {
      protocol,
      jsonMode: takesSchema ? "schema" : takesObject ? "object" : null,
      isStreamed: !has("no_streaming"),
      hasImages: turns.flatMap(imagesIn).length > 0 && !has("no_images"),
      hasCacheKey: endpoint.name === "openai" && !has("no_cache_key"),
    };
  }

  /** Says whether the next request will differ from the refused one. Each lesson takes a choice away, so this ends. */
  learn(endpoint: Endpoint, model: string, refused: Manner, kind: FailureKind): boolean {
    const quirk = lessonOf(refused, kind);
    if (quirk) this.#known.add(`${endpoint.account} ${model} ${quirk}`);
    return quirk !== null;
  }
}

function protocolOf({ name, url, provider }: Endpoint, model: string, hasTools: boolean): Protocol {
  if (name === "anthropic") return "messages";
  // On OpenAI itself, Responses is also the way to keep reasoning on. A proxy may not have that route.
  const prefersResponses = url === provider.base_url && TOOLS_NEED_NO_REASONING.test(model);
  return name === "openai" && hasTools && (TOOLS_NEED_RESPONSES.test(model) || prefersResponses) ? "responses" : "chat";
}

function lessonOf({ protocol, jsonMode, isStreamed, hasImages, hasCacheKey }: Manner, kind: FailureKind): Quirk | null {
  if (kind === "needs_responses" && protocol === "chat") return "responses";
  if (kind === "no_streaming" && protocol === "chat" && isStreamed) return "no_streaming";
  // Not every server says which field it dislikes.
  if (hasImages && (kind === "no_images" || kind === "refused")) return "no_images";
  if (jsonMode && (kind === "no_json_mode" || kind === "refused")) return `no_${jsonMode}`;
  return hasCacheKey && (kind === "no_cache_key" || kind === "refused") ? "no_cache_key" : null;
}
