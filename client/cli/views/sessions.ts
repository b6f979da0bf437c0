import path from "node:path";
import type { Cost, Session } from "../../../shared/protocol/sessions.ts";
import { localTimeZone } from "../../../shared/util/days.ts";
import { count, indent, plain } from "../../../shared/util/text.ts";
import { conversationOf } from "../../../shared/view/conversation.ts";
import {
  costBar,
  describeGroup,
  describeSessionCost,
  describeSpend,
  describeTime,
  sessionFacts,
} from "../../../shared/view/describe.ts";
import { gistOfCall } from "../../../shared/view/tool-call.ts";
import { type Cell, facts, headed, paint, paragraphs, section, table } from "../terminal.ts";

export function costOf({ usage }: Session): string {
  return describeSessionCost(usage);
}

function linksOf({ linked_chunks }: Session): string[] {
  return linked_chunks.map(({ task_id, chunk_id }) => `${task_id}/${chunk_id}`);
}

export function sessionTable(sessions: readonly Session[]): string {
  const workOf = (session: Session): Cell => {
    const [first, ...more] = linksOf(session);
    return first ? first + (more.length > 0 ? ` +${more.length}` : "") : ["quiet", path.basename(session.project_path)];
  };
  const rows = sessions.map((session) => [
    session.short_id,
    describeTime(session.started_at),
    session.source,
    costOf(session),
    workOf(session),
    session.title,
  ]);
  return headed(["SESSION", "STARTED", "TOOL", "COST", "CHUNK OR FOLDER", "FIRST PROMPT"], rows, [3]);
}

/** Enough to recognise a session by. */
export function sessionCard(session: Session): string {
  const { short_id, source, started_at, project_path, title, summary } = session;
  const head = `${paint("strong", short_id)}  ${source}, ${describeTime(started_at)}, ${costOf(session)}`;
  return `${head}\n${facts({ Project: project_path, Prompt: title, Summary: summary?.summary_md.replace(/^#.*$/gm, "").slice(0, 300) })}`;
}

export function sessionPage(session: Session): string {
  const about = facts({
    Tool: [session.source, session.model].filter(Boolean).join(", "),
    ...sessionFacts(session),
    Chunks: session.linked_chunks.map(({ task_id, chunk_id, stage }) => `${task_id}/${chunk_id} (${stage})`).join(", "),
    Prompt: !session.prompts && session.title,
    Resume: `${session.source === "codex" ? "codex resume" : "claude --resume"} ${session.source_session_id}`,
  });
  return paragraphs(
    `${paint("strong", session.id)}\n${about}`,
    section("Summary", plain(session.summary?.summary_md ?? "")),
    contentsOf(session),
  );
}

export function contentsOf(session: Session): string {
  const turns = conversationOf(session).map(({ ts, who, content, calls }) => {
    const rows = calls.map((call): Cell[] => [
      call.is_error ? ["bad", `${call.tool_name} ✗`] : ["quiet", call.tool_name],
      ["quiet", gistOfCall(call)],
    ]);
    const body = [plain(content).trim(), table(rows, "", { reserved: 4 })].filter(Boolean).join("\n");
    return `${paint("strong", who)} ${paint("quiet", describeTime(ts))}\n${indent(body)}`;
  });
  return section("Conversation", turns.join("\n"));
}

export function costTable({ by, since, first_day, timezone, overall, groups }: Cost): string {
  const most = groups.reduce((top, group) => Math.max(top, group.total_cost_usd), 0);
  const figures = (spend: Cost["overall"]): string[] => [
    String(spend.session_count),
    describeSpend(spend.total_cost_usd, spend.unpriced_count === 0),
  ];
  const rows: Cell[][] = groups.map((group) => [
    describeGroup(group, groups),
    ...figures(group),
    ["command", costBar(group.total_cost_usd, most)],
  ]);
  const total = ["Total", ...figures(overall), ""].map((text): Cell => ["strong", text]);
  const notes = [
    `Estimates at list prices${since ? `, since ${describeTime(since)}` : ""}${first_day ? `, from ${first_day}` : ""}.`,
    (by === "day" || first_day) &&
      `Days are those of ${timezone}${timezone === localTimeZone() ? "" : ". For your own, give --timezone local"}.`,
    groups.reduce((sum, group) => sum + group.session_count, 0) > overall.session_count &&
      `A session counts in each ${by} that it ${by === "model" || by === "day" ? "has a request in" : "is linked to"}, and once in the total.`,
    overall.unpriced_count > 0 &&
      `The cost of ${count(overall.unpriced_count, "session")} is unknown. A model's price can be given in FOREMAN_HOME/prices.yaml.`,
  ];
  return paragraphs(
    headed([by.toUpperCase(), "SESSIONS", "COST", ""], [...rows, total], [1, 2]),
    paint("quiet", notes.filter(Boolean).join("\n")),
  );
}
