import { oneLine } from "../util/text.ts";

interface Item {
  text: string;
  section?: string | undefined;
  dropped?: { reason: string } | undefined;
}

const SHOWN_SECTION = 30;

/** An item's text for a list of `all`, after its section if others are in another, and after why it was dropped. */
export function withSection({ text, section, dropped }: Item, all: readonly Item[]): string {
  // An item that `run add` put at the end has no section, and is no reason to show the others'.
  const tellsApart = section !== undefined && all.some((other) => (other.section ?? all[0]?.section) !== section);
  const words = tellsApart ? `${oneLine(section, SHOWN_SECTION)} › ${text}` : text;
  return dropped ? `(${dropped.reason}) ${words}` : words;
}

/** All that an item says, as `run/edit` takes it. */
export function wholeText({ text, details }: { text: string; details?: string | undefined }): string {
  return details ? `${text}\n${details}` : text;
}
