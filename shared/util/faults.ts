import type * as z from "zod";
import { messageOf } from "../protocol/errors.ts";

/** What zod found wrong, one line each, with the place in the input. */
export function faultsOf(error: z.ZodError): string[] {
  return error.issues.map((issue) => {
    const place = issue.path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
    const problem = issue.message.replace(/^Invalid input: expected .*, received undefined$/, "is missing");
    return place ? `${place.replace(/^\./, "")}: ${problem}` : problem;
  });
}

/** On one line, whether zod or a parser before it threw. It goes by the name, as the CLI loads no zod. */
export function describeFault(error: unknown): string {
  const isFromZod = error instanceof Error && error.name === "ZodError";
  return isFromZod ? faultsOf(error as z.ZodError).join("; ") : messageOf(error);
}

export function bullets(lines: readonly string[]): string {
  return lines.map((line) => `- ${line}`).join("\n");
}
