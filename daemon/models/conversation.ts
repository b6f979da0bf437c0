// A conversation with a model, in words that belong to no provider's protocol.
import { parseJson } from "../../shared/util/json.ts";
import { digest } from "../../shared/util/paths.ts";
import type { Limits } from "./endpoint.ts";
import type { Ticket } from "./limiter.ts";
import type { Consumption } from "./usage.ts";

export type Protocol = "chat" | "responses" | "messages";

export interface ToolCall {
  id: string;
  name: string;
  /** JSON, if the model wrote it well. */
  arguments: string;
}

export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface Reply {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  /** The reply ran into the model's output limit. */
  cutOff: boolean;
  /** The model that was asked, and its reply as received. Providers want their own fields sent back. */
  source: {
    model: string;
    protocol: Protocol;
    raw: Record<string, unknown>[];
    /** What came before it has changed since. Claude's thinking is bound to that, and is then refused. */
    isOutdated?: boolean;
  };
}

/** `url` is the `data:` address of a PNG. */
export interface Image {
  name: string;
  url: string;
}

export type Turn =
  { role: "user"; text: string; images?: readonly Image[] } | { role: "tool"; callId: string; text: string } | Reply;

export interface Prompt {
  /** The one system message. It is the same for every call of a role, so that providers can cache it. */
  instructions: string;
  turns: readonly Turn[];
  tools?: readonly ToolSpec[];
  /** A refusal then comes back to the caller, who can ask again without them. */
  areToolsOptional?: boolean;
  /** Set where the reply must be JSON. The schema is null if strict modes would refuse it. */
  json?: { schema: Record<string, unknown> | null };
}

/** Hears a reply as it comes. */
export interface Listener {
  thinking(): void;
  text(piece: string): void;
}

/** Keeps the books of a role's calls. */
export interface Meter {
  /** Throws if nothing more may be spent. */
  allow(): Promise<void>;
  record(consumption: Consumption): Promise<void>;
  waiting(model: string, waitMs: number): Promise<void>;
  notice(message: string): Promise<void>;
  /** On a remote worker: waits for a turn at the daemon's rate limiter, in place of this process's. */
  admit?(request: { account: string; limits: Limits; model: string; tokens: number }): Promise<Ticket>;
}

/** For calls that no run can be charged with. Their caller bounds them. */
export const UNBOOKED: Meter = {
  allow: async () => {},
  record: async () => {},
  waiting: async () => {},
  notice: async () => {},
};

/** Providers refuse a history in which arguments are not JSON. */
export function echoable(args: string): string {
  return typeof parseJson(args) === "object" ? args : "{}";
}

/** Providers count about 1,400 tokens for a picture of a desktop's screen, whatever its bytes. */
const AS_LONG_AS_AN_IMAGE = " ".repeat(5000);

export function base64Of({ url }: Image): string {
  return url.slice(url.indexOf(",") + 1);
}

export function imagesIn(turn: Turn): readonly Image[] {
  return (turn.role === "user" && turn.images) || [];
}

/** Errs on the high side for English, and about right for code. */
export function estimateTokens(value: unknown): number {
  const text = JSON.stringify(value, (key, field) =>
    key === "url" && /^data:image/.test(field) ? AS_LONG_AS_AN_IMAGE : field,
  );
  return Math.ceil(text.length / 3.5);
}

export function estimatePrompt({ instructions, tools, turns }: Prompt): number {
  return estimateTokens([
    instructions,
    tools,
    turns.map((turn) => (turn.role === "assistant" ? turn.source.raw : turn.text)),
    ...turns.flatMap(imagesIn),
  ]);
}

/**
 * The turns after which a provider is asked to cache, beside the instructions; four marks are the most. They are the
 * brief, which outlasts any dropping of old output, and the ends of the last request and of this one. A question with no
 * tools is not asked again, so writing it to the cache would only cost more.
 */
export function cachePoints({ tools, turns }: Prompt): number[] {
  if (!tools) return [];
  const lastReply = turns.findLastIndex(({ role }) => role === "assistant");
  return [0, Math.max(lastReply - 1, 0), turns.length - 1];
}

/** OpenAI sends requests with the same key to the same cache. A conversation shares its brief too, and a role only its instructions. */
export function cacheKeyOf({ instructions, tools, turns }: Prompt): string {
  return digest(instructions + (tools ? turns[0]?.text : ""));
}
