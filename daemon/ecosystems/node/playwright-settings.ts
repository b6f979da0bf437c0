// What a project's own Playwright settings say of its app. They are a program, so only their plain values are read.

import path from "node:path";
import type { ProjectFiles } from "../common/files.ts";
import type { Server } from "../ecosystem.ts";

async function settingsIn(files: ProjectFiles): Promise<{ file: string; text: string } | null> {
  const file = files.paths.find((name) => /^playwright\.config\.[cm]?[jt]s$/.test(name));
  // The file that Playwright writes for a new project has a `webServer` in a comment.
  return file ? { file, text: (await files.read(file)).replace(/^\s*\/\/.*|^\s*\/\*[\s\S]*?\*\//gm, "") } : null;
}

/** Of `a ? "x" : "y"` it is the first, as that is mostly the one for CI. */
function textFor(key: string, source: string): string | undefined {
  return new RegExp(`\\b${key}:\\s*(?:[\\w.]+\\s*\\?\\s*)?(["'\`])((?:(?!\\1|\\$\\{).)*)\\1`).exec(source)?.[2];
}

export async function playwrightServers(files: ProjectFiles): Promise<Server[]> {
  const settings = await settingsIn(files);
  const value =
    /\bwebServer:\s*(\[[\s\S]*?\}\s*,?\s*\]|\{(?:[^{}]|\{[^{}]*\})*\})/.exec(settings?.text ?? "")?.[1] ?? "";
  const entries = value.match(/\{(?:[^{}]|\{[^{}]*\})*\}/g) ?? [];
  const servers = entries.flatMap((entry): Server[] => {
    const start = textFor("command", entry);
    // Its variables may be computed, and it may need them.
    if (!settings || !start || /\benv:/.test(entry)) return [];
    const address = textFor("baseURL", settings.text) ?? textFor("url", entry);
    const url = address && URL.canParse(address) ? address : undefined;
    return [{ folder: path.posix.normalize(textFor("cwd", entry) ?? "."), start, from: settings.file, url }];
  });
  return servers.length === entries.length ? servers : [];
}

export async function playwrightFolder(files: ProjectFiles): Promise<string | null> {
  const { text = "" } = (await settingsIn(files)) ?? {};
  return /\bbaseURL\b/.test(text) ? path.posix.normalize(textFor("testDir", text) ?? "e2e") : null;
}
