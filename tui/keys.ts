// The one table of keys. It binds them, and gives the footer and the help page their text.

export interface Binding {
  /** As `nameOf` spells them. The first is shown in the footer. */
  keys: string[];
  help: string;
  /** Its word in the footer, where it has one. */
  hint?: string;
}

const KEYS = {
  runs: { keys: ["1"], help: "Runs" },
  backlog: { keys: ["2"], help: "Backlog" },
  dispatches: { keys: ["3"], help: "Dispatches" },
  sessions: { keys: ["4"], help: "Sessions and cost" },
  down: { keys: ["j", "down"], help: "Down" },
  up: { keys: ["k", "up"], help: "Up" },
  left: { keys: ["h", "left"], help: "The card before" },
  right: { keys: ["l", "right"], help: "The card after" },
  pageDown: { keys: ["space", "pagedown"], help: "A page down" },
  pageUp: { keys: ["b", "pageup"], help: "A page up" },
  top: { keys: ["g", "home"], help: "To the start" },
  bottom: { keys: ["G", "end"], help: "To the end" },
  open: { keys: ["enter"], help: "Open", hint: "open" },
  pane: { keys: ["tab"], help: "The next pane", hint: "pane" },
  back: { keys: ["esc"], help: "Back, or clear the search", hint: "back" },
  search: { keys: ["/"], help: "Search" },
  stuck: { keys: ["n"], help: "The next blocked card", hint: "blocked" },
  stop: { keys: ["s"], help: "Stop the run or the dispatch", hint: "stop" },
  cancel: { keys: ["X"], help: "Cancel the run now" },
  resume: { keys: ["r"], help: "Resume the run", hint: "resume" },
  approve: { keys: ["p"], help: "Approve the plan", hint: "approve" },
  answer: { keys: ["a"], help: "Answer the question", hint: "answer" },
  retry: { keys: ["t"], help: "Try the card again", hint: "retry" },
  accept: { keys: ["A"], help: "Accept the card unproven", hint: "accept" },
  add: { keys: ["+"], help: "Add a requirement" },
  edit: { keys: ["e"], help: "Reword the requirement" },
  drop: { keys: ["x"], help: "Drop the requirement" },
  sync: { keys: ["S"], help: "Sync with the checklist" },
  note: { keys: ["m"], help: "A note to every card" },
  noteCard: { keys: ["N"], help: "A note to the card" },
  redo: { keys: ["R"], help: "Redo the card", hint: "redo" },
  diff: { keys: ["d"], help: "Diff of run or requirement", hint: "diff" },
  rebase: { keys: ["B"], help: "Rebase the run" },
  merge: { keys: ["M"], help: "Merge the run", hint: "merge" },
  group: { keys: ["c"], help: "Group cost another way", hint: "cost by" },
  help: { keys: ["?"], help: "These keys", hint: "all keys" },
  quit: { keys: ["q"], help: "Quit; runs go on", hint: "quit" },
} satisfies Record<string, Binding>;

export type Action = keyof typeof KEYS;

/** What each key does on a screen. One that does nothing just now is left out, or false. */
export type Actions = Partial<Record<Action, (() => void) | false | null>>;

export const BINDINGS = Object.entries(KEYS) as [Action, Binding][];

const NAMES = {
  upArrow: "up",
  downArrow: "down",
  leftArrow: "left",
  rightArrow: "right",
  pageUp: "pageup",
  pageDown: "pagedown",
  home: "home",
  end: "end",
  return: "enter",
  tab: "tab",
  escape: "esc",
};

export function actionFor(
  input: string,
  key: Partial<Record<keyof typeof NAMES | "ctrl", boolean>>,
): Action | undefined {
  const special = Object.entries(NAMES).find(([flag]) => key[flag as keyof typeof NAMES])?.[1];
  const name = special ?? (key.ctrl ? "" : input === " " ? "space" : input);
  return BINDINGS.find(([, { keys }]) => keys.includes(name))?.[0];
}
