import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { PACKAGE_ROOT } from "../../../shared/package.ts";
import type { Env } from "../../../shared/util/env.ts";
import { shellWord } from "../../../shared/util/text.ts";
import { fromAll } from "../../ecosystems/all.ts";
import { ORDERS_FILE, ORDERS_VARIABLE, type Orders, takeOrders } from "../../ecosystems/common/probes/orders.ts";
import { PACKAGE_FOLDERS } from "../../ecosystems/installs.ts";
import { isReplaced } from "../../host/own-program.ts";
import { programOnPath } from "../../host/programs.ts";

let loaded: [name: string, content: Buffer][] | undefined;

/** Read once, so that they stay the ones that this daemon's readers understand. */
function probeFiles(): [name: string, content: Buffer][] {
  if (!loaded && isReplaced()) throw new Error("Foreman was upgraded, and this daemon cannot read the new probes.");
  const folder = path.join(PACKAGE_ROOT, "dist", "probes");
  loaded ??= readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => path.join(parentPath, name))
    .map((file) => [path.relative(folder, file), readFileSync(file)]);
  return loaded;
}

function writeAt(file: string, content: string | Buffer): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, content, { mode: 0o755 });
}

/** The environment in which runners load their probes, which then write to the folder `records`. */
export async function instrument(given: Env, scratch: string, records: string, steps?: string): Promise<Env> {
  // Foreman may itself be running under a test runner, or under another Foreman.
  const env = { ...given };
  takeOrders(env);
  for (const name of fromAll(({ runners }) => runners?.inherited)) delete env[name];
  for (const withoutCaches of fromAll(({ runners }) => runners?.withoutCaches))
    Object.assign(env, withoutCaches(env, scratch));

  // Coverage tools leave out whatever is among the packages. Anywhere else, a probe would count towards thresholds.
  const probes = path.join(scratch, ...PACKAGE_FOLDERS, "probes");
  for (const [name, content] of probeFiles()) writeAt(path.join(probes, name), content);
  const folders = await Promise.all(
    fromAll(({ runners }) => runners?.shims?.(probes)).map(({ programs, script }) =>
      writeShims(env, path.join(scratch, "shims", programs[0] ?? ""), programs, script),
    ),
  );

  const orders: Orders = {
    records,
    steps,
    added: [
      ...fromAll(({ runners }) => runners?.loaders?.(probes)),
      ...folders.flatMap((text) => (text ? [{ variable: "PATH", separator: ":", text }] : [])),
    ],
  };
  for (const { variable, separator, text } of orders.added) {
    env[variable] = env[variable] ? text + separator + env[variable] : text;
  }
  writeAt(path.join(probes, ORDERS_FILE), JSON.stringify(orders));
  return { ...env, [ORDERS_VARIABLE]: JSON.stringify(orders) };
}

/**
 * Puts a shim that runs `script` in front of each program, and returns the folder if there is any.
 * A program that is not installed gets none, so that `command -v` still tells the truth.
 */
async function writeShims(env: Env, folder: string, programs: string[], script: string): Promise<string | null> {
  let written: string | null = null;
  for (const program of programs) {
    const real = await programOnPath(program, env);
    if (!real) continue;
    // A shim leaves PATH first: version managers look the program up again, and would loop.
    const shim = `#!/bin/sh
real=${shellWord(real)} here=${shellWord(`${folder}:`)}
case $PATH in *"$here"*) PATH=\${PATH%%"$here"*}\${PATH#*"$here"} ;; esac
${script}
exec "$real" "$@"
`;
    writeAt(path.join(folder, program), shim);
    written = folder;
  }
  return written;
}
