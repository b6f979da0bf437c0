import type { Session, ToolCall } from "../protocol/sessions.ts";

export interface Turn {
  id: string;
  ts: string;
  who: "You" | "Agent";
  /** Empty where the agent began with its tools. */
  content: string;
  /** What the agent did next. */
  calls: ToolCall[];
}

/** Oldest first. Of what has the same time, a prompt comes before a reply, and that before a call. */
export function conversationOf({ prompts = [], replies = [], tool_calls = [] }: Session): Turn[] {
  const said = (who: Turn["who"], messages: typeof prompts): Turn[] =>
    messages.map(({ id, ts, content }) => ({ id: who + id, ts, who, content, calls: [] }));
  const all = [...said("You", prompts), ...said("Agent", replies), ...tool_calls];
  const turns: Turn[] = [];
  for (const item of all.sort((a, b) => Date.parse(a.ts) - Date.parse(b.ts))) {
    const last = turns.at(-1);
    if ("who" in item) turns.push(item);
    else if (last?.who === "Agent") last.calls.push(item);
    else turns.push({ id: item.id, ts: item.ts, who: "Agent", content: "", calls: [item] });
  }
  return turns;
}
