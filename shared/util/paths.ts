import { lstatSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

/** Where a daemon keeps its state. */
export interface Home {
  root: string;
  ledger: string;
  lock: string;
  socket: string;
  token: string;
  envFile: string;
  prices: string;
  logs: string;
  log: string;
  runs: string;
  /** New projects that were given no `--out`. */
  projects: string;
  /** Emptied at start-up. */
  scratch: string;
  /** Those that `verify` has taken. */
  pictures: string;
  /** The checkouts in which agents and tests work. */
  workspaces: string;
  activeWork: string;
  /** Stop hooks' payloads that are not captured yet. */
  spool: string;
  hookErrors: string;
  dispatches: string;
  /** Copies of task files from before a removal. */
  removed: string;
  /** A database from before the ledger, which is imported once. */
  oldDatabase: string;
}

/** The longest socket path that both Linux (107 bytes) and macOS (103) accept. */
const SOCKET_PATH_MAX = 103;

export function homeAt(folder: string | undefined, env: NodeJS.ProcessEnv = process.env): Home {
  const root = path.resolve(folder || path.join(homedir(), ".foreman"));
  const at = (...parts: string[]): string => path.join(root, ...parts);
  const socket = at("foremand.sock");
  return {
    root,
    ledger: at("ledger.db"),
    lock: at("foremand.lock"),
    // Not under TMPDIR, which differs between a login service and a shell.
    socket:
      Buffer.byteLength(socket) <= SOCKET_PATH_MAX ? socket : `/tmp/foreman-${process.getuid?.()}/${digest(root)}.sock`,
    token: at("token"),
    envFile: at(".env"),
    prices: at("prices.yaml"),
    logs: at("logs"),
    log: at("logs", "foremand.log"),
    runs: at("runs"),
    projects: at("projects"),
    scratch: at("scratch"),
    pictures: at("pictures"),
    // On demand, as a hook would pay for the digest.
    get workspaces() {
      return workspacesOf(root, env);
    },
    activeWork: at("active.json"),
    spool: at("spool"),
    hookErrors: at("logs", "hook-errors.log"),
    removed: at("removed"),
    dispatches: at("dispatches"),
    oldDatabase: at("foreman.db"),
  };
}

/** File servers, linters and globs pass over a path with a hidden folder in it, as `~/.foreman` is. */
function workspacesOf(root: string, { FOREMAN_WORKSPACES: chosen, HOME = homedir() }: NodeJS.ProcessEnv): string {
  if (!chosen && !root.includes("/.")) return path.join(root, "workspaces");
  const usual = HOME.includes("/.") ? `/var/tmp/foreman-${process.getuid?.()}` : path.join(HOME, "foreman-workspaces");
  return path.resolve(chosen || usual, digest(root).slice(0, 8));
}

/** Crypto is loaded on demand, as the CLI rarely needs it. */
export function sha256(content: string | Uint8Array): string {
  return process.getBuiltinModule("node:crypto").hash("sha256", content);
}

/** A short, stable name for a text. */
export function digest(content: string | Uint8Array): string {
  return sha256(content).slice(0, 20);
}

/** A socket outside the home lies where other users can write, so neither side trusts its folder unseen. */
export function isSocketFolderSafe(home: Home): boolean {
  const folder = path.dirname(home.socket);
  const info = folder === home.root ? undefined : lstatSync(folder, { throwIfNoEntry: false });
  return !info || (info.isDirectory() && info.uid === process.getuid?.() && (info.mode & 0o077) === 0);
}
