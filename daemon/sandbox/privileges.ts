// Which rights a process keeps in a sandbox on Linux.

import { textOf } from "./tool-settings.ts";

const CAP_SYS_ADMIN = 1n << 21n;
const held = BigInt(`0x${/^CapEff:\s*(\w+)/m.exec(textOf("/proc/self/status"))?.[1] ?? "0"}`);

/** Everyone needs one to make a sandbox, but for root on a machine of its own. */
export const NEEDS_USER_NAMESPACE = process.getuid?.() !== 0 || (held & CAP_SYS_ADMIN) === 0n;

/** Root's programs count on these: `tar` gives files their owners, and a test starts a server as another user. */
const KEPT_BY_ROOT = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETFCAP", "SETGID", "SETUID"];

export const USER_ARGS = NEEDS_USER_NAMESPACE ? ["--unshare-user"] : [];

export const PRIVILEGE_ARGS = [
  ...USER_ARGS,
  "--cap-drop",
  "ALL",
  ...(NEEDS_USER_NAMESPACE ? [] : KEPT_BY_ROOT.flatMap((name) => ["--cap-add", `CAP_${name}`])),
];
