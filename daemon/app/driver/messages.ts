// What the daemon and the driver say to each other, a line of JSON at a time. The driver runs in the app's sandbox.

/** Its first line. The driver answers with a `Start`. */
export interface DriverSetup {
  /** Starts the app. */
  command: string;
  url: string | null;
  listeners: number;
  /** A browser's program; null if there is none. */
  browser: string | null;
  scratch: string;
  /** How long the app may say nothing while it starts, and how long that may take in all. */
  silenceMs: number;
  limitMs: number;
}

export type Start =
  | { kind: "started"; url: string; listeners: number }
  | { kind: "ended"; how: string }
  | { kind: "silent" }
  /** Another process has its port. */
  | { kind: "taken" };

/** The driver answers with a `PageView`. */
export interface LookOrder {
  kind: "look";
  path: string;
  /** How many of the pages that it links to are outlined as well. */
  links: number;
}

/** The driver answers with a `Walk`. */
export interface WalkOrder {
  kind: "walk";
  content: string;
  /** For each action and assertion. */
  patienceMs: number;
  /** False where only the results count. */
  hasViews: boolean;
  /** By test: the page to view at its end, if it has not got there. */
  endsAt?: Record<string, string>;
}

export interface PageView {
  /** From the app's address on. */
  path: string;
  /** Of the first request; 0 if nothing answered. */
  status: number;
  /** Whether it is HTML. */
  isPage: boolean;
  /** Its accessibility tree, or the start of its text. */
  outline: string;
  /** By the width's name, as `data:` addresses. */
  pictures: Record<string, string>;
  /** What its scripts threw, and those of the app's own that did not load. */
  errors: string[];
  consoleErrors: string[];
  /** The scripts and styles on other machines that did not load, by host and path. */
  unreached: { address: string; isScript: boolean }[];
  unreadable: { text: string; colours: string }[];
  accessibility: { rule: string; help: string; places: number }[];
  /** Why no browser saw it. */
  unseen?: string;
}

export interface WalkedTest {
  name: string;
  /** `unseen` is for one that needs a browser, where there is none. */
  status: "passed" | "failed" | "unseen";
  message: string;
  durationMs: number;
  /** The page on which it ended. */
  view: PageView | null;
  /** It sent the app something that may have changed its data. */
  hasWritten: boolean;
}

export interface Walk {
  tests: WalkedTest[];
  /** Why the file did not load. */
  fault: string | null;
}

/** The driver hands its `WalkOrder` to the fixtures in this variable. */
export const WALK_VARIABLE = "FOREMAN_WALK";
export const NO_BROWSER = "There is no browser.";
