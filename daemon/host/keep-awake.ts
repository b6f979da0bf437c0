// Keeps the machine from going to sleep by itself while there is work.

import { type ChildProcess, spawn } from "node:child_process";
import type { Log } from "./log.ts";

/** Each holds its claim for as long as `cat` runs, and that ends with its input: at the latest when the daemon dies. */
const [PROGRAM, ...ARGUMENTS]: [string, ...string[]] =
  process.platform === "darwin"
    ? ["caffeinate", "-i", "cat"]
    : ["systemd-inhibit", "--what=idle:sleep", "--who=Foreman", "--why=A run is active", "cat"];

/** Gives a switch, which may be set to the same value any number of times. */
export function keepAwake(log: Log): (isWanted: boolean) => void {
  let holder: ChildProcess | null = null;
  return (isWanted) => {
    if (isWanted === (holder !== null)) return;
    holder?.stdin?.end();
    holder = isWanted ? spawn(PROGRAM, ARGUMENTS, { stdio: ["pipe", "ignore", "ignore"] }) : null;
    // A server or a container has no such program or no such right, and does not sleep either.
    const tell = (cause: unknown): void => log.info(`${PROGRAM} could not keep the machine awake: ${cause}`);
    holder?.on("error", tell).on("exit", (code) => code && tell(`it exited with ${code}`));
    holder?.stdin?.on("error", () => {});
  };
}
