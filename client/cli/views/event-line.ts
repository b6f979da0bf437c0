import { describeDuration } from "../../../shared/describe.ts";
import type { RunEvent } from "../../../shared/events.ts";
import type { Reason, Run } from "../../../shared/run.ts";
import { count, oneLine } from "../../../shared/text.ts";
import { columns, paint, type Tone } from "../terminal.ts";

const LABEL_WIDTH = 10;

/** What a followed run says about an event. Most say nothing: they only move the live display. */
export function eventLine(run: Run, event: RunEvent, margin = 0): string | null {
  const cardId = "card_id" in event ? (event.card_id ?? "") : "";
  const card = run.cards.find(({ id }) => id === cardId);
  const line = (tone: Tone, label: string, ...texts: string[]): string => {
    const head = `${label.padEnd(LABEL_WIDTH)} ${cardId && `${cardId}  `}`;
    const [first = "", ...more] = texts.map((text) =>
      oneLine(text, Math.min(Math.max(columns() - head.length - margin, 30), 400)),
    );
    const body = [
      first,
      ...more.filter(Boolean).map((text) => " ".repeat(head.length + margin) + paint("quiet", text)),
    ].join("\n");
    return paint(tone, head) + (tone === "notable" ? paint(tone, first) + body.slice(first.length) : body);
  };
  const gist = ({ code, message }: Reason): string[] => {
    const [first, ...rest] = message.split("\n");
    return [`${code}: ${first}`, rest.slice(0, 4).join(" ")];
  };

  switch (event.type) {
    case "planned":
      return line(
        "strong",
        "planned",
        `${count(event.cards.length, "card")} for ${count(run.requirements.length, "requirement")}`,
      );
    case "attempt_started":
      return line(
        "quiet",
        "started",
        `${card?.title}${event.attempt.number > 1 ? ` (attempt ${event.attempt.number})` : ""}`,
      );
    case "attempt_ended": {
      if (event.outcome === "passed" || event.outcome === "needs_input") return null;
      const [reason] = event.reasons;
      if (!reason)
        return line("quiet", "paused", "The attempt was interrupted, which costs nothing. Its work is kept.");
      return event.outcome === "conflict"
        ? line("quiet", "conflict", reason.message)
        : line("bad", event.outcome.replace("_", " "), ...gist(reason));
    }
    case "dispute":
      return line(
        "notable",
        "DISPUTE",
        `The executor appeals ${event.dispute.findings.map(({ code }) => code).join(", ")}.`,
        event.dispute.argument,
      );
    case "ruling":
      return line(
        "notable",
        "RULING",
        event.ruling.decision === "overturn"
          ? "The arbiter overturns the rejection."
          : "The arbiter upholds the rejection.",
        event.ruling.reasoning,
      );
    case "verdict": {
      const unmet = event.verdict.find(({ score }) => score !== "satisfied");
      return unmet
        ? line("bad", "objection", `The verifier finds ${unmet.id} ${unmet.score.replace("_", " ")}.`, unmet.note)
        : null;
    }
    case "replanned":
      return line("notable", "replanned", event.summary);
    case "card_changed": {
      const { status, proof, blocked_reason } = event.state;
      if (status === "done" && event.from !== "done") return line("good", proof ?? "done", card?.title ?? "");
      const isNews = status === "done" || (status === "blocked" && event.from !== "blocked");
      if (!isNews || !blocked_reason) return null;
      return blocked_reason.code === "needs_input"
        ? line("notable", "question", blocked_reason.message)
        : line("bad", "blocked", ...gist(blocked_reason));
    }
    case "run_changed": {
      const { status, reason, wake_at } = event.state;
      if (status === event.from || (status === "running" && event.from === "planning")) return null;
      const until = wake_at ? `Until ${new Date(wake_at).toLocaleString()}. ` : "";
      return line(
        status === "waiting" ? "notable" : "strong",
        status === "awaiting_approval" ? "review" : status,
        ...`${until}${reason?.message ?? ""}`.split("\n", 2),
      );
    }
    case "rate_limit_wait":
      return line("quiet", "rate limit", `Waiting ${describeDuration(event.wait_ms)} for ${event.model}.`);
    case "notice":
      return line("notable", "note", ...event.message.split("\n", 3));
    default:
      return null;
  }
}
