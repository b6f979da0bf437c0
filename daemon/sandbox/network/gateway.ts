// The way out of a command's own network. Each name that is looked up there gets an address on its loopback, where the
// daemon listens. So any protocol works, and no tool needs to know of a proxy.
//
// A connection is passed on if its address is granted, or if a package manager made it. Registries are known by who
// asks for them, as private ones and the servers that they redirect to are on no list.

import type { Socket as UdpSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { connect, isIP, type Server, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { isPackageManager } from "../../ecosystems/home.ts";
import { type Address, WEB_PORTS } from "./grants.ts";
import { type Endpoint, NetworkNamespace, type NetworkPrograms, RESOLVER } from "./namespace.ts";
import { isHeldBy } from "./sockets.ts";

export interface Routes {
  /** For any process. */
  granted: readonly Address[];
  /** For package managers, which also reach the web's ports of any name. */
  registries: readonly Address[];
}

const KEPT_IDLE_MS = 60_000;
const NO_SUCH_NAME = 3;

/** Making one takes a tenth of a second, so they are kept. No two commands have the same at once. */
const idle = new Set<{ key: string; gateway: Gateway; timer: NodeJS.Timeout }>();

export async function withGateway<T>(
  programs: NetworkPrograms,
  routes: Routes,
  work: (gateway: Gateway) => Promise<T>,
): Promise<T> {
  // A name's ports are opened when it is looked up, and those of the web are open for every name.
  const registries = routes.registries.filter((one) => isFixed(one) || !WEB_PORTS.includes(one.port));
  const key = JSON.stringify([programs, routes.granted, registries]);
  const kept = [...idle].find((one) => one.key === key);
  if (kept) idle.delete(kept);
  clearTimeout(kept?.timer);
  const gateway = kept?.gateway ?? (await Gateway.open(programs, { granted: routes.granted, registries }));
  try {
    return await work(gateway);
  } finally {
    gateway.reset();
    const timer = setTimeout(() => idle.delete(entry) && gateway.close(), KEPT_IDLE_MS).unref();
    const entry = { key, gateway, timer };
    idle.add(entry);
  }
}

/** Whether a program reaches it without looking a name up. */
function isFixed({ host, isLocal }: Address): boolean {
  return isLocal || isIP(host) !== 0;
}

export class Gateway {
  /** Each `host:port` that this command was kept from. */
  readonly refused = new Set<string>();
  /** The name behind each address that was given out. */
  readonly names = new Map<string, string>();
  readonly #addresses = new Map<string, Promise<string | null>>();
  readonly #connections = new Set<Socket>();

  private constructor(
    private readonly namespace: NetworkNamespace,
    private readonly routes: Routes,
  ) {}

  static async open(programs: NetworkPrograms, routes: Routes): Promise<Gateway> {
    const fixed = [...routes.granted, ...routes.registries].filter(isFixed);
    const foreign = new Set(fixed.flatMap(({ host, isLocal }) => (isLocal ? [] : host)));
    const gateway = new Gateway(await NetworkNamespace.create(programs, [...foreign]), routes);
    const endpoints = fixed.flatMap(({ host, port, isLocal }) => {
      const hosts = isLocal && !/^127\.(?!0\.0\.1$)/.test(host) ? ["127.0.0.1", "::1"] : [host];
      return hosts.map((own) => ({ host: own, port, target: host }));
    });
    await gateway.#listen([{ host: RESOLVER, port: 53, isUdp: true, target: "" }, ...endpoints]).catch((error) => {
      gateway.close();
      throw error;
    });
    return gateway;
  }

  get enter(): string[] {
    return this.namespace.enter;
  }

  /** For the next command. */
  reset(): void {
    this.refused.clear();
    for (const socket of this.#connections) socket.destroy();
  }

  close(): void {
    this.namespace.close();
  }

  #listen(endpoints: (Endpoint & { target: string })[]): Promise<void> {
    return this.namespace.listen(endpoints, (socket, at) => {
      const { target, port } = at as (typeof endpoints)[number];
      socket.on("error", () => {});
      if (at.isUdp) this.#serveNames(socket as UdpSocket);
      else
        Object.assign(socket as Server, { allowHalfOpen: true }).on("connection", (one) =>
          this.#pass(one, target, port),
        );
    });
  }

  #pass(inner: Socket, host: string, port: number): void {
    const isGranted = this.routes.granted.some((one) => one.host === host && one.port === port);
    const ends = { port: inner.remotePort ?? 0, peerPort: port };
    if (!isGranted && !isHeldBy(this.namespace.id, ends, isPackageManager)) {
      this.refused.add(`${host}:${port}`);
      inner.on("error", () => {}).resetAndDestroy();
      return;
    }
    const outer = connect({ host, port, allowHalfOpen: true, noDelay: true });
    this.#connections.add(inner.setNoDelay());
    inner.on("close", () => this.#connections.delete(inner));
    // A failure of either side ends both, which is all that the command can be told.
    pipeline(inner, outer, () => {});
    pipeline(outer, inner, () => {});
  }

  #serveNames(socket: UdpSocket): void {
    socket.on("message", (query, asker) => {
      // A query that cannot be read gets no answer, as from any resolver.
      this.#answer(query)
        .then((answer) => socket.send(answer, asker.port, asker.address))
        .catch(() => {});
    });
  }

  async #answer(query: Buffer): Promise<Buffer> {
    const { default: dns } = await import("dns-packet");
    const { id, questions = [] } = dns.decode(query);
    const { name = "", type } = questions[0] ?? {};
    const address = await this.#addressOf(name.toLowerCase());
    return dns.encode({
      type: "response",
      id,
      flags: dns.RECURSION_DESIRED | dns.RECURSION_AVAILABLE | (address ? 0 : NO_SUCH_NAME),
      questions,
      answers: address && type === "A" ? [{ type, name, ttl: 60, data: address }] : [],
    });
  }

  /** Null for a name that the machine does not know either. It is asked again the next time. */
  #addressOf(name: string): Promise<string | null> {
    const address = this.#addresses.get(name) ?? this.#giveAddress(name).catch(() => null);
    this.#addresses.set(name, address);
    void address.then((found) => found || this.#addresses.delete(name));
    return address;
  }

  async #giveAddress(name: string): Promise<string> {
    await lookup(name);
    const number = this.names.size + 1;
    const address = `127.77.${number >> 8}.${number & 255}`;
    this.names.set(address, name);
    const named = [...this.routes.granted, ...this.routes.registries].filter(({ host }) => host === name);
    const ports = new Set([...WEB_PORTS, ...named.map(({ port }) => port)]);
    await this.#listen([...ports].map((port) => ({ host: address, port, target: name })));
    return address;
  }
}
