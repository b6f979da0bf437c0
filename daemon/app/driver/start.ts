// Starts the app, and waits until it answers. Only a port that the app itself has opened is taken for it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { descendantsOf, orEmpty, pidsWithEnv } from "../../host/process-table.ts";
import { portsHeldBy } from "../../sandbox/network/sockets.ts";
import type { DriverSetup, Start } from "./messages.ts";

const POLL_MS = 40;
/** Once one of its programs answers, how long the others may stay silent. One of them may never listen. */
const STRAGGLER_MS = 15_000;
/** A development server builds a page when it is first asked for. */
const ANSWER_MS = 120_000;
/** Databases and debuggers. */
const NOT_HTTP = [3306, 5432, 6379, 9229, 27017];
/** A watcher outlives the program that it runs, and says only this. */
const CRASHED = /app crashed - waiting|Failed running '/;
const PORT_IN_USE = /EADDRINUSE|address already in use|port (\d+ )?is (already )?in use by|port is already in use/i;

interface Answer {
  url: string;
  status: number;
  isPage: boolean;
}

export async function startApp({ command, url, listeners, silenceMs, limitMs }: DriverSetup): Promise<Start> {
  if (url && (await isOpen(new URL(url)))) return { kind: "taken" };
  const mark = crypto.randomUUID();
  // Its input stays open, as some servers end with it.
  const child = spawn("/bin/sh", ["-c", command], { env: { ...process.env, FOREMAN_APP: mark } });
  const exit = once(child, "exit");
  // The app gets the signal too, and may have containers to stop.
  process.on("SIGTERM", () => void exit.then(() => process.exit()));
  let said = "";
  let heardMs = performance.now();
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      process.stderr.write(text);
      said = (said + text).slice(-20_000);
      heardMs = performance.now();
    });
  }

  const answers = new Map<string, Answer>();
  for (const endMs = performance.now() + limitMs; ; await sleep(POLL_MS)) {
    const family = [...descendantsOf(process.pid).map(({ pid }) => pid), ...pidsWithEnv(mark)];
    const addresses = url ? [url] : portsOf(family).map((port) => `http://localhost:${port}/`);
    for (const address of addresses.filter((one) => !answers.has(one))) {
      const answer = await answerAt(address);
      if (answer) answers.set(address, answer);
    }
    const [best] = [...answers.values()].sort((a, b) => rankOf(b) - rankOf(a));
    const started = best && ({ kind: "started", url: best.url, listeners: answers.size } as const);
    if (started && answers.size >= listeners) return started;
    // A front end that is left alone would send its requests to whoever has the API's port.
    if (PORT_IN_USE.test(said)) return { kind: "taken" };
    // A command that puts its server in the background exits with 0.
    const hasEnded =
      child.signalCode !== null || (child.exitCode !== null && (child.exitCode !== 0 || family.length === 0));
    if (hasEnded) return { kind: "ended", how: `It exits with ${child.exitCode ?? child.signalCode}.` };
    if (CRASHED.test(said)) return { kind: "ended", how: "It crashes." };
    const nowMs = performance.now();
    if (nowMs > endMs || nowMs - heardMs > (started ? STRAGGLER_MS : silenceMs)) return started ?? { kind: "silent" };
  }
}

function portsOf(pids: readonly number[]): number[] {
  const ports = process.platform === "linux" ? portsHeldBy(pids) : portsOnMac(pids);
  return [...new Set(ports)].filter((port) => !NOT_HTTP.includes(port));
}

function portsOnMac(pids: readonly number[]): number[] {
  const args = ["-a", "-nP", "-iTCP", "-sTCP:LISTEN", "-Fn", "-p", pids.join()];
  // It exits with 1 if one of the processes has no such socket.
  const listing = orEmpty(() => execFileSync("/bin/sh", ["-c", '/usr/sbin/lsof "$@"; :', "sh", ...args]).toString());
  return (listing.match(/(?<=^n.*:)\d+$/gm) ?? []).map(Number);
}

/** A person would open the one that gives a page. An API may have a page of its own, but seldom at its root. */
function rankOf({ status, isPage }: Answer): number {
  return 2 * Number(status < 400) + Number(isPage);
}

async function answerAt(url: string): Promise<Answer | null> {
  const response = await fetch(url, {
    redirect: "manual",
    headers: { accept: "text/html,*/*" },
    signal: AbortSignal.timeout(ANSWER_MS),
  }).catch(() => null);
  await response?.body?.cancel();
  // Some take only the names that their settings list.
  const byNumber = url.replace("//localhost:", "//127.0.0.1:");
  if (response?.status === 400 && byNumber !== url) return answerAt(byNumber);
  // It is not a page's server, but the socket through which one is reloaded.
  if (!response || response.status === 426) return null;
  const isPage = (response.headers.get("content-type") ?? "").includes("html");
  return { url, status: response.status, isPage };
}

async function isOpen({ hostname, port, protocol }: URL): Promise<boolean> {
  const socket = connect(Number(port) || (protocol === "https:" ? 443 : 80), hostname);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
