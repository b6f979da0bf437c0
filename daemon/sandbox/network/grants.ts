// The entries of the `network` grant: an address, a socket, `docker` or `all`.

import { isIP } from "node:net";
import path from "node:path";
import type { Env } from "../../../shared/util/env.ts";
import { type Grants, userHomeOf } from "../site.ts";

export interface Address {
  host: string;
  port: number;
  /** Whether it is on this machine's loopback. */
  isLocal: boolean;
}

export const WEB_PORTS = [80, 443];

export function hasDocker({ network }: Grants): boolean {
  return network.includes("docker");
}

/** Containers publish ports that nobody can name beforehand, so Docker comes with the machine's network. */
export function hasWholeNetwork(grants: Grants): boolean {
  return hasDocker(grants) || grants.network.includes("all");
}

export function socketGrants({ network }: Grants): string[] {
  return network.filter((entry) => path.isAbsolute(entry));
}

/** A host without a port stands for its web ports. */
export function addressesIn(entries: readonly string[]): Address[] {
  return entries.flatMap((entry) => {
    const [, name, port] = /^\[?([^/]+?)\]?(?::(\d+))?$/.exec(entry) ?? [];
    if (!name) return [];
    const host = name.toLowerCase();
    return (port ? [Number(port)] : WEB_PORTS).map((one) => ({ host, port: one, isLocal: isLoopback(host) }));
  });
}

export function isLoopback(host: string): boolean {
  return /^(localhost|.+\.localhost|0\.0\.0\.0|::1?)$/.test(host) || (isIP(host) === 4 && host.startsWith("127."));
}

/** Where Docker, Podman and the desktop programs around them listen. */
export function dockerSocketsOf(env: Env): string[] {
  const inHome = [".docker/run", ".docker/desktop", ".colima/default", ".orbstack/run", ".rd"];
  const runtime = env.XDG_RUNTIME_DIR ?? `/run/user/${process.getuid?.()}`;
  return [
    ...["/run", "/var/run", runtime, ...inHome.map((name) => path.join(userHomeOf(env), name))].map((folder) =>
      path.join(folder, "docker.sock"),
    ),
    ...["/run", runtime].map((folder) => path.join(folder, "podman/podman.sock")),
    ...(env.DOCKER_HOST?.match(/(?<=^unix:\/\/)\/.*/) ?? []),
  ];
}
