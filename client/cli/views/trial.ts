import type { Check } from "../../../shared/protocol/methods.ts";
import type { Trial } from "../../../shared/protocol/trial.ts";
import { count, oneLine, some } from "../../../shared/util/text.ts";
import { describeSource } from "../../../shared/view/commands.ts";
import { describeDuration } from "../../../shared/view/describe.ts";

const SHOWN_TESTS = 10;

function check(name: string, status: Check["status"], detail: string, remedy: string | null = null): Check {
  return { name, status, detail, remedy };
}

function listed(name: string, items: readonly string[], meaning: string): Check[] {
  const shown = some(
    items.map((item) => oneLine(item)),
    SHOWN_TESTS,
  );
  return items.length > 0 ? [check(name, "warning", shown, meaning)] : [];
}

function describeMs(ms: number): string {
  return ms < 10_000 ? `${(ms / 1000).toFixed(1)}s` : describeDuration(ms);
}

/** A project's trial, as lines of `doctor`. */
export function trialChecks(trial: Trial): Check[] {
  const { setup, flaky_tests, needed_files, checks, left_out_steps, notes } = trial;
  return [
    check("project", "ok", `${trial.repo_path} at ${trial.commit.slice(0, 7)}`),
    ...notes.map((note) => check("version", "warning", note)),
    setup ? commandCheck("set-up", setup) : check("set-up", "absent", "Nothing to install."),
    ...sweepChecks(trial),
    ...listed("flaky", flaky_tests, "They failed in one sweep of two."),
    ...listed(
      "ignored files",
      needed_files,
      "More fails without them, so list them under `copy`. The above is with them.",
    ),
    ...(checks.length > 0 || setup?.failure
      ? checks.map(projectCheck)
      : [check("check", "absent", "No build, type check or linter is known.")]),
    ...(trial.app ? [appCheck(trial.app)] : []),
    ...left_out_steps.map(({ command, reason }) => check("left out", "absent", `${oneLine(command)} (${reason})`)),
  ];
}

function commandCheck(name: string, { command, source, durations_ms, failure }: NonNullable<Trial["setup"]>): Check {
  const times = durations_ms.map(describeMs);
  const status = failure ? "problem" : times.length > 0 ? "ok" : "absent";
  return check(name, status, `${oneLine(command)} (${source}): ${times.join(", then ") || "not run"}`, failure);
}

function sweepChecks({ sweep, passed_tests, failing_tests, needed_files }: Trial): Check[] {
  if (!sweep)
    return [check("sweep", "warning", "None is known.", "Name the command that runs all tests with --sweep.")];
  const ran = commandCheck("sweep", sweep);
  if (ran.status !== "ok") return [ran];
  if (passed_tests === 0 && failing_tests.length > 0) {
    ran.status = "warning";
    ran.remedy = "No test passes here, so it could see no regression.";
  } else if (needed_files.length > 0) {
    ran.status = "warning";
    ran.remedy = `A run would stop to ask for ${some(needed_files)}.`;
  }
  const results =
    passed_tests === null
      ? check("tests", "warning", "Only the exit code counts.", "A test that is skipped or removed goes unnoticed.")
      : check("tests", passed_tests > 0 ? "ok" : "warning", `${count(passed_tests, "test")} passed`);
  return [ran, results, ...listed("failing", failing_tests, "They failed twice. No card is blamed for them.")];
}

function projectCheck({ command, from, paths, duration_ms, fails, unheld }: Trial["checks"][number]): Check {
  const time = duration_ms === null ? "not tried" : describeMs(duration_ms);
  const detail = `${oneLine(command, 200)} (${describeSource({ source: "project", from, paths })}): ${time}`;
  if (!fails) return check("check", duration_ms === null ? "absent" : "ok", detail);
  const meaning = unheld
    ? `No card can be held to it. ${unheld}`
    : "It fails already. A card may add nothing to its diagnostics.";
  return check("check", "warning", detail, meaning);
}

function appCheck({ command, from, duration_ms, failure, faults }: NonNullable<Trial["app"]>): Check {
  const detail = `${oneLine(command, 200)} (from ${from}): ${describeMs(duration_ms)}`;
  if (!failure) return check("app", faults.length > 0 ? "warning" : "ok", detail, faults.join("\n") || null);
  const advice =
    "It does not start, so no card can be held to it. Say how under `app` in .foreman/config.yaml, or set `app: off`.";
  return check("app", "warning", detail, `${advice}\n${failure}`);
}
