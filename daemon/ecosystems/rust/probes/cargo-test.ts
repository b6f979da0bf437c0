import { parseJson } from "../../../../shared/util/json.ts";
import type { Rewrite } from "../../common/probes/rewrite.ts";

const GLOBAL_WITH_VALUE = /^(--color|--config|-C|-Z)$/;

/** `cargo test` that names every test and runs every target; null for a command that runs no tests. */
export function cargoTest(args: string[]): Rewrite | null {
  const wantsJson = /--message-format[= ]json/.test(args.join(" "));
  const kept = args.filter(
    (arg, index) =>
      !/^(-q|--quiet|--no-fail-fast|--(message-)?format(=.*)?)$/.test(arg) &&
      !/^--(message-)?format$/.test(args[index - 1] ?? ""),
  );
  const at = kept.findIndex((arg, index) => !/^[-+]/.test(arg) && !GLOBAL_WITH_VALUE.test(kept[index - 1] ?? ""));
  if (!/^t(est)?$/.test(kept[at] ?? "") || kept.some((arg) => /^(--no-run|--list|-h|--help)$/.test(arg))) return null;

  return {
    args: kept.toSpliced(at + 1, 0, "--no-fail-fast", "--message-format=json"),
    env: { CARGO_TERM_QUIET: "false" },
    show(line) {
      if (wantsJson || !line.startsWith('{"reason":')) return `${line}\n`;
      return (parseJson(line) as { message?: { rendered?: string } } | undefined)?.message?.rendered ?? "";
    },
  };
}
