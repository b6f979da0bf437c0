// Reads the user's settings for package managers: the text that a scratch home gets, and what that text names.

import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import path from "node:path";
import type { SettingsFile } from "../ecosystems/common/home-folder.ts";
import { isPackageVariable, PROJECT_SETTINGS, SETTINGS } from "../ecosystems/home.ts";
import { isSecretName, passwordIn } from "../secrets/variables.ts";
import { hasFile, type Site, type Use, usersOwn } from "./site.ts";

export interface FoundSettings extends SettingsFile {
  text: string;
  changedMs: number;
}

/** Those that the user has. Synchronous, as every command asks, and most of them are missing. */
export function settingsOf({ env }: Site): FoundSettings[] {
  return SETTINGS.flatMap((file) => filesAt(file, usersOwn(file.path, env)));
}

function filesAt(file: SettingsFile, source: string): FoundSettings[] {
  const info = statIfReadable(source);
  if (info?.isDirectory())
    return readdirSync(source).flatMap((name) =>
      filesAt({ ...file, path: path.join(file.path, name) }, path.join(source, name)),
    );
  return info?.isFile() ? [{ ...file, text: textOf(source), changedMs: info.mtimeMs }] : [];
}

/** A path may lead through a file or a closed folder. Its tool would find nothing there either. */
export function statIfReadable(file: string): Stats | undefined {
  try {
    return statSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function textOf(file: string): string {
  try {
    return statIfReadable(file)?.isFile() ? readFileSync(file, "utf8") : "";
  } catch {
    return "";
  }
}

/** Whether a command gets the logins in a settings file. */
export function getsLogins(file: SettingsFile, site: Site, use: Use): boolean {
  return use.kind !== "command" || (file.readByTestsWith !== undefined && hasFile(site, file.readByTestsWith));
}

/** A login that is written in the line itself goes. One that is the value of a registry's address is cut out of it. */
export function withoutLogins(text: string): string {
  const isLogin = (line: string): boolean => {
    const name = /^\s*(\S+?)"?\s*(=|: |\s")/.exec(line)?.[1]?.split(/[:/]/).at(-1) ?? "";
    return isSecretName(name) && !/always|provider/i.test(name);
  };
  return text
    .split("\n")
    .filter((line) => !isLogin(line))
    .map((line) => (passwordIn(line) ? line.replace(/:\/\/[^\s/@]+@/g, "://") : line))
    .join("\n");
}

/** From the user's checkout, where no agent has been. */
export function projectSettingsOf({ checkout }: Site): string {
  return PROJECT_SETTINGS.map((name) => textOf(path.join(checkout, name))).join("\n");
}

/** The variables that a text asks for, as in `${NPM_TOKEN}` and Maven's `${env.TOKEN}`. */
export function variablesIn(text: string): string[] {
  return [...text.matchAll(/(?:\$\{?(?:env\.)?|getenv\(["'])([A-Za-z_]\w*)/g)].map(([, name = ""]) => name);
}

/** The registries and proxies that the user's settings and variables name, each as `host:port`. */
export function registriesOf(site: Site): string[] {
  const values = Object.entries(site.env).flatMap(([name, value]) => {
    if (!isPackageVariable(name) || /no_?proxy/i.test(name)) return [];
    return /_proxy$/i.test(name) && !value.includes("://") ? `http://${value}` : value;
  });
  const files = settingsOf(site).flatMap((file) => (file.isLogin ? [] : file.text));
  const text = [...values, ...files, projectSettingsOf(site)].join("\n");
  const urls = (text.match(/(https?|socks5h?):\/\/[^\s"'<>,|]+/g) ?? []).flatMap((url) => URL.parse(url) ?? []);
  // Maven and Gradle name a proxy's host and its port apart.
  const apart = [...text.matchAll(/(?:<host>|proxyHost ?= ?)([\w.-]+)[\s\S]{0,80}?(?:<port>|proxyPort ?= ?)(\d+)/g)];
  return [
    ...new Set([
      ...urls.map(({ hostname, port, protocol }) => `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`),
      ...apart.map(([, host, port]) => `${host}:${port}`),
    ]),
  ];
}
