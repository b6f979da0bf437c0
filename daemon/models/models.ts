import type { Role } from "../../shared/protocol/options.ts";
import { type Clock, pause, withTimeLimit } from "../host/clock.ts";
import { Halt, Wait } from "../host/interruption.ts";
import type { WorkLog } from "../host/work-log.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { contextOf, NO_TOKENS } from "../ledger/tokens.ts";
import type { Turn } from "./conversation.ts";
import { estimatePrompt, imagesIn, type Meter, type Prompt, type Protocol, type Reply } from "./conversation.ts";
import type { Endpoint } from "./endpoint.ts";
import { Declined, ModelFailure } from "./failures.ts";
import { RateLimiter, type Ticket } from "./limiter.ts";
import { type Manner, Quirks } from "./quirks.ts";
import { ReplyLog } from "./reply-log.ts";
import type { Consumption } from "./usage.ts";
import type { Request, Response } from "./wire.ts";

export interface ModelCall {
  endpoint: Endpoint;
  role: Role;
  model: string;
  /** The models of all the run's roles. When one runs out of quota, they move on together. */
  roleModels: readonly string[];
  meter: Meter;
  /** Gets each reply's text as it comes. */
  log: WorkLog;
  signal: AbortSignal;
}

/** A reply, and how long the model itself took over it, without any waiting. */
export interface Answer {
  reply: Reply;
  busyMs: number;
}

/** What one call has been through so far. */
interface Tries {
  faults: number;
  limitedMs: number;
  /** The models that would not answer it. */
  declinedBy: string[];
}

/** For a server that keeps a connection alive and never answers. Silence ends a call much sooner. */
const REQUEST_LIMIT_MS = 60 * 60_000;
const FAULT_RETRIES = 3;
/** A longer wait puts the whole run to sleep, which frees its workers. */
const WAIT_IN_PLACE_MS = 5 * 60_000;
const QUOTA_MEMORY_MS = 24 * 3_600_000;

/** Loaded on demand, so that a daemon which calls no API never holds an SDK. */
const PROTOCOLS: Record<Protocol, () => Promise<(request: Request) => Promise<Response>>> = {
  chat: async () => (await import("./chat.ts")).completeChat,
  responses: async () => (await import("./responses.ts")).completeResponse,
  messages: async () => (await import("./messages.ts")).completeMessage,
};

/**
 * Every call to a model API. It waits out what passes, and throws a `Wait` or a `Halt` for the rest. Only a failure
 * that the prompt caused comes out as a `ModelFailure`, for the caller to mend.
 */
export class Models {
  readonly #limiters = new Map<string, RateLimiter>();
  readonly #quirks = new Quirks();

  constructor(
    private readonly ledger: Ledger,
    private readonly clock: Clock,
  ) {}

  async complete(prompt: Prompt, call: ModelCall): Promise<Answer> {
    const tries: Tries = { faults: 0, limitedMs: 0, declinedBy: [] };
    for (;;) {
      await call.meter.allow();
      const model = await this.#choose(call, tries);
      const ticket = await this.#admit(call, model, estimatePrompt(prompt));
      const startedMs = this.clock.awakeMs();
      const manner = this.#quirks.mannerFor(call.endpoint, model, prompt);
      const result = await this.#send(
        manner.hasImages ? prompt : withoutImages(prompt),
        { ...call, model },
        manner,
      ).catch((error: unknown) => {
        if (error instanceof ModelFailure) return error;
        ticket.failed();
        throw error;
      });
      if (!(result instanceof ModelFailure)) {
        const { reply, consumption } = result;
        const tokens = consumption.tokens ?? NO_TOKENS;
        ticket.served(contextOf(tokens) + tokens.output);
        await book(consumption, { ...call, model });
        return { reply, busyMs: this.clock.awakeMs() - startedMs };
      }
      if (result.kind === "rate_limit") {
        const pauseMs = await ticket.refused(result.delayMs && Math.min(result.delayMs, WAIT_IN_PLACE_MS));
        await this.#waitOut(result, pauseMs, { ...call, model }, tries);
      } else {
        ticket.failed();
        if (result instanceof Declined) await book(result.consumption, { ...call, model });
        if (result.kind === "refused" && prompt.areToolsOptional && !manner.hasImages) throw result;
        if (!this.#quirks.learn(call.endpoint, model, manner, result.kind))
          await this.#recover(result, { ...call, model }, tries);
      }
    }
  }

