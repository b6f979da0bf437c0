// What a person is told about each event, in any view.

import type { RunEvent } from "../protocol/events.ts";
import type { Reason, Run } from "../protocol/run.ts";
import { fromFirstFailure } from "../util/output.ts";
import { count, some } from "../util/text.ts";
import { describeDuration, describeTime } from "./describe.ts";
import { describeOrder, labelOfOrder } from "./orders.ts";
import { liveCards, wantedRequirements } from "./run-view.ts";
import { isWaitingForAPlan } from "./standing.ts";
import type { Tone } from "./tone.ts";

export interface News {
  tone: Tone;
  label: string;
  text: string;
  detail?: string;
}

type Of<Type extends RunEvent["type"]> = RunEvent & { type: Type };

/** `run` has the event applied. Null for the many events that only move a display. */
export function newsOf(run: Run, event: RunEvent): News | null {
  const card = "card_id" in event ? run.cards.find(({ id }) => id === event.card_id) : undefined;
  const title = card?.title ?? "";
  switch (event.type) {
    case "planned": {
      const cards = liveCards(event.cards);
      const [all, planned] = [wantedRequirements(run).length, new Set(cards.flatMap(({ covers }) => covers)).size];
      const covered = planned < all ? `${planned} of ${count(all, "requirement")}` : count(planned, "requirement");
      return { tone: "strong", label: "planned", text: `${count(cards.length, "card")} for ${covered}` };
    }
    case "attempt_started":
      return {
        tone: "quiet",
        label: "started",
        text: event.attempt.number > 1 ? `${title} (attempt ${event.attempt.number})` : title,
      };
    case "attempt_ended":
      return attemptNews(event);
    case "verdict": {
      const unmet = event.verdict.find(({ score }) => score !== "satisfied");
      return unmet
        ? { tone: "bad", label: "objection", text: `The verifier on ${unmet.id}: ${unmet.note || unmet.score}` }
        : null;
    }
    case "dispute":
      return { tone: "notable", label: "DISPUTE", text: `The executor appeals: ${event.dispute.argument}` };
    case "ruling":
      return {
        tone: "notable",
        label: "RULING",
        text: `${event.ruling.decision === "overturn" ? "Overturned" : "Upheld"}: ${event.ruling.reasoning}`,
      };
    case "replanned":
      return { tone: "notable", label: "replanned", text: event.summary };
    case "ordered":
      return orderNews(event);
    case "card_changed":
      return cardNews(event, title);
    case "run_changed":
      return runNews(event);
    case "rate_limit_wait":
      return {
        tone: "quiet",
        label: "rate limit",
        text: `Waiting ${describeDuration(event.wait_ms)} for ${event.model}.`,
      };
    case "notice":
      return { tone: "notable", label: "note", ...headline(event.message) };
    default:
      return null;
  }
}

function headline(message: string): Pick<News, "text" | "detail"> {
  const [text = "", ...rest] = message.split("\n");
  return { text, detail: rest.slice(0, 6).join(" ").replace(/^- /, "") };
}

function because({ code, message }: Reason): Pick<News, "text" | "detail"> {
  const [first, ...rest] = message.split("\n");
  return headline([`${code}: ${first}`, ...(rest[0]?.startsWith(" ") ? fromFirstFailure(rest) : rest)].join("\n"));
}

function orderNews({ orders }: Of<"ordered">): News | null {
  const [first] = orders;
  if (!first) return null;
  const tone = first.kind === "rebase_failed" ? "bad" : "notable";
  if (orders.length === 1) return { tone, label: labelOfOrder(first), ...headline(describeOrder(first)) };
  const brief = orders.map((order) => [labelOfOrder(order), order.about].filter(Boolean).join(" "));
  return { tone, label: "changed", text: some(brief, 12) };
}

function attemptNews({ outcome, reasons }: Of<"attempt_ended">): News | null {
  if (outcome === "passed" || outcome === "needs_input") return null;
  const [reason] = reasons;
  if (!reason)
    return {
      tone: "quiet",
      label: "paused",
      text: "The attempt was interrupted, which costs nothing. Its work is kept.",
    };
  if (outcome === "conflict") return { tone: "quiet", label: "conflict", text: reason.message };
  // What an executor left unfinished fails too, but its crash or time-out is the news.
  const ending = reasons.find(({ code }) => code === outcome);
  return { tone: "bad", label: outcome.replace("_", " "), ...(ending ? headline(ending.message) : because(reason)) };
}

function cardNews({ from, state }: Of<"card_changed">, title: string): News | null {
  const { status, proof, placeholder, blocked_reason } = state;
  const label = placeholder ? "not built" : proof;
  if (status === "done" && !blocked_reason)
    return label && { tone: label === "proven" ? "good" : "notable", label, text: title };
  if (blocked_reason?.code === "needs_input" && status === "blocked")
    return { tone: "notable", label: "question", ...headline(blocked_reason.message) };
  if (isWaitingForAPlan({ blocked_reason })) return null;
  const isNews = status === "done" || (status === "blocked" && from !== "blocked");
  return isNews && blocked_reason ? { tone: "bad", label: "blocked", text: because(blocked_reason).text } : null;
}

function runNews({ from, state: { status, reason, wake_at } }: Of<"run_changed">): News | null {
  if (status === from || (status === "running" && from === "planning")) return null;
  const until = wake_at ? `Until ${describeTime(wake_at)}. ` : "";
  const label = status === "awaiting_approval" ? "review" : status;
  return { tone: status === "waiting" ? "notable" : "strong", label, ...headline(until + (reason?.message ?? "")) };
}
