// A network of its own, on Linux: a loopback and nothing else. No process stays in it. The daemon holds it open, and
// owns sockets inside it, through which it passes on what is allowed.

import { type ChildProcess, spawn } from "node:child_process";
import type { Socket as UdpSocket } from "node:dgram";
import { once } from "node:events";
import { closeSync, openSync, readlinkSync } from "node:fs";
import type { Server } from "node:net";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { shellWord } from "../../../shared/util/text.ts";
import { NEEDS_USER_NAMESPACE, USER_ARGS } from "../privileges.ts";

export interface NetworkPrograms {
  bwrap: string;
  nsenter: string;
  /** Needed only to reach another machine by its IP address. */
  ip: string | null;
}

/** The address of the resolver inside. */
export const RESOLVER = "127.0.0.53";

export interface Endpoint {
  host: string;
  port: number;
  isUdp?: boolean;
}

/** Runs inside, opens each socket, and hands it to the daemon. An address that the system lacks, as IPv6 may be, is left out. */
const LISTENER = `(async () => {
  for (const [index, { host, port, isUdp }] of JSON.parse(process.argv[1]).entries()) {
    const socket = isUdp ? require("dgram").createSocket("udp4").bind(port, host) : require("net").createServer().listen(port, host);
    const isOpen = await require("events").once(socket, "listening").then(() => true, () => false);
    if (isOpen) await new Promise((sent) => process.send(index, socket, sent));
  }
  process.send("done");
  process.on("disconnect", () => process.exit());
})();`;

const NEW_NETWORK = ["--unshare-net", "--ro-bind", "/", "/", "--bind", "/proc", "/proc"];
/** So that the resolver and the web's ports need no privilege, which AppArmor may not give. */
const LOW_PORTS = ["--file", "3", "/proc/sys/net/ipv4/ip_unprivileged_port_start"];

const Info = z.object({ "child-pid": z.number() });

export class NetworkNamespace {
  readonly #sockets: (Server | UdpSocket)[] = [];

  private constructor(
    private readonly programs: NetworkPrograms,
    private readonly files: { user: number; net: number },
    /** As `/proc/<pid>/ns/net` names it. */
    readonly id: string,
  ) {}

  /** `foreign` are other machines' IP addresses, which its loopback then answers to. */
  static async create(programs: NetworkPrograms, foreign: readonly string[]): Promise<NetworkNamespace> {
    if (foreign.length > 0 && !programs.ip)
      throw new Error(`To reach ${foreign[0]}, install iproute2, or grant that machine by its name.`);
    const adding = foreign.map((address) => `${shellWord(programs.ip ?? "")} address add ${address} dev lo`);
    const rights = foreign.length > 0 ? [...USER_ARGS, "--cap-add", "CAP_NET_ADMIN"] : USER_ARGS;
    const script = [...adding, "echo", "read _"].join("\n");
    const child = spawn(
      programs.bwrap,
      [...rights, ...NEW_NETWORK, ...LOW_PORTS, "--info-fd", "4", "/bin/sh", "-ec", script],
      {
        cwd: "/",
        env: {},
        stdio: ["pipe", "pipe", "pipe", "pipe", "pipe"],
      },
    );
    const [input, output, , lowestPort, info] = child.stdio as unknown as [
      Writable,
      Readable,
      null,
      Writable,
      Readable,
    ];
    input.on("error", () => {});
    lowestPort.on("error", () => {}).end("53");
    try {
      const [told] = await Promise.race([Promise.all([text(info), once(output, "data")]), failureOf(child)]);
      const pid = Info.parse(JSON.parse(told))["child-pid"];
      const [user, net] = [`/proc/${pid}/ns/user`, `/proc/${pid}/ns/net`];
      return new NetworkNamespace(programs, { user: openSync(user, "r"), net: openSync(net, "r") }, readlinkSync(net));
    } finally {
      input.end();
    }
  }

  /** The words that run a program inside. */
  get enter(): string[] {
    const held = `/proc/${process.pid}/fd`;
    const { user, net } = this.files;
    const asUser = NEEDS_USER_NAMESPACE ? ["--preserve-credentials", `--user=${held}/${user}`] : [];
    return [this.programs.nsenter, ...asUser, `--net=${held}/${net}`];
  }

  /** Calls back with each socket as it arrives, before anything is read from it. */
  async listen(
    endpoints: readonly Endpoint[],
    take: (socket: Server | UdpSocket, at: Endpoint) => void,
  ): Promise<void> {
    const [program = "", ...args] = this.enter;
    const child = spawn(program, [...args, process.execPath, "-e", LISTENER, JSON.stringify(endpoints)], {
      cwd: "/",
      env: {},
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    const done = new Promise<void>((resolve) => {
      child.on("message", (message, handle) => {
        if (typeof message !== "number") return resolve();
        const socket = handle as Server | UdpSocket;
        this.#sockets.push(socket);
        // A quiet network must not keep the daemon alive.
        socket.unref();
        take(socket, endpoints[message] as Endpoint);
      });
    });
    await Promise.race([done, failureOf(child)]);
    // Until it is gone, it could take a connection itself.
    child.disconnect();
    await once(child, "exit");
  }

  close(): void {
    for (const socket of this.#sockets) socket.close();
    closeSync(this.files.user);
    closeSync(this.files.net);
  }
}

/** Rejects once the process has ended, with what it said. */
async function failureOf(child: ChildProcess): Promise<never> {
  const [said] = await Promise.all([child.stderr ? text(child.stderr) : "", once(child, "exit")]);
  throw new Error(said.trim() || `${child.spawnfile} ended at once.`);
}
