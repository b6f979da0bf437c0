// Whether a sandbox starts on this machine.

import { execa } from "execa";
import { LRUCache } from "lru-cache";
import { ForemanError, messageOf } from "../../shared/protocol/errors.ts";
import type { Env } from "../../shared/util/env.ts";
import { oneLine } from "../../shared/util/text.ts";
import { programOnPath } from "../host/programs.ts";
import { ISOLATION, SYSTEM } from "./bubblewrap.ts";
import { withGateway } from "./network/gateway.ts";
import type { NetworkPrograms } from "./network/namespace.ts";
import { SANDBOX_EXEC } from "./seatbelt.ts";
import type { SandboxMode } from "./site.ts";
import { textOf } from "./tool-settings.ts";

export type Mechanism = ({ name: "bubblewrap" } & NetworkPrograms) | { name: "Seatbelt" };

export type Support = { mechanism: Mechanism } | { mechanism: null; cause: string; remedy: string };

const SYSTEM_FOLDERS = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"];
const FAILURE_HOLDS_MS = 10_000;

/** By the programs that were tried. A success holds for good, and a failure until the user may have mended it. */
const tried = new LRUCache<string, Promise<Support>>({ max: 20 });

/** `env` is the person's, which no agent has had a hand in. */
export async function supportHere(env: Env): Promise<Support> {
  if (process.platform === "darwin") return once("Seatbelt", trySeatbelt);
  const [bwrap, nsenter, ip] = await Promise.all(
    ["bwrap", "nsenter", "ip"].map((name) => programOnPath(name, env, SYSTEM_FOLDERS)),
  );
  if (!bwrap) return lacking("bubblewrap is not installed.", "Install your system's bubblewrap package.");
  if (!nsenter) return lacking("nsenter is not installed.", "Install your system's util-linux package.");
  return once(`${bwrap} ${nsenter} ${ip}`, () => tryBubblewrap({ bwrap, nsenter, ip: ip ?? null }));
}

/** Null where commands run without a sandbox. Throws if the mode does not allow that. */
export async function mechanismFor(mode: SandboxMode, env: Env): Promise<Mechanism | null> {
  if (mode === "off") return null;
  const support = await supportHere(env);
  if (support.mechanism || mode === "auto") return support.mechanism;
  const message = `--sandbox cannot be used: ${support.cause} ${support.remedy} Nothing was run without it.`;
  throw new ForemanError("sandbox_unavailable", message);
}

/** What a person must know where commands get less confinement than they would expect; null if they get all of it. */
export async function unconfinedWarning(mode: SandboxMode, env: Env): Promise<string | null> {
  const support = mode === "auto" ? await supportHere(env) : null;
  if (!support || support.mechanism) return null;
  return [
    `No sandbox starts here: ${support.cause}`,
    "Commands get a scratch home and none of your secrets, but can still change any of your files by its full path,",
    `reach your servers, and find packages above their workspace. ${support.remedy}`,
  ].join(" ");
}

function once(key: string, attempt: () => Promise<Support>): Promise<Support> {
  const known = tried.get(key);
  if (known) return known;
  const support = attempt();
  tried.set(key, support);
  void support.then(({ mechanism }) => mechanism || tried.set(key, support, { ttl: FAILURE_HOLDS_MS }));
  return support;
}

function lacking(cause: string, remedy: string): Support {
  return { mechanism: null, cause, remedy };
}

async function tryBubblewrap(programs: NetworkPrograms): Promise<Support> {
  try {
    await withGateway(programs, { granted: [], registries: [] }, async ({ enter: [program = "", ...args] }) => {
      const { failed, stderr } = await execa(
        program,
        [...args, programs.bwrap, ...ISOLATION, ...SYSTEM, "/bin/sh", "-c", ":"],
        { reject: false },
      );
      if (failed) throw new Error(stderr);
    });
    return { mechanism: { name: "bubblewrap", ...programs } };
  } catch (error) {
    const isRestricted = textOf("/proc/sys/kernel/apparmor_restrict_unprivileged_userns").trim() === "1";
    const remedy = isRestricted
      ? 'AppArmor keeps it from making user namespaces. See "Ubuntu" in docs/confinement.md.'
      : 'It needs user namespaces. See "Containers" in docs/confinement.md.';
    return lacking(`bubblewrap does not start (${oneLine(messageOf(error), 200)}).`, remedy);
  }
}

async function trySeatbelt(): Promise<Support> {
  const profile = "(version 1) (allow default) (deny file-write*)";
  const { failed, stderr = "" } = await execa(SANDBOX_EXEC, ["-p", profile, "/usr/bin/true"], { reject: false });
  if (!failed) return { mechanism: { name: "Seatbelt" } };
  const remedy = "It cannot start inside another sandbox, so start the daemon from a plain terminal.";
  return lacking(`sandbox-exec does not start (${oneLine(stderr, 200)}).`, remedy);
}
