import { expect, test } from "vitest";
import { classify } from "../../daemon/models/failures.ts";

const error = (code: string, message = "", more: object = {}) => ({ error: { code, message, ...more } });
const gemini = (...details: object[]) => [
  { error: { code: 429, status: "RESOURCE_EXHAUSTED", message: "You exceeded your current quota.", details } },
];
const retryInfo = (retryDelay: string) => ({ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay });

test.each([
  ["dashscope", 429, error("Throttling.RateQuota"), "rate_limit"],
  ["dashscope", 429, error("limit_requests"), "rate_limit"],
  ["dashscope", 429, error("Throttling.BurstRate"), "rate_limit"],
  ["dashscope", 429, error("Throttling.AllocationQuota"), "rate_limit"],
  ["dashscope", 429, error("insufficient_quota"), "rate_limit"],
  ["dashscope", 403, error("AllocationQuota.FreeTierOnly"), "quota"],
  ["openrouter", 402, JSON.stringify({ error: { metadata: { reason: "in_flight_budget_exhausted" } } }), "rate_limit"],
  ["openrouter", 402, JSON.stringify({ error: { metadata: { reason: "weight_exceeds_budget" } } }), "quota"],
  ["dashscope", 400, error("Arrearage"), "quota"],
  ["dashscope", 429, error("PostpaidBillOverdue"), "quota"],
  ["dashscope", 404, error("model_not_found"), "unknown_model"],
  ["dashscope", 400, error("DataInspectionFailed"), "moderation"],
  ["dashscope", 401, error("invalid_api_key"), "auth"],
  ["dashscope", 400, error("x", "Repetitive tool calls detected in the conversation history"), "repetition"],
  ["dashscope", 400, error("x", "Json mode response is not supported when enable_thinking is true"), "no_json_mode"],
  ["dashscope", 400, error("x", "Range of input length should be [1, 129024]"), "overflow"],
  ["gemini", 429, gemini(retryInfo("34s")), "rate_limit"],
  [
    "gemini",
    429,
    gemini({ violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }] }, retryInfo("34s")),
    "daily_quota",
  ],
  ["gemini", 400, [error("400", "The input token count (2000000) exceeds the maximum allowed")], "overflow"],
  ["gemini", 400, [error("400", "API key not valid.")], "auth"],
  ["gemini", 404, [error("404", "models/gemini-2.5-pro is not found")], "unknown_model"],
  ["openai", 429, error("rate_limit_exceeded"), "rate_limit"],
  ["openai", 429, error("slow_down"), "rate_limit"],
  ["openai", 429, error("credit_balance_exhausted", "", { type: "insufficient_quota" }), "quota"],
  ["openai", 429, error("project_spend_limit_exceeded"), "quota"],
  ["openai", 429, error("organization_usage_limit_exceeded"), "quota"],
  ["openai", 429, error("insufficient_quota"), "quota"],
  ["openai", 400, error("context_length_exceeded"), "overflow"],
  ["openai", 400, error("x", "Your input exceeds the context window of this model."), "overflow"],
  [
    "openai",
    400,
    error("x", "Function tools with reasoning_effort are not supported for this model"),
    "needs_responses",
  ],
  ["openai", 400, error("unsupported_parameter", "max_tokens"), "refused"],
  ["openai", 400, error("400", "", { type: "exceed_context_size_error", n_ctx: 4096 }), "overflow"],
  ["openrouter", 429, error("429", "Rate limit exceeded: free-models-per-min"), "rate_limit"],
  ["openrouter", 429, error("429", "Rate limit exceeded: free-models-per-day"), "daily_quota"],
  ["openrouter", 402, error("402", "Insufficient credits"), "quota"],
  ["openrouter", 503, error("503"), "transient"],
  ["openrouter", 400, error("400", "This endpoint's maximum context length is 8192 tokens"), "overflow"],
  ["anthropic", 429, error("", "", { type: "rate_limit_error" }), "rate_limit"],
  ["anthropic", 429, error("enforced_spend_limit_reached"), "quota"],
  ["anthropic", 529, error("", "Overloaded"), "transient"],
  ["anthropic", 400, error("", "prompt is too long: 250000 tokens"), "overflow"],
  ["anthropic", 400, error("", "response_format.type: Input should be 'json_schema'"), "no_json_mode"],
  ["anthropic", 400, error("", "You have reached your specified API usage limits."), "quota"],
  ["anthropic", 200, error("", "", { type: "rate_limit_error" }), "rate_limit"],
  ["openai", 400, error("cyber_policy", "This content was flagged for possible cybersecurity risk."), "moderation"],
  ["openai", 403, error("cyber_policy"), "moderation"],
  ["openai", 200, error("cyber_policy"), "moderation"],
  ["openai", 400, error("invalid_prompt", "flagged as potentially violating our usage policy"), "moderation"],
  [
    "openai",
    404,
    error("", "This model is only supported in v1/responses and not in v1/chat/completions."),
    "needs_responses",
  ],
  ["openai", 400, error("", "Invalid request: Your request exceeded model token limit: 262144"), "overflow"],
  ["openai", 429, error("", "", { type: "exceeded_current_quota_error" }), "quota"],
  ["openai", 500, error("500", "Failed to parse input at pos 12: <tool_call>"), "bad_tool_call"],
  ["openai", 400, error("tool_use_failed"), "bad_tool_call"],
  ["dashscope", 429, error("BudgetLimitExceeded"), "quota"],
  ["ollama", 500, error("", 'error parsing tool call: raw=\'{"text":"insufficient_quota\', err=EOF'), "bad_tool_call"],
  ["ollama", 500, error("", "XML syntax error on line 8: element <function> closed by </parameter>"), "bad_tool_call"],
  ["ollama", 500, error("", "expected element type <function> but have <parameter>"), "bad_tool_call"],
  ["ollama", 500, error("", "llama runner process has terminated"), "transient"],
  ["ollama", 404, error("", 'model "llama9" not found, try pulling it first'), "unknown_model"],
] as const)("%s, HTTP %i, %j is %s", (provider, status, body, kind) => {
  expect(classify(provider, { status, body: JSON.stringify(body) }).kind).toBe(kind);
});

test.each([
  [gemini(retryInfo("34.07s")), {}, 34_070],
  [gemini(retryInfo("900ms")), {}, 900],
  [error("429", "Please retry in 12.5s."), {}, 12_500],
  [error("429"), { "retry-after": "120" }, 120_000],
  [error("429"), { "retry-after-ms": "250", "retry-after": "1" }, 250],
  [error("429"), { "retry-after": "Thu, 01 Jan 2015 00:00:00 GMT" }, 0],
  [error("429"), {}, null],
])("the delay of %j with %j is %j ms", (body, headers, delayMs) => {
  expect(classify("gemini", { status: 429, body: JSON.stringify(body), headers: new Headers(headers) }).delayMs).toBe(
    delayMs,
  );
});
