// What a form for a new run needs to know. No key leaves here whole.
import { readdir, readFile } from "node:fs/promises";
import path from "node:path";
import { PACKAGE_ROOT } from "../../shared/package.ts";
import type { Caller } from "../../shared/protocol/methods/params.ts";
import type { Result } from "../../shared/protocol/methods.ts";
import { BACKENDS } from "../../shared/protocol/options.ts";
import type { Home } from "../../shared/util/paths.ts";
import { accessOf } from "../config/access.ts";
import { PROVIDERS } from "../models/providers.ts";
import { masked } from "../secrets/mask.ts";

export async function configFor(home: Home, caller: Caller): Promise<Result<"daemon/config">> {
  const { models: env } = await accessOf(caller, home);
  const providers = Object.entries(PROVIDERS).map(([name, { label, key_variable, models }]) => {
    const key = env[key_variable]?.trim();
    return {
      name,
      label,
      key_variable,
      present: Boolean(key),
      masked_key: key ? masked(key) : null,
      models: [...new Set(Object.values(models ?? {}))],
    };
  });
  return { config: { cwd: caller.cwd, backends: [...BACKENDS], providers } };
}

export async function templates(): Promise<Result<"checklist/templates">> {
  const folder = path.join(PACKAGE_ROOT, "demo");
  const names = (await readdir(folder)).filter((name) => name.endsWith(".md"));
  const all = await Promise.all(
    names.map(async (name) => ({ name, text: await readFile(path.join(folder, name), "utf8") })),
  );
  return { templates: all.sort((a, b) => a.text.length - b.text.length) };
}
