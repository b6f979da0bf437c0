import type { Rewrite } from "../../common/probes/rewrite.ts";

/** `bun test` that writes JUnit XML to `report`; null for a command that runs no tests, or asks for a report itself. */
export function bunTest(args: string[], report: string): Rewrite | null {
  const at = args.findIndex((arg) => !arg.startsWith("-"));
  if (args[at] !== "test" || args.some((arg) => /^(-h|--help|--reporter-outfile(=.*)?)$/.test(arg))) return null;
  return {
    args: args.toSpliced(at + 1, 0, "--reporter=junit", `--reporter-outfile=${report}`),
    show: (line) => `${line}\n`,
    report,
  };
}
