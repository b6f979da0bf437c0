// What a provider's error means. The same words mean different things at different providers.

import { oneLine } from "../../shared/util/text.ts";
import type { ProviderName } from "./providers.ts";
import type { Consumption } from "./usage.ts";

export type FailureKind =
  /** Wait, then ask the same model. */
  | "rate_limit"
  /** A fault of the server or the network. */
  | "transient"
  /** This model's allowance is used up, and comes back by itself. */
  | "daily_quota"
  /** The allowance or the credit is used up until someone pays. */
  | "quota"
  | "auth"
  | "unknown_model"
  | "overflow"
  | "repetition"
  | "moderation"
  /** The model wrote a tool call or a reply that the server could not parse, or hold to its schema. */
  | "bad_tool_call"
  | "no_streaming"
  | "no_images"
  | "no_json_mode"
  | "no_cache_key"
  | "needs_responses"
  | "refused";

export class ModelFailure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    /** How long the provider asks to be left alone. */
    readonly delayMs: number | null = null,
  ) {
    super(message);
  }
}

/** The model was asked and gave nothing of use, which is charged for all the same. */
export class Declined extends ModelFailure {
  constructor(
    message: string,
    readonly consumption: Consumption,
    kind: "moderation" | "bad_tool_call" = "moderation",
  ) {
    super(kind, message);
  }
}

export interface ErrorResponse {
  /** For an error inside a 200 response, the code that it carries, if any. */
  status: number;
  body: string;
  headers?: { get(name: string): string | null };
}

/** The first rule that fits decides. A daily quota comes before the rate limit, as Gemini sends a delay with both. */
const RULES: readonly { kind: FailureKind; status?: readonly number[]; text?: RegExp; only?: ProviderName }[] = [
  // These quote what the model wrote, which may hold any of the words below.
  { kind: "bad_tool_call", text: /tool_use_failed/ },
  { kind: "bad_tool_call", status: [200, 500], text: /(parsing|parse|invalid|incomplete)( \w+){0,2} tool call/i },
  { kind: "bad_tool_call", status: [200, 500], text: /XML syntax error|expected element type|parse input at pos/ },
  { kind: "moderation", text: /cyber_policy|bio_policy|policy_violation|violating our usage policy/ },
  // OpenRouter reserves credit for the calls under way, and frees it as they end.
  { kind: "rate_limit", status: [402], text: /in_flight_budget/ },
  { kind: "daily_quota", status: [429], text: /PerDay|per-day/ },
  { kind: "quota", text: /FreeTierOnly|Arrearage|BillOverdue|credit_balance_exhausted|credit balance is too low/ },
  { kind: "quota", text: /spend_limit_(exceeded|reached)|organization_usage_limit_exceeded/ },
  {
    kind: "quota",
    text: /BudgetLimitExceeded|budget_exceeded|exceeded_current_quota_error|specified API usage limits/,
  },
  { kind: "quota", status: [402] },
  { kind: "rate_limit", text: /insufficient_quota|Throttling/, only: "dashscope" },
  { kind: "quota", text: /insufficient_quota/ },
  { kind: "rate_limit", status: [429] },
  { kind: "rate_limit", text: /rate_limit_(exceeded|error)|slow_down/ },
  { kind: "overflow", text: /Range of input length|input token count.*exceeds|context_length_exceeded/ },
  {
    kind: "overflow",
    text: /exceeds the context window|maximum context length|prompt is too long|exceed_context_size/,
  },
  { kind: "overflow", text: /exceeded model token limit|maximum prompt length|reduce the length of the messages/ },
  { kind: "overflow", text: /(exceeds|greater than) the context length|context window exceeds limit/ },
  { kind: "overflow", status: [413] },
  { kind: "moderation", text: /DataInspectionFailed|data_inspection_failed|content_filter|requires moderation/ },
  { kind: "auth", status: [401] },
  { kind: "auth", status: [400], text: /API[ _]key[ _](not valid|invalid|expired)|valid API key/i },
  // Some say these with a 404 or a 500.
  { kind: "no_images", status: [200, 400, 404, 415, 422, 500], text: /\bimage(s|_url)?\b|\bvision\b|multi-?modal/i },
  { kind: "refused", text: /(not|that) support tool|tools? (param|choice) requires --/ },
  // It comes as a 404 that names the model.
  { kind: "needs_responses", text: /Function tools with reasoning_effort|v1\/responses|not a chat model/ },
  { kind: "unknown_model", text: /model_not_found|not a valid model|model.*(decommissioned|deprecated|retired)/i },
  { kind: "unknown_model", status: [404], text: /model/i },
  { kind: "auth", status: [403] },
  { kind: "repetition", text: /Repetitive tool calls/ },
  { kind: "no_cache_key", status: [400, 422], text: /prompt_cache_key/ },
  { kind: "no_streaming", status: [400, 422], text: /stream_options|verified to stream/ },
  { kind: "no_json_mode", status: [400, 422], text: /response_format|json_object|json_schema|json mode/i },
];

export function classify(provider: ProviderName, { status, body, headers }: ErrorResponse): ModelFailure {
  const rule = RULES.find(
    (rule) =>
      (rule.status?.includes(status) ?? true) &&
      (rule.text?.test(body) ?? true) &&
      (rule.only ?? provider) === provider,
  );
  const isPassing = status < 400 || status >= 500 || status === 408 || status === 409;
  const kind = rule?.kind ?? (isPassing ? "transient" : "refused");
  return new ModelFailure(kind, `HTTP ${status}: ${oneLine(wordsOf(body), 400)}`, delayOf(body, headers));
}

function wordsOf(body: string): string {
  try {
    // Gemini wraps the error in an array.
    const [{ error, message }] = [JSON.parse(body)].flat();
    return String(error?.message ?? message ?? (typeof error === "string" ? error : body));
  } catch {
    return body || "no body";
  }
}

function delayOf(body: string, headers: ErrorResponse["headers"]): number | null {
  const milliseconds = Number(headers?.get("retry-after-ms") ?? Number.NaN);
  if (milliseconds >= 0) return milliseconds;
  const header = headers?.get("retry-after") ?? "";
  const asked = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  if (!Number.isNaN(asked)) return Math.max(asked, 0);
  const [, amount, unit] = /(?:"retryDelay":\s*"|(?:retry|try again) in )([\d.]+)(ms|s)/i.exec(body) ?? [];
  return amount ? Math.ceil(Number(amount) * (unit === "s" ? 1000 : 1)) : null;
}
