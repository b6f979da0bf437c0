// The one place that confines a command. It stops slips, and does not claim to stop an attacker.
// @anthropic-ai/sandbox-runtime would not do. It has one list of hosts for a whole process, where each project needs its
// own, and it reaches them only through proxy variables, which database drivers ignore.

import { mkdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { messageOf } from "../../shared/protocol/errors.ts";
import { omitEnv } from "../../shared/util/env.ts";
import { shellWord } from "../../shared/util/text.ts";
import { HOMES_OF_TOOLS } from "../ecosystems/home.ts";
import type { Exit, Launch } from "../host/children.ts";
import { readBytes, sizeOf } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { Halt } from "../host/interruption.ts";
import { accessTo, accountArgs, ISOLATION, mountArgs, mountsOf, resolverArgs, SYSTEM } from "./bubblewrap.ts";
import { denialsIn, type Restrictions } from "./denials.ts";
import { confinedEnv, unconfinedEnv, withheldFrom } from "./environment.ts";
import { type FileRules, fileRulesOf } from "./file-rules.ts";
import { type Routes, withGateway } from "./network/gateway.ts";
import { addressesIn, hasWholeNetwork } from "./network/grants.ts";
import type { NetworkPrograms } from "./network/namespace.ts";
import { listeningPortsOnLinux } from "./network/sockets.ts";
import { cachesOf, copySettings, fillScratchHome } from "./scratch-home.ts";
import { listeningPortsOnMac, profileOf, SANDBOX_EXEC } from "./seatbelt.ts";
import {
  located,
  NO_GRANTS,
  type Site,
  scratchHomeOf,
  tempFolderOf,
  type Use,
  usersOwn,
  writableGrants,
} from "./site.ts";
import { type Mechanism, mechanismFor } from "./support.ts";
import { registriesOf, statIfReadable } from "./tool-settings.ts";

export type Command = Pick<Launch, "command" | "cwd" | "env" | "isWrapped">;

export interface ConfinedExit extends Exit {
  /** What was denied, as far as `said` shows it. Each is a sentence with the line that would grant it. */
  denialsIn(said: string): string[];
}

type Start<T> = (command: Command, restrictions: () => Restrictions) => Promise<T>;

/** For a folder that is no project's workspace. `state` is an empty folder outside it. */
export function sandboxAround(
  host: Host,
  place: Pick<Site, "mode" | "env" | "folder" | "state"> & Partial<Site>,
): Sandbox {
  const nothing = { grants: NO_GRANTS, files: [], writable: [], readable: [], hidden: [], commands: [] };
  return new Sandbox(host, { ...nothing, checkout: place.folder, ...place });
}

export class Sandbox {
  constructor(
    private readonly host: Host,
    readonly site: Site,
  ) {}

  mechanism(): Promise<Mechanism | null> {
    return mechanismFor(this.site.mode, this.site.env);
  }

  /** Whether its commands have a loopback of their own and no grant, and so share no port or database with others. */
  async isSealed(): Promise<boolean> {
    const { env, network } = this.site.grants;
    const grants = [...env, ...network, ...writableGrants(this.site)];
    return grants.length === 0 && (await this.mechanism())?.name === "bubblewrap";
  }

  /** Where build tools write outside the workspace, for a program that has a sandbox of its own. */
  toolFolders(): string[] {
    const { site } = this;
    const { home } = this.host;
    prepareGrants(site);
    if (site.mode === "off") return [...HOMES_OF_TOOLS.map((name) => usersOwn(name, site.env)), ...site.writable];
    fillScratchHome(home, site, { kind: "command" });
    return [scratchHomeOf(site), tempFolderOf(site), cachesOf(home), ...site.writable, ...writableGrants(site)];
  }

  async run(launch: Launch, use: Use): Promise<ConfinedExit> {
    try {
      return await this.#confine(launch, use, async (command, restrictions) => {
        const offset = await sizeOf(launch.outputFile);
        const exit = await this.host.children.run({ ...launch, ...command });
        if (command.isWrapped && exit.code === 1) await requireStart(launch.outputFile, offset);
        const held = restrictions();
        return { ...exit, denialsIn: (said) => (this.site.mode === "off" ? [] : denialsIn(said, held, this.site)) };
      });
    } finally {
      // The workspace may lie idle for days.
      if (use.kind !== "command" && this.site.mode !== "off") copySettings(this.site, { kind: "command" });
    }
  }

  /** For an agent that another process starts, and that may outlive the daemon. */
  wrap(command: Command, use: Use & { kind: "agent" }): Promise<Command> {
    return this.#confine(command, use, async (wrapped) => wrapped);
  }

  async #confine<T>(given: Command, use: Use, start: Start<T>): Promise<T> {
    const { site } = this;
    const { home } = this.host;
    const { command, cwd } = given;
    const unrestricted = { withheld: [], files: null, network: null };
    if (site.mode === "off")
      return start({ command, cwd, env: unconfinedEnv(given.env, site, use) }, () => unrestricted);

    const mechanism = await this.mechanism();
    const withheld = await withheldFrom(given.env, site, use);
    prepareGrants(site);
    fillScratchHome(home, site, use);
    const confined = { command, cwd, env: confinedEnv(given.env, withheld, { home, site, use, mechanism }) };
    if (!mechanism) return start(confined, () => ({ ...unrestricted, withheld }));

    const passed = omitEnv(site.env, (name) => withheld.includes(name));
    const rules = fileRulesOf(home, site, use, passed, command);
    const hasOwnNetwork = use.kind === "command" && !hasWholeNetwork(site.grants);
    const routes = hasOwnNetwork
      ? { granted: addressesIn(site.grants.network), registries: addressesIn(registriesOf(site)) }
      : null;
    const plan = { confined, rules, routes, withheld };
    return mechanism.name === "Seatbelt" ? inSeatbelt(plan, start) : inBubblewrap(mechanism, site, plan, start);
  }
}

