// A tool's JSON file of hooks. Everything in it that is not Foreman's stays.
import * as z from "zod";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Tool } from "../../../shared/protocol/sessions.ts";
import { describeFault } from "../../../shared/util/faults.ts";
import { HOOK_LIMIT_S } from "../../../shared/util/spool.ts";

const Group = z.looseObject({ hooks: z.array(z.unknown()).optional() });
const Groups = z.array(Group).optional();
const Settings = z.looseObject({ hooks: z.looseObject({ Stop: Groups, TaskCompleted: Groups }).optional() });
type Settings = z.infer<typeof Settings>;
type Group = z.infer<typeof Group>;

const Hook = z.object({ command: z.string() });

export function hookProgram(tool: Tool): string {
  return `foreman-hook-stop-${tool}`;
}

export function unusable(file: string, cause: string): ForemanError {
  return new ForemanError("invalid_hook_config", `${file} was left as it is: ${cause}. Mend it, then try again.`, {
    path: file,
  });
}

export class SettingsFile {
  readonly #settings: Settings;

  constructor(
    file: string,
    private readonly text: string,
    private readonly tool: Tool,
    private readonly event: "Stop" | "TaskCompleted" = "Stop",
  ) {
    try {
      // Not zod's copy, which would put the keys in another order.
      this.#settings = JSON.parse(text.trim() || "{}");
      Settings.parse(this.#settings);
    } catch (error) {
      throw unusable(file, describeFault(error));
    }
  }

  /** Foreman's own. */
  get commands(): string[] {
    return this.#groups.flatMap(({ hooks = [] }) => hooks.flatMap((hook) => this.#commandOf(hook) ?? []));
  }

  with(command: string): string {
    const group = { hooks: [{ type: "command", command, timeout: HOOK_LIMIT_S }] };
    // Codex trusts a hook by its position, so one that is right already is not moved.
    const isThere = this.#groups.some((other) => JSON.stringify(other) === JSON.stringify(group));
    return isThere && this.commands.length === 1 ? this.text : this.#write([...this.#others(), group]);
  }

  without(): string {
    return this.commands.length > 0 ? this.#write(this.#others()) : this.text;
  }

  get #groups(): Group[] {
    return this.#settings.hooks?.[this.event] ?? [];
  }

  #commandOf(hook: unknown): string | undefined {
    const command = Hook.safeParse(hook).data?.command;
    return command?.includes(hookProgram(this.tool)) ? command : undefined;
  }

  #others(): Group[] {
    return this.#groups.flatMap((group): Group[] => {
      const hooks = group.hooks?.filter((hook) => !this.#commandOf(hook));
      if (hooks?.length === group.hooks?.length) return [group];
      return hooks?.length ? [{ ...group, hooks }] : [];
    });
  }

  #write(groups: Group[]): string {
    const hooks = { ...this.#settings.hooks, [this.event]: groups.length > 0 ? groups : undefined };
    const isEmpty = Object.values(hooks).every((value) => value === undefined);
    const indentation = /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? "  ";
    const json = `${JSON.stringify({ ...this.#settings, hooks: isEmpty ? undefined : hooks }, null, indentation)}\n`;
    return this.text.includes("\r\n") ? json.replaceAll("\n", "\r\n") : json;
  }
}
