// What tox, nox and Hatch run for a command. Each keeps named environments with commands of their own.

import { parse as parseToml } from "smol-toml";
import * as z from "zod";
import { shellWord } from "../../../shared/util/text.ts";
import type { Call, Script } from "../common/commands.ts";
import { argumentsOf, asSeveral, commandOf, valuesFor } from "../common/commands.ts";
import type { ProjectFiles } from "../common/files.ts";
import { readManifest, textIn, within } from "../common/files.ts";
import { captures } from "../common/patterns.ts";
import { valueAt } from "../common/tables.ts";

const TOX_OPTIONS = /^(-e|-f|-m|-c|--(conf|workdir|installpkg|skip-env|colored))$/;

export async function sessionsCalled(call: Call): Promise<Script[] | null> {
  const [program, ...args] = call.words;
  const files = within(call.files, call.folder);
  if (program === "tox") {
    const { values } = argumentsOf(args, TOX_OPTIONS);
    const given = valuesFor(values, "-e").join(",") || (call.variables.TOXENV ?? call.variables.TOX_ENV);
    const { defaults, commands } = await toxSettings(files);
    const [factor] = valuesFor(values, "-f", "-m");
    const withFactor = factor ? [...commands.keys()].filter((name) => name.split("-").includes(factor)) : defaults;
    return scriptsOf(call, given?.split(",") ?? withFactor, commands, "tox -e");
  }
  if (program === "nox") {
    const given =
      /(?:^| )(?:-[se]|--sessions?)[ =](.*?)(?= -|$)/.exec(args.join(" "))?.[1] ?? call.variables.NOXSESSION;
    const commands = noxSessions(await textIn(files, "noxfile.py"));
    return scriptsOf(call, given?.split(/[ ,]/) ?? [...commands.keys()], commands, "nox -s");
  }
  // Which files have changed is known only to CI.
  if (/^(pre-commit|prek)$/.test(program ?? "") && args.includes("--from-ref"))
    return asSeveral(call, [`${program} run --all-files`], "instead");
  const script = program === "hatch" && args[0] === "run" && args.slice(1).find((arg) => !/^[-+]/.test(arg));
  return script ? [{ name: script, folder: call.folder, text: "", runs: "inside" }] : null;
}

/** An environment with no commands of its own, such as `py312`, runs the tests. */
function scriptsOf(
  call: Call,
  names: readonly string[],
  commands: ReadonlyMap<string, string>,
  prefix: string,
): Script[] {
  const known = names.filter((name) => commands.has(name));
  if (names.length > 1 && known.length > 0) {
    const lines = known.map((name) => `${prefix} ${shellWord(name)}`);
    return asSeveral(call, known.length < names.length ? [...lines, `${prefix} py`] : lines);
  }
  const [name = ""] = known;
  // Its own installs go into its own environment.
  const text = commands.get(name)?.replace(/^(python[\d.]* -I?m |uv )?pip install .*/gm, "");
  return [{ name: text === undefined ? "tests" : name, folder: call.folder, text: text ?? "", runs: "inside" }];
}

/** From tox.ini, or from the same settings in TOML. */
export async function toxSettings(files: ProjectFiles): Promise<{ defaults: string[]; commands: Map<string, string> }> {
  const pyproject = await readManifest(files, "pyproject.toml", parseToml);
  const table = (await readManifest(files, "tox.toml", parseToml)) ?? valueAt(pyproject, "tool.tox");
  const toml = ToxTable.safeParse(table ?? {}).data;
  const ini = (await textIn(files, "tox.ini")) || toml?.legacy_tox_ini || "";
  const commands = new Map<string, string>();
  for (const [name, env] of Object.entries(toml?.env ?? {}))
    if (env.commands)
      commands.set(
        name,
        env.commands.map((words) => commandOf(words.filter((word) => typeof word === "string"))).join("\n"),
      );

  const setting = (section: string, key: string): string | undefined =>
    new RegExp(`^${key}\\s*=(.*(\\r?\\n([ \\t].*)?)*)`, "m").exec(section)?.[1]?.replace(/#.*/g, "");
  for (const section of ini.split(/^(?=\[)/m)) {
    const names = withoutBraces(/^\[testenv:([^\]]+)/.exec(section)?.[1] ?? "");
    const text = setting(section, "commands")
      ?.replace(/\{env_?python\}/g, "python")
      .replace(/\{[^{}]*\}/g, "")
      .replace(/^\s*[-!] /gm, "");
    if (text !== undefined) for (const name of names) commands.set(name.trim(), text.replace(/^[ \t]+/gm, ""));
  }
  const listed = setting(ini, "env_?list")
    ?.match(/(\{[^}]*\}|[^\s,])+/g)
    ?.flatMap(withoutBraces);
  return { defaults: listed ?? toml?.env_list ?? [], commands };
}

/** `lint-{a,b}` is `lint-a` and `lint-b`. */
function withoutBraces(name: string): string[] {
  const [group, choices = ""] = /\{([^}]*)\}/.exec(name) ?? [];
  if (!group) return name ? [name] : [];
  return choices.split(",").flatMap((choice) => withoutBraces(name.replace(group, choice.trim())));
}

const ToxTable = z.object({
  legacy_tox_ini: z.string().optional(),
  env_list: z.array(z.string().catch("py")).optional(),
  env: z.record(z.string(), z.object({ commands: z.array(z.array(z.unknown()).catch([])).optional() })).optional(),
});

/** Each session's calls of `session.run`, as far as their words are plain strings. */
export function noxSessions(source: string): Map<string, string> {
  const sessions = new Map<string, string>();
  for (const part of source.split(/^(?=@(?:nox\.)?session\b)/m).slice(1)) {
    const [head = "", body = ""] = part.split(/^(?=def )/m);
    const name = /\bname\s*=\s*["']([^"']+)/.exec(head)?.[1] ?? /^def (\w+)/.exec(body)?.[1];
    const calls = captures(body, /\.run\(((?:\s*["'][^"']*["']\s*,?)+)/g);
    if (name) sessions.set(name, calls.map((words) => commandOf(captures(words, /["']([^"']*)["']/g))).join("\n"));
  }
  return sessions;
}
