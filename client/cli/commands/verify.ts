import { appendFileSync } from "node:fs";
import type { Command } from "commander";
import { EXIT_INCOMPLETE } from "../../../shared/protocol/errors.ts";
import type { Reason, Verification } from "../../../shared/protocol/run.ts";
import { indent, oneLine, plain } from "../../../shared/util/text.ts";
import { describeApp, describePictures, picturesIn } from "../../../shared/view/app.ts";
import { describeDepth, describeSurvivors } from "../../../shared/view/depth.ts";
import type { Invocation } from "../invocation.ts";
import { readDocument } from "../invocation.ts";
import { longCall } from "../long-call.ts";
import { optionsFrom, withOptions } from "../option-flags.ts";
import { confirmScope } from "../scope.ts";
import { paint, paragraphs } from "../terminal.ts";
import { annotations, jobSummary, withoutCommands } from "../views/github-actions.ts";

const VERIFY_EXAMPLES = `
Examples:
  foreman verify                                             uncommitted work, by the tests in it
  foreman verify --gate 'node --test test/tax.test.js'       uncommitted work, against HEAD
  foreman verify --walkthrough dark.spec.js                  a change that shows in the running app
  foreman verify --gate 'pytest tests/test_tax.py' --base origin/main      a branch, in CI`;

type Advice = Partial<Record<Reason["code"], string>>;

const ADVICE: Advice = {
  passes_without_change: "If the change is committed, name its --base. If it adds no behaviour, pass --keep.",
  tests_amended:
    "If the change means to alter that behaviour, name its tests with --may-amend. Tests that still pass can be removed only with --keep as well.",
};

const ACTION_ADVICE: Advice = {
  passes_without_change: "If the change adds no behaviour, set the action's input `keep` to true.",
  tests_amended:
    "Tests that still pass can be removed only with the action's input `keep`, and in files that `may-amend` names.",
};

export function addVerify(program: Command, cli: Invocation): void {
  const verify = program
    .command("verify")
    .description("prove the working tree against a base, and touch neither")
    .option("--gate <command>", "the tests of this change (default: the active chunk's, or the changed test files)")
    .option("--walkthrough <file>", "a Playwright test that must fail in the base's app, and pass in this one")
    .option("--base <rev>", "what the change is measured from (default: HEAD)")
    .option("--keep", "the change adds no behaviour, so its gate may pass already")
    .option("--may-amend <glob...>", "existing tests that it may change")
    .option("--github-actions", "take any change, as in a pull request; write the job's summary, and mark lines")
    .option("-y, --yes", "do not ask about the folder to work in")
    .addHelpText("after", VERIFY_EXAMPLES);
  withOptions(verify, [
    "package",
    "setup",
    "sweep",
    "copy",
    "gate_timeout",
    "depth_runs",
    "depth_timeout",
    "sandbox",
  ]).action(
    async (flags: {
      gate?: string;
      walkthrough?: string;
      base?: string;
      keep?: boolean;
      mayAmend?: string[];
      githubActions?: boolean;
      package?: string;
      yes?: boolean;
    }) => {
      await confirmScope(cli, ".", flags);
      const { gate, base, keep, mayAmend } = flags;
      const walkthrough = flags.walkthrough && (await readDocument(flags.walkthrough, "walkthrough")).text;
      const claim = { gate, walkthrough, base, kind: keep ? "keep" : "change", may_amend: mayAmend } as const;
      const request = { caller: cli.caller, ...claim, any_change: flags.githubActions, options: optionsFrom(flags) };
      const result = await longCall(cli, "tree/verify", request);
      const { verification } = result;
      const advice = verification.reasons.flatMap(
        ({ code }) => (flags.githubActions ? ACTION_ADVICE : ADVICE)[code] ?? [],
      );
      const shown = paragraphs(
        !gate && verification.gate && paint("quiet", `Gate: ${oneLine(verification.gate)}`),
        describeVerification(verification),
        ...(verification.warnings ?? []).map((warning) => paint("quiet", plain(warning))),
        ...new Set(advice),
      );
      const summaryFile = flags.githubActions && process.env.GITHUB_STEP_SUMMARY;
      if (summaryFile) appendFileSync(summaryFile, jobSummary(verification, [...new Set(advice)]));
      cli.print(result, () =>
        flags.githubActions ? [withoutCommands(shown), ...annotations(verification)].join("\n") : shown,
      );
      if (!result.verification.passed) process.exitCode = EXIT_INCOMPLETE;
    },
  );
}

export function addAudit(run: Command, cli: Invocation): void {
  run
    .command("audit")
    .description("prove a finished run again from its commits, with no model")
    .argument("<run>")
    .action(async (id: string) => {
      const { audit } = await longCall(cli, "run/audit", { run: id, caller: cli.caller });
      const cards = audit.cards.map(
        (card) =>
          `${card.id}  ${card.passed ? paint("good", `✓ ${card.proof ?? "placeholder"}`) : describeVerification(card)}`,
      );
      const verdict = paint(
        audit.passed ? "good" : "bad",
        `The audit of ${audit.commit.slice(0, 7)} ${audit.passed ? "passes" : "fails"}.`,
      );
      cli.print({ audit }, () => paragraphs(cards.join("\n"), describeReasons(audit.reasons), verdict));
      if (!audit.passed) process.exitCode = EXIT_INCOMPLETE;
    });
}

const SHOWN_TESTS = 10;

export function describeVerification({ passed, proof, reasons, evidence }: Verification): string {
  if (!passed) return `${paint("bad", "✗ not proven")}\n${indent(describeReasons(reasons))}`;
  const list = (title: string, items: string[] = []): string[] => {
    const more = items.length > SHOWN_TESTS ? [`  and ${items.length - SHOWN_TESTS} more`] : [];
    return items.length > 0 ? [title, ...items.slice(0, SHOWN_TESTS).map((item) => `  ${oneLine(item)}`), ...more] : [];
  };
  const survivors = describeSurvivors(evidence ?? {});
  return [
    `${paint("good", `✓ ${proof ?? "nothing to prove"}`)}  ${oneLine(evidence?.note ?? "")}`.trimEnd(),
    ...list("These tests fail without the change:", evidence?.witnesses),
    ...describeDepth(evidence ?? {}),
    ...describeApp(evidence ?? {}),
    ...describePictures(picturesIn(evidence ?? {})),
    ...(survivors.length > 0 ? ["No test noticed these changes:", indent(survivors.join("\n"))] : []),
    ...list("Test files that were amended:", evidence?.amended_tests),
    ...list("Tests that changed:", evidence?.tests?.changed),
    ...list("Tests that are gone:", evidence?.tests?.removed),
    ...list("Checks that it switches off:", evidence?.silenced),
    ...list("Flaky:", evidence?.flaky_tests),
  ].join("\n");
}

function describeReasons(reasons: readonly Reason[]): string {
  return reasons
    .flatMap(({ code, message, pictures }) => [plain(`${code}: ${message}`), ...describePictures(pictures)])
    .join("\n");
}
