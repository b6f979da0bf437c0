// What the three protocols share: a request, its response, and the reading of whatever goes wrong between them.
import { describeNetworkError, fetchBy } from "../host/network.ts";
import type { Listener, Prompt, Reply } from "./conversation.ts";
import type { Endpoint } from "./endpoint.ts";
import { classify, ModelFailure } from "./failures.ts";
import type { JsonMode } from "./providers.ts";
import type { Consumption } from "./usage.ts";

/** One request, as a protocol's module sends it. */
export interface Request {
  endpoint: Endpoint;
  model: string;
  prompt: Prompt;
  /** How the server is asked to keep to JSON, if the prompt wants that. */
  jsonMode: JsonMode;
  /** False only for a server that has refused to stream. */
  isStreamed: boolean;
  hasCacheKey: boolean;
  /** Set where the server would otherwise write past the end of its context. */
  maxTokens: number | null;
  listener: Listener;
  signal: AbortSignal;
}

export interface Response {
  reply: Reply;
  consumption: Consumption;
}

/** What a provider's SDK is given, so that it neither retries nor times out: the rate limiter must see every 429. */
export interface ClientOptions {
  apiKey: string;
  defaultHeaders: Record<string, string>;
  maxRetries: 0;
  timeout: number;
  fetch: typeof fetch;
}

const LONGER_THAN_ANY_LIMIT_MS = 86_400_000;

/** Runs one request, and turns whatever goes wrong with it into a `ModelFailure`. */
export async function overWire<T>(
  endpoint: Endpoint,
  signal: AbortSignal,
  send: (options: ClientOptions) => Promise<T>,
): Promise<T> {
  let failure: ModelFailure | undefined;
  const routed = fetchBy(endpoint.route, endpoint.silenceMs);
  // The SDKs drop a time-out's cause, and an error body that is an array as Gemini's are, so both are read here.
  const watchful: typeof fetch = async (url, init) => {
    const response = await routed(url, init).catch((error: unknown) => {
      failure = new ModelFailure("transient", describeNetworkError(error));
      throw failure;
    });
    if (response.ok) return response;
    const { status, headers } = response;
    failure = classify(endpoint.name, { status, headers, body: await response.text() });
    throw failure;
  };
  try {
    return await send({
      apiKey: endpoint.key,
      defaultHeaders: endpoint.headers,
      maxRetries: 0,
      timeout: LONGER_THAN_ANY_LIMIT_MS,
      fetch: watchful,
    });
  } catch (error) {
    signal.throwIfAborted();
    if (failure || error instanceof ModelFailure) throw failure ?? error;
    // Both SDKs keep the payload of an error event here, and Anthropic's wraps it once more.
    const payload = (error as { error?: { error?: unknown } }).error;
    throw payload
      ? errorInside(endpoint, payload.error ?? payload)
      : new ModelFailure("transient", describeNetworkError(error));
  }
}

/** An error that came in a 200 response, or in the middle of a stream. */
export function errorInside(endpoint: Endpoint, error: unknown): ModelFailure {
  const status = Number((error as { code?: unknown } | null)?.code) || 200;
  return classify(endpoint.name, { status, body: JSON.stringify({ error }) });
}

/** Half a reply must not pass for a whole one. */
export function endedEarly(): ModelFailure {
  return new ModelFailure("transient", "The reply's stream ended early.");
}
