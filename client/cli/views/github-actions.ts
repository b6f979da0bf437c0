// A verification as GitHub Actions shows it: the job's summary, and marks on the lines of the diff.

import type { Place, Verification } from "../../../shared/protocol/run.ts";
import { plain } from "../../../shared/util/text.ts";
import { describeApp } from "../../../shared/view/app.ts";
import { describeDepth, describeSurvivors, placeOfSurvivor } from "../../../shared/view/depth.ts";
import { block, code, text } from "../../../shared/view/markdown.ts";

const SHOWN_TESTS = 30;
const REASON_CHARACTERS = 20_000;

/** Markdown. `advice` says what the author can do about a refusal. */
export function jobSummary(
  { passed, proof, reasons, evidence, gate, warnings = [] }: Verification,
  advice: string[],
): string {
  const list = (title: string, items: readonly string[] = []): string | false => {
    const more = items.length > SHOWN_TESTS ? [`- and ${items.length - SHOWN_TESTS} more`] : [];
    return (
      items.length > 0 &&
      [`${title}\n`, ...items.slice(0, SHOWN_TESTS).map((item) => `- ${code(item)}`), ...more].join("\n")
    );
  };
  const facts = [...describeDepth(evidence ?? {}), ...describeApp(evidence ?? {}), ...warnings];
  const survivors = describeSurvivors(evidence ?? {});
  const parts = [
    `## Foreman: ${passed ? (proof ?? "nothing to prove") : "not proven"}`,
    evidence?.note && text(evidence.note),
    gate && `Gate: ${code(gate)}`,
    ...reasons.map((reason) => `### ${code(reason.code)}\n\n${block(reason.message, REASON_CHARACTERS)}`),
    ...advice,
    list("These tests fail without the change, and pass with it:", evidence?.witnesses),
    facts.map((fact) => `- ${text(fact)}`).join("\n"),
    survivors.length > 0 && `No test noticed these changes:\n\n${block(survivors.join("\n"), REASON_CHARACTERS)}`,
    list("Tests that changed:", evidence?.tests?.changed),
    list("Tests that are gone:", evidence?.tests?.removed),
    list("Checks that it switches off:", evidence?.silenced),
    list("Flaky tests:", evidence?.flaky_tests),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

/** Workflow commands, a line each. */
export function annotations({ reasons, evidence }: Verification): string[] {
  const errors = reasons.flatMap(({ code: title, message, places = [] }) =>
    places.length > 0
      ? places.map((place) => mark("error", title, place))
      : command("error", { title }, message.split("\n")[0] ?? ""),
  );
  const survivors = evidence?.depth?.survivors.map((one) => mark("warning", "Surviving mutant", placeOfSurvivor(one)));
  const unreached = evidence?.depth?.not_run.map((range) => {
    const [, file = "", line = "", endLine = line] = /^(.*):(\d+)(?:-(\d+))?$/s.exec(range) ?? [];
    return command("notice", { title: "Not run", file, line, endLine }, "The gate does not run these changed lines.");
  });
  return [...errors, ...(survivors ?? []), ...(unreached ?? [])];
}

function mark(level: string, title: string, { file, line, message }: Place): string {
  return command(level, { title, file, line: String(line) }, message);
}

function command(name: string, properties: Record<string, string>, message: string): string {
  const escaped = (words: string, special: RegExp): string => plain(words).replace(special, encodeURIComponent);
  const listed = Object.entries(properties).map(([key, value]) => `${key}=${escaped(value, /[%\n:,]/g)}`);
  return `::${name} ${listed.join(",")}::${escaped(message, /[%\n]/g)}`;
}

/** The runner obeys any line of a step's output that looks like a command, and this text quotes the change's tests. */
export function withoutCommands(output: string): string {
  const token = crypto.randomUUID();
  return `::stop-commands::${token}\n${output}\n::${token}::`;
}
