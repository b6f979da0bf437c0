import { readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { PACKAGE_ROOT } from "../shared/package.ts";
import type { Take } from "./script.ts";

type Files = Record<string, string>;

/** A take's files, each in full, so that playing it again on its own half-finished work changes nothing. */
export function filesOf({ files, continues = [] }: Take): Files {
  if (typeof files !== "string") return files;
  const earlier = continues.map(filesIn);
  const whole = (name: string, text: string): string =>
    name.endsWith(".test.js") ? [...earlier.flatMap((part) => part[name] ?? []), text].join("\n") : text;
  return Object.fromEntries(Object.entries(filesIn(files)).map(([name, text]) => [name, whole(name, text)]));
}

function filesIn(take: string): Files {
  const folder = path.join(PACKAGE_ROOT, "demo", "work", take);
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
    statSync(path.join(folder, name)).isFile(),
  );
  return Object.fromEntries(names.sort().map((name) => [name, readFileSync(path.join(folder, name), "utf8")]));
}
