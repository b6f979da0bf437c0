// The sandbox on macOS. It can refuse, but not replace: commands share the machine's loopback and temporary folders.

import { realpathSync } from "node:fs";
import { execa } from "execa";
import type { FileRules } from "./file-rules.ts";
import type { Address } from "./network/grants.ts";
import { statIfReadable } from "./tool-settings.ts";

export const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

const SHARED = ["/dev", "/private/tmp", "/private/var/tmp", "/private/var/folders"];

/** What a command with no network of the machine's may reach. */
export interface SeatbeltNetwork {
  open: readonly Address[];
  /** The ports on which the user's own servers listen. */
  taken: readonly number[];
}

/** Of two rules that match, the later one counts. */
export function profileOf(rules: FileRules, network: SeatbeltNetwork | null): string {
  const own = rules.replaced.filter((place) => !/^\/(var\/)?tmp$/.test(place));
  const sockets = rules.hidden.filter((place) => statIfReadable(place)?.isSocket());
  return [
    "(version 1)",
    "(allow default)",
    "(deny signal)",
    "(allow signal (target same-sandbox))",
    "(deny file-write*)",
    ...rule("allow file-write*", SHARED),
    // A checkout may lie in a temporary folder.
    ...rule("deny file-write*", own),
    ...rule("deny file-read-data", rules.hidden),
    ...rule("allow file-read-data file-write*", rules.writable),
    ...(network ? networkRules(network) : []),
    ...sockets.map((socket) => `(deny network-outbound (remote unix-socket (path-literal ${quoted(socket)})))`),
  ].join("\n");
}

/** Seatbelt knows no host but localhost, so a registry can be told from a service only by its port. */
function networkRules({ open, taken }: SeatbeltNetwork): string[] {
  const remotePorts = new Set([53, 80, 443, ...open.flatMap(({ port, isLocal }) => (isLocal ? [] : port))]);
  const closed = taken.filter((port) => !open.some((one) => one.isLocal && one.port === port));
  return [
    '(deny network-outbound (remote ip "*:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
    ...[...remotePorts].map((port) => `(allow network-outbound (remote ip "*:${port}"))`),
    ...closed.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
  ];
}

function rule(verdict: string, places: readonly string[]): string[] {
  return places.map((place) => `(${verdict} (subpath ${quoted(place)}))`);
}

function quoted(place: string): string {
  return JSON.stringify(statIfReadable(place) ? realpathSync(place) : place);
}

export async function listeningPortsOnMac(): Promise<number[]> {
  const { stdout = "" } = await execa("/usr/sbin/netstat", ["-an", "-p", "tcp"], { reject: false });
  return [...stdout.matchAll(/\.(\d+)\s+\*\.\*\s+LISTEN/g)].map(([, port]) => Number(port));
}
