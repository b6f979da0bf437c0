import { type RawBuilder, sql } from "kysely";
import { allOf } from "./matching.ts";

/** Each word starts one of the session's ids, or is in its folder or a model's name. One prompt or reply, or the summary, holds the rest. */
export function matches(text: string): RawBuilder<boolean> {
  const patterns = text.split(/\s+/).map(inAnyCase);
  const holdsRest = (column: string): RawBuilder<boolean> =>
    allOf(patterns.map((word) => sql`(${sql.ref(column)} GLOB ${`*${word}*`} OR session_id IN ${namedBy(word)})`));
  return sql`(${allOf(patterns.map((word) => sql`id IN ${namedBy(word)}`))} OR id IN (
    SELECT session_id FROM prompts WHERE ${holdsRest("content")}
    UNION SELECT session_id FROM replies WHERE ${holdsRest("content")}
    UNION SELECT session_id FROM summaries WHERE ${holdsRest("summary_md")}))`;
}

function namedBy(pattern: string): RawBuilder<unknown> {
  const start = `${pattern}*`;
  const within = `*${pattern}*`;
  return sql`(
    SELECT id FROM sessions
    WHERE id GLOB ${start} OR source_session_id GLOB ${start} OR project_path GLOB ${within} OR model GLOB ${within}
    UNION SELECT session_id FROM session_costs WHERE model GLOB ${within})`;
}

/** LIKE ignores case only in ASCII, so each letter becomes a set of its cases. No other character has a meaning. */
function inAnyCase(word: string): string {
  const anyCase = (letter: string): string => {
    const cases = new Set([letter, letter.toLowerCase(), letter.toUpperCase()].filter((one) => [...one].length === 1));
    return cases.size > 1 || "*?[".includes(letter) ? `[${[...cases].join("")}]` : letter;
  };
  return [...word].map(anyCase).join("");
}
