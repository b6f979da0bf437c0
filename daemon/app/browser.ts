// Foreman downloads no browser. It drives the Chromium or Chrome that the machine has.

import { readdir } from "node:fs/promises";
import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import { naturally } from "../../shared/util/text.ts";
import { readBytes, realOrSame } from "../host/files.ts";
import { programOnPath } from "../host/programs.ts";
import { userHomeOf } from "../sandbox/site.ts";

const PROGRAMS = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "chrome",
  "Google Chrome",
  "Chromium",
];
const ON_A_MAC = ["Google Chrome", "Chromium"].map((name) => `/Applications/${name}.app/Contents/MacOS`);

export const GETTING_A_BROWSER = "Install Chromium or Chrome, but not as a snap, or name one in FOREMAN_BROWSER.";

/** Its program. `FOREMAN_BROWSER` names one, or is `off`. */
export async function findBrowser(env: Env): Promise<string | null> {
  const { FOREMAN_BROWSER: named } = env;
  if (named === "off") return null;
  if (named) return programOnPath(path.basename(named), named.includes("/") ? { PATH: path.dirname(named) } : env);
  const more = [...ON_A_MAC, ...(await playwrightsOwn(env))];
  for (const name of PROGRAMS) {
    const program = await programOnPath(name, env, more);
    if (program && !(await isSnap(program))) return program;
  }
  return null;
}

/** Where `playwright install` has put a Chromium, the newest first. */
async function playwrightsOwn(env: Env): Promise<string[]> {
  const cache = env.PLAYWRIGHT_BROWSERS_PATH || path.join(userHomeOf(env), ".cache/ms-playwright");
  const releases = (await readdir(cache).catch(() => [])).filter((name) => /^chromium-\d+$/.test(name));
  return releases
    .sort((a, b) => naturally(b, a))
    .flatMap((release) => ["chrome-linux64", "chrome-linux"].map((folder) => path.join(cache, release, folder)));
}

/** A snap cannot start inside a sandbox. Ubuntu's `chromium-browser` is a script that starts one. */
async function isSnap(program: string): Promise<boolean> {
  return (await realOrSame(program)).endsWith("/snap") || (await readBytes(program, 0, 2000)).includes("/snap/bin/");
}
