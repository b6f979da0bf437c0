// What the operating system says about processes: /proc on Linux, `ps` elsewhere.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

const HAS_PROC = process.platform === "linux";

/** A process may end, or belong to another user, between the listing and the reading. */
export function orEmpty(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

function proc(file: string): string {
  return orEmpty(() => readFileSync(`/proc/${file}`, "latin1"));
}

function ps(...args: string[]): string {
  return orEmpty(() =>
    execFileSync("ps", args, { encoding: "utf8", env: { PATH: "/bin:/usr/bin" }, maxBuffer: 2 ** 28 }),
  );
}

/** When a process started, as an opaque text; null if it is gone. Pids are reused, but not along with this. */
export function startTimeOf(pid: number): string | null {
  if (!HAS_PROC) return ps("-o", "lstart=", "-p", String(pid)).trim() || null;
  const stat = proc(`${pid}/stat`);
  const ticks = stat.slice(stat.lastIndexOf(")") + 2).split(" ")[19];
  return ticks ? `${proc("sys/kernel/random/boot_id").trim()}+${ticks}` : null;
}

/** The processes whose environment holds `text`. */
export function pidsWithEnv(text: string): number[] {
  const pids = HAS_PROC
    ? readdirSync("/proc").filter((name) => /^\d/.test(name) && proc(`${name}/environ`).includes(text))
    : ps("-axEww", "-o", "pid=,command=")
        .split("\n")
        .filter((line) => line.includes(text));
  return pids.map((entry) => Number.parseInt(entry, 10)).filter((pid) => pid !== process.pid);
}

/** Each process with its parent. */
function parents(): [pid: number, parent: number][] {
  const parentIn = (stat: string): string | undefined => stat.slice(stat.lastIndexOf(")") + 2).split(" ")[1];
  const pairs = HAS_PROC
    ? readdirSync("/proc").flatMap((name) => (/^\d/.test(name) ? [[name, parentIn(proc(`${name}/stat`))]] : []))
    : ps("-axo", "pid=,ppid=")
        .split("\n")
        .map((line) => line.trim().split(/\s+/));
  return pairs.map(([pid, parent]) => [Number(pid), Number(parent)]);
}

function familyOf(ancestor: number, pairs: readonly [pid: number, parent: number][]): number[] {
  const family = new Set([ancestor]);
  for (const member of family) for (const [pid, parent] of pairs) if (parent === member) family.add(pid);
  return [...family];
}

/** A process's children, their children, and so on, each with its start time. */
export function descendantsOf(ancestor: number): { pid: number; start_time: string }[] {
  return familyOf(ancestor, parents())
    .slice(1)
    .map((pid) => ({ pid, start_time: startTimeOf(pid) ?? "" }));
}

/** One reading serves all the commands that are being watched. */
const READING_HOLDS_MS = 1000;
let reading = { atMs: Number.NEGATIVE_INFINITY, pairs: [] as ReturnType<typeof parents> };

/** The bytes of memory that a process and its descendants hold. On Linux, what they share with others is left out. */
export function memoryOf(ancestor: number): number {
  if (performance.now() - reading.atMs > READING_HOLDS_MS) reading = { atMs: performance.now(), pairs: parents() };
  const family = familyOf(ancestor, reading.pairs);
  const kilobytes = HAS_PROC
    ? family.map((pid) => /^RssAnon:\s+(\d+)/m.exec(proc(`${pid}/status`))?.[1] ?? "")
    : ps("-o", "rss=", "-p", family.join()).split("\n");
  return kilobytes.reduce((sum, one) => sum + Number(one) * 1024, 0);
}

/** Signals a process or, with a negative id, a group. Says whether there was one. */
export function signalProcess(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(id, signal);
  } catch {
    return false;
  }
}