  #admit({ endpoint: { account, limits }, meter, signal }: ModelCall, model: string, tokens: number): Promise<Ticket> {
    if (meter.admit) return meter.admit({ account, limits, model, tokens });
    return this.limiterOf(account).admit(limits, tokens, signal, (waitMs) => meter.waiting(model, waitMs));
  }

  limiterOf(account: string): RateLimiter {
    const limiter = this.#limiters.get(account) ?? new RateLimiter(this.clock);
    this.#limiters.set(account, limiter);
    return limiter;
  }

  /** With no fallback left, the role's own model is tried again: its quota may have been renewed. */
  async #choose({ endpoint, model, roleModels }: ModelCall, { declinedBy }: Tries): Promise<string> {
    if (endpoint.fallbacks.length === 0) return model;
    const spent = await this.ledger.transact((tx) => tx.usage.spentQuotas(endpoint.account));
    if (declinedBy.length === 0 && !roleModels.some((own) => spent.includes(own))) return model;
    return endpoint.fallbacks.find((fallback) => ![...spent, ...declinedBy].includes(fallback)) ?? model;
  }

  #send(prompt: Prompt, { endpoint, model, log, signal: outer }: ModelCall, manner: Manner): Promise<Response> {
    return withTimeLimit(this.clock, REQUEST_LIMIT_MS, outer, async (signal, expired) => {
      const listener = new ReplyLog(log);
      try {
        const maxTokens =
          endpoint.name === "ollama"
            ? await (await import("./ollama.ts")).roomForReply(endpoint, model, prompt, signal)
            : null;
        const send = await PROTOCOLS[manner.protocol]();
        const response = await send({ endpoint, model, prompt, ...manner, maxTokens, listener, signal });
        listener.finish(response.reply.text);
        return response;
      } catch (error) {
        const failure = expired()
          ? new ModelFailure("transient", `The reply did not end in ${REQUEST_LIMIT_MS / 60_000} minutes.`)
          : error;
        listener.finish("");
        if (failure instanceof ModelFailure) log.write(`The call to ${model} failed. ${failure.message}`);
        throw failure;
      }
    });
  }

  /** The limiter does the waiting itself, at the next admission. */
  async #waitOut(failure: ModelFailure, pauseMs: number, call: ModelCall, tries: Tries): Promise<void> {
    const askedMs = Math.max(failure.delayMs ?? 0, pauseMs);
    tries.limitedMs += askedMs;
    if (tries.limitedMs <= WAIT_IN_PLACE_MS) return call.meter.waiting(call.model, pauseMs);
    // A limit that never lifts, and names no time, is a quota.
    if (failure.delayMs === null && (await this.#fallBack(call))) {
      tries.limitedMs = 0;
      return;
    }
    const until = failure.delayMs === null ? null : new Date(this.clock.now().getTime() + askedMs);
    throw new Wait(
      "usage_limit",
      `${call.endpoint.provider.label} is limiting ${call.model}. ${failure.message}`,
      until,
    );
  }

  /** Returns if the call is worth making again. */
  async #recover(failure: ModelFailure, call: ModelCall, tries: Tries): Promise<void> {
    const { endpoint, model } = call;
    const { label, key_variable, url_variable } = endpoint.provider;
    const said = `\n${failure.message}`;
    switch (failure.kind) {
      case "transient":
        if (tries.faults === FAULT_RETRIES) {
          throw new Wait(
            "model_unavailable",
            `${new URL(endpoint.url).origin} does not answer as a model API should.${said}`,
          );
        }
        return pause(this.clock, Math.min(failure.delayMs ?? 500 * 2 ** tries.faults, 60_000), call.signal).then(() => {
          tries.faults += 1;
        });
      case "daily_quota":
      case "quota": {
        if (await this.#fallBack(call)) return;
        const message = `The quota for ${model} at ${label} is used up. FOREMAN_FALLBACK_MODELS names models to go on with.${said}`;
        throw failure.kind === "quota" ? new Halt("usage_limit", message) : new Wait("usage_limit", message);
      }
      case "auth":
        throw new Halt(
          "model_refused",
          `${label} refuses the key. Check ${key_variable}, and ${url_variable} if you set it.${said}`,
        );
      case "unknown_model":
        throw new Halt(
          "model_refused",
          `${label} has no model ${model}; it may be retired. Set ${settingOf(call)}.${said}`,
        );
      case "moderation": {
        // Each model has safeguards of its own. The next call goes to the usual one again.
        tries.declinedBy.push(model);
        const next = await this.#choose(call, tries);
        if (tries.declinedBy.includes(next)) throw failure;
        return call.meter.notice(`${model} would not answer the ${call.role}, so ${next} is asked.`);
      }
      case "overflow":
      case "repetition":
      case "bad_tool_call":
        throw failure;
      default:
        throw new Halt("model_refused", `${label} refuses the request for ${model}.${said}`);
    }
  }

  /** Remembers that a model's quota is gone, and says whether another is left. */
  async #fallBack({ endpoint, model, meter }: ModelCall): Promise<boolean> {
    const spent = await this.ledger.transact(async (tx) => {
      const known = await tx.usage.spentQuotas(endpoint.account);
      await tx.usage.spendQuota(endpoint.account, model, new Date(Date.parse(tx.now) + QUOTA_MEMORY_MS));
      return known;
    });
    const next = endpoint.fallbacks.find((fallback) => fallback !== model && !spent.includes(fallback));
    if (next && !spent.includes(model))
      await meter.notice(`The quota for ${model} is used up. Every role moves to ${next}.`);
    return next !== undefined;
  }
}

/** The model is told that they are missing, or it might speak of them all the same. */
function withoutImages(prompt: Prompt): Prompt {
  const note = "The pictures were left out, as your model takes no images.";
  const turns = prompt.turns.map(
    (turn): Turn => (imagesIn(turn).length > 0 ? { role: "user", text: `${turn.text}\n\n${note}` } : turn),
  );
  return { ...prompt, turns };
}

function book(consumption: Consumption, { endpoint, model, meter }: ModelCall): Promise<void> {
  const { prices, is_free } = endpoint.provider;
  return meter.record({ ...consumption, asked: model, prices, costUsd: is_free ? 0 : consumption.costUsd });
}

function settingOf({ role, model, roleModels }: ModelCall): string {
  if (!roleModels.includes(model)) return "FOREMAN_FALLBACK_MODELS";
  const owner = role === "replanner" ? "planner" : role;
  return `--${owner}-model or FOREMAN_${owner.toUpperCase()}_MODEL`;
}
