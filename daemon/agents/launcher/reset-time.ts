// When a usage limit ends, from the words of an agent's error.

const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
const DAY_MS = 86_400_000;
const HOUR_MS = 3_600_000;
const MINUTE_MS = 60_000;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

const LEAD = "(?:resets?|try again|retry)";
const AMOUNT = String.raw`(\d+(?:\.\d+)?) ?(ms|d|h|m|s)[a-z]*`;
/** "try again in 5 days 22 hours", "reset after 2h3m4s". */
const SPAN = new RegExp(`${LEAD} (?:in|after) ((?:${AMOUNT}[, ]*(?:and )?)+)`, "i");
/** "resets 1:30am (Asia/Dhaka)", "resets Jan 3 at 4pm", "try again at Jan 3rd, 2027 6:13 PM". */
const MOMENT = new RegExp(
  String.raw`${LEAD} (?:at |on )?(?:(?<month>${MONTHS.join("|")})[a-z]* (?<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?<year>\d{4}),? )?(?:at )?)?` +
    String.raw`(?<hour>\d\d?)(?::(?<minute>\d\d))?\s?(?<half>[ap])m(?: \((?<zone>[\w/+-]+)\))?`,
  "i",
);

/** Null where no time is given, or it has passed. A time that names no zone is in `zone`, else in the machine's. */
export function resetTimeIn(message: string, now: Date, zone?: string): Date | null {
  const resetMs = spanIn(message, now.getTime()) ?? momentIn(message, now.getTime(), zone);
  return resetMs !== null && resetMs > now.getTime() ? new Date(resetMs) : null;
}

function spanIn(message: string, nowMs: number): number | null {
  const span = SPAN.exec(message)?.[1]?.toLowerCase();
  if (!span) return null;
  const parts = [...span.matchAll(new RegExp(AMOUNT, "g"))];
  return parts.reduce((ms, [, amount, unit = ""]) => ms + Number(amount) * (UNIT_MS[unit] ?? 1), nowMs);
}

function momentIn(message: string, nowMs: number, ownZone: string | undefined): number | null {
  const { month, day, year, hour, minute = 0, half, zone = ownZone } = MOMENT.exec(message)?.groups ?? {};
  const offsetMs = hour ? offsetIn(zone, nowMs) : null;
  if (offsetMs === null) return null;

  const today = new Date(nowMs + offsetMs);
  const timeMs = ((Number(hour) % 12) + (half?.toLowerCase() === "p" ? 12 : 0)) * HOUR_MS + Number(minute) * MINUTE_MS;
  const instant = (step: number): number => {
    const dateMs = month
      ? Date.UTC(Number(year ?? today.getUTCFullYear() + step), MONTHS.indexOf(month.toLowerCase()), Number(day))
      : Date.UTC(today.getUTCFullYear(), today.getUTCMonth(), today.getUTCDate() + step);
    // The clocks may change before then. The seconds were cut off, so the limit may last to the minute's end.
    return dateMs + timeMs - (offsetIn(zone, dateMs + timeMs - offsetMs) ?? offsetMs) + MINUTE_MS;
  };
  // A time that has only just passed is a late reset, not tomorrow's or next year's.
  const sinceMs = nowMs - (month ? 30 * DAY_MS : HOUR_MS);
  return [-1, 0, 1].map(instant).find((ms) => ms > sinceMs) ?? null;
}

/** How far a zone's clocks are ahead of UTC. Null for an unknown zone. */
function offsetIn(timeZone: string | undefined, atMs: number): number | null {
  try {
    const name = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" }).format(atMs);
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(name) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS);
  } catch {
    return null;
  }
}