/** A sandbox that did not start must not pass for a test that failed, which could make a witness of it. */
async function requireStart(outputFile: string, offset: number): Promise<void> {
  const said = (await readBytes(outputFile, offset, 1000)).toString();
  if (/^(bwrap|nsenter): .*\n$/.test(said)) throw new Halt("fault", `The sandbox did not start. ${said.trim()}`);
}

interface Plan {
  confined: Command;
  rules: FileRules;
  /** Null for the machine's network. */
  routes: Routes | null;
  withheld: string[];
}

function inside(words: readonly string[], { command, cwd, env }: Command): Command {
  return { command: `exec ${[...words, "/bin/sh", "-c", command].map(shellWord).join(" ")}`, cwd, env };
}

async function inBubblewrap<T>(programs: NetworkPrograms, site: Site, plan: Plan, start: Start<T>): Promise<T> {
  const { confined, rules, routes, withheld } = plan;
  const mounts = mountsOf(rules);
  const files = {
    isHidden: (file: string) => accessTo(file.replace(/^\/var\/run\//, "/run/"), mounts) === "empty",
    isWritable: (file: string) => accessTo(file, mounts) !== "readable",
  };
  const hasScratchHome = confined.env.HOME !== site.env.HOME;
  const words = [
    programs.bwrap,
    ...ISOLATION,
    ...SYSTEM,
    ...mountArgs(mounts, site),
    ...(hasScratchHome ? accountArgs(site) : []),
    ...(routes ? resolverArgs(site) : []),
    "--chdir",
    confined.cwd,
  ];
  if (!routes)
    return start({ ...inside(words, confined), isWrapped: true }, () => ({ withheld, files, network: null }));

  let hasStarted = false;
  return withGateway(programs, routes, (gateway) => {
    hasStarted = true;
    return start({ ...inside([...gateway.enter, ...words], confined), isWrapped: true }, () => ({
      withheld,
      files,
      network: { refused: [...gateway.refused], names: gateway.names, listeningPorts: listeningPortsOnLinux },
    }));
  }).catch((error: unknown) => {
    throw hasStarted ? error : new Halt("fault", `The sandbox's network cannot be made. ${messageOf(error)}`);
  });
}

async function inSeatbelt<T>({ confined, rules, routes, withheld }: Plan, start: Start<T>): Promise<T> {
  const taken = routes ? await listeningPortsOnMac() : [];
  const profile = profileOf(rules, routes && { open: [...routes.granted, ...routes.registries], taken });
  const mounts = mountsOf({ ...rules, replaced: [] });
  return start(inside([SANDBOX_EXEC, "-p", profile], confined), () => ({
    withheld,
    files: { isHidden: () => false, isWritable: (file) => accessTo(file, mounts) === "writable" },
    network: routes && { refused: [], names: new Map(), listeningPorts: () => taken },
  }));
}

/** A folder cannot be shared before it is there. One that is named from the checkout lies beside the workspace too. */
function prepareGrants(site: Site): void {
  const attempt = (step: () => void): void => {
    try {
      step();
    } catch {
      // It is there already, or the command will say that it is not.
    }
  };
  for (const folder of [...site.writable, ...writableGrants(site)])
    if (!statIfReadable(folder)) attempt(() => mkdirSync(folder, { recursive: true }));
  for (const given of site.grants.writable.filter((one) => /^\.\.\/[^.]/.test(one))) {
    const beside = path.resolve(site.folder, given);
    attempt(() => mkdirSync(path.dirname(beside), { recursive: true }));
    attempt(() => symlinkSync(located(given, site), beside));
  }
}
