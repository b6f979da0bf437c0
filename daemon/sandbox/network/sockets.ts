// What Linux says about TCP sockets, and who holds them.

import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { orEmpty } from "../../host/process-table.ts";

const LISTENING = "0A";

interface TcpSocket {
  port: number;
  peerPort: number;
  state: string;
  inode: string;
}

/** Those in the network of a process. */
function socketsOf(pid: string): TcpSocket[] {
  const tables = ["tcp", "tcp6"].map((name) => orEmpty(() => readFileSync(`/proc/${pid}/net/${name}`, "latin1")));
  const portOf = (address: string): number => Number.parseInt(address.split(":")[1] ?? "", 16);
  return tables.flatMap((table) =>
    table.split("\n").map((line) => {
      const [, own = "", peer = "", state = "", , , , , , inode = ""] = line.trim().split(/\s+/);
      return { port: portOf(own), peerPort: portOf(peer), state, inode };
    }),
  );
}

export function listeningPortsOnLinux(): number[] {
  return socketsOf("self").flatMap(({ port, state }) => (state === LISTENING ? port : []));
}

/** The ports on which these processes listen. They share this process's network. */
export function portsHeldBy(pids: readonly number[]): number[] {
  const held = new Set(pids.flatMap((pid) => filesOf(String(pid))));
  const isTheirs = ({ state, inode }: TcpSocket): boolean => state === LISTENING && held.has(`socket:[${inode}]`);
  return socketsOf("self").flatMap((socket) => (isTheirs(socket) ? socket.port : []));
}

function filesOf(pid: string): string[] {
  const numbers = orEmpty(() => readdirSync(`/proc/${pid}/fd`).join()).split(",");
  return numbers.map((number) => orEmpty(() => readlinkSync(`/proc/${pid}/fd/${number}`)));
}

/** Whether the connection from `port` to `peerPort` is held by a process of this network whose command line fits. */
export function isHeldBy(
  network: string,
  { port, peerPort }: Pick<TcpSocket, "port" | "peerPort">,
  fits: (words: string[]) => boolean,
): boolean {
  const candidates = readdirSync("/proc")
    .filter((pid) => /^\d/.test(pid) && orEmpty(() => readlinkSync(`/proc/${pid}/ns/net`)) === network)
    .filter((pid) => fits(orEmpty(() => readFileSync(`/proc/${pid}/cmdline`, "utf8")).split("\0")));
  return candidates.some((pid) => {
    const inodes = socketsOf(pid).flatMap((one) => (one.port === port && one.peerPort === peerPort ? one.inode : []));
    const held = new Set(filesOf(pid));
    return inodes.some((inode) => held.has(`socket:[${inode}]`));
  });
}
