// A walkthrough counts like any witness: it must fail on the base, and pass with the change, twice.

import type { Walkthrough } from "../../shared/protocol/app.ts";
import { bullets } from "../../shared/util/faults.ts";
import { digest } from "../../shared/util/paths.ts";
import { indent, some } from "../../shared/util/text.ts";
import type { Job } from "../host/work-log.ts";
import type { Finding } from "../ledger/records.ts";
import type { Apps, Walked } from "./apps.ts";
import { GETTING_A_BROWSER } from "./browser.ts";
import { limitsOf, newErrors, newFaults, newlyUnreadable, picturesOf } from "./compare.ts";
import type { PageView, WalkedTest } from "./driver/messages.ts";
import type { AppAt } from "./find.ts";
import { appAt, appsOf } from "./find.ts";
import { allEnded, firstPageOfBase } from "./smoke-test.ts";

/** Generous, as only a walkthrough that fails waits this long, and a busy machine must not make one fail. */
const PATIENCE_MS = 10_000;
/** On the base a failure is expected. Each step may take twice as long there as the whole test did with the change. */
const LEAST_PATIENCE_MS = 1500;
const PICTURED_TESTS = 2;
const IS_LOST =
  /locator\.\w+: Timeout|page\.waitFor\w+: Timeout|strict mode violation|element\(s\) not found|^TypeError/;
/** Only what no answer of the app can cause. A `SyntaxError` may come from reading an error page as JSON. */
const IS_WRONG =
  /^ReferenceError|^TypeError: (page|request|context|.*\bexpect)\b.* is not a function|while parsing|has unknown parameter/;

export interface WalkthroughOrder {
  base: string;
  commit: string;
  content: string;
  /** False for work with no new behaviour, where it need only pass. */
  mustFailOnBase: boolean;
}

export interface WalkthroughResult extends Walkthrough {
  /** What its author could mend. */
  advice?: string;
  /** It is void because it passes on the base. */
  isIdle?: boolean;
}

export function voidWalkthrough(note: string, content = ""): Walkthrough {
  return { outcome: "void", note, content, tests: [], pictures: [], faults: [] };
}

function failedIn({ tests }: Walked): WalkedTest[] {
  return tests.filter(({ status }) => status === "failed");
}

function testIn(walked: Walked | null, name: string): WalkedTest | undefined {
  return walked?.tests.find((test) => test.name === name);
}

export async function walkThrough(apps: Apps, order: WalkthroughOrder, job: Job): Promise<WalkthroughResult> {
  const { content } = order;
  const both = await appsOf(apps.parts.project, order);
  if (!both) return voidWalkthrough("No app is known. Name one under `app` in .foreman/config.yaml.", content);
  const use = { job, keeps: true };
  job.log.heading("the walkthrough");
  const first = await apps.walk(both.after, { content, patienceMs: PATIENCE_MS, hasViews: true }, use);
  if (first.failure) return voidWalkthrough(`The app does not start. ${first.failure.message}`, content);
  const fault =
    first.fault ?? failedIn(first).find(({ message }) => IS_WRONG.test(message.split("\n")[0] ?? ""))?.message;
  if (fault)
    return {
      ...voidWalkthrough(`It does not run. ${fault}`, content),
      advice: `The walkthrough does not run: ${fault}`,
    };
  if (first.tests.every(({ status }) => status === "unseen")) return voidWalkthrough(unseenIn(first), content);

  const [second, before] = await allEnded([
    apps.walk(both.after, { content, patienceMs: PATIENCE_MS, hasViews: false }, use),
    both.before && walkBase(apps, both.before, content, first, job),
  ]);
  const result = judge(order, { first, second, before });
  job.log.write(`The walkthrough ${result.outcome === "void" ? "is void" : result.outcome}. ${result.note}`);
  return result;
}

async function walkBase(apps: Apps, base: AppAt, content: string, changed: Walked, job: Job): Promise<Walked> {
  const use = { job, keeps: true, isRemembered: true };
  const { failure } = await firstPageOfBase(apps, base, use);
  if (failure) return { failure, tests: [], fault: null };
  const slowestMs = Math.max(...changed.tests.map(({ durationMs }) => durationMs));
  const patienceMs = Math.min(PATIENCE_MS, Math.max(LEAST_PATIENCE_MS, 2 * slowestMs));
  const endsAt = Object.fromEntries(changed.tests.flatMap(({ name, view }) => (view ? [[name, view.path]] : [])));
  return apps.walk(base, { content, patienceMs, hasViews: true, endsAt }, use);
}

function unseenIn({ tests }: Walked): string {
  const names = tests.flatMap(({ name, status }) => (status === "unseen" ? name : []));
  return names.length > 0 ? `Not tried, as no browser starts here: ${some(names)}. ${GETTING_A_BROWSER}` : "";
}

interface Walks {
  first: Walked;
  second: Walked;
  /** Null where the base has no app. */
  before: Walked | null;
}

function judge({ content, mustFailOnBase }: WalkthroughOrder, { first, second, before }: Walks): WalkthroughResult {
  const ran = first.tests.filter(({ status }) => status !== "unseen");
  const failed = failedIn(first).filter(({ name }) => testIn(second, name)?.status === "failed");
  const pages = [...new Set([...failed, ...ran])].flatMap(({ name, view }) =>
    view ? { name, after: view, old: testIn(before, name)?.view ?? null } : [],
  );
  const seen = {
    content,
    pictures: pages.slice(0, PICTURED_TESTS).flatMap(({ name, old, after }) => picturesOf(name, old, after)),
    faults: [...new Set(pages.flatMap(({ old, after }) => newFaults(old, after)))],
  };
  if (failed.length > 0) return { ...seen, ...failureAmong(failed) };

  const flaky = ran.filter(({ name, status }) => testIn(second, name)?.status !== status).map(({ name }) => name);
  if (flaky.length > 0 || before?.failure?.kind === "taken") {
    const note =
      flaky.length > 0
        ? `It is flaky: ${some(flaky)} passed only once in two runs.`
        : "The app's port was taken on the base.";
    return { ...seen, outcome: "void", tests: [], note, advice: flaky.length > 0 ? note : undefined };
  }
  const harmed = pages.flatMap(({ name, old, after }) => harmTo(old, after).map((harm) => ({ name, harm })));
  if (harmed.length > 0) {
    const note = [...new Set(harmed.map(({ harm }) => harm))].join("\n");
    return { ...seen, outcome: "failed", tests: [...new Set(harmed.map(({ name }) => name))], note };
  }
  const tests = ran
    .map(({ name }) => name)
    .filter((name) => !mustFailOnBase || testIn(before, name)?.status !== "passed");
  if (tests.length === 0) {
    const note = "It passes without the change too.";
    const advice = `The walkthrough shows nothing. ${note} Assert what the card adds.`;
    return {
      ...seen,
      outcome: "void",
      tests,
      note: `${note} ${unseenIn(first)}`.trim(),
      advice,
      isIdle: !unseenIn(first),
    };
  }
  const limits = new Set([unseenIn(first), ...pages.map(({ after }) => limitsOf(after))]);
  return { ...seen, outcome: "passed", tests, note: [...limits].join(" ").trim() };
}

function failureAmong(failed: readonly WalkedTest[]): Pick<WalkthroughResult, "outcome" | "tests" | "note" | "advice"> {
  const describe = ({ name, message, view }: WalkedTest): string =>
    `${name}\n${indent([message.trim(), ...(view?.errors ?? [])].join("\n"), "    ")}`;
  const lost = failed.find(({ message }) => IS_LOST.test(message));
  const where = lost?.view ? `\nThe page at ${lost.view.path} was:\n${lost.view.outline.slice(0, 4000)}` : "";
  return {
    outcome: "failed",
    tests: failed.map(({ name }) => name),
    note: failed.map(describe).join("\n"),
    advice: lost && `The walkthrough did not find its way in "${lost.name}":\n${lost.message.slice(0, 600)}${where}`,
  };
}

/** What fails a walkthrough although its assertions hold. */
function harmTo(before: PageView | null, after: PageView): string[] {
  const errors = newErrors(before, after);
  const thrown =
    errors.length > 0 ? [`On the way to ${after.path}, the browser meets new errors:\n${bullets(errors)}`] : [];
  const unreadable = newlyUnreadable(before, after);
  return unreadable ? [...thrown, unreadable] : thrown;
}

/** On a later tree. It fails only if it does so twice. */
export async function replayWalkthrough(apps: Apps, commit: string, content: string, job: Job): Promise<Walkthrough> {
  const at = await appAt(apps.parts.project, commit);
  const failure = (note: string): Walkthrough => ({ ...voidWalkthrough(note, content), outcome: "failed" });
  if (!at) return failure("No app is found any more.");
  job.log.heading("a landed card's walkthrough");
  const walk = (): Promise<Walked> =>
    apps.walk(at, { content, patienceMs: PATIENCE_MS, hasViews: false }, { job, keeps: true });
  const first = await walk();
  if (first.failure?.kind === "taken") return voidWalkthrough(first.failure.message, content);
  if (first.failure) return failure(`The app does not start. ${first.failure.message}`);
  const second = failedIn(first).length > 0 ? await walk() : first;
  const failed = failedIn(first).filter(({ name }) => testIn(second, name)?.status !== "passed");
  if (failed.length > 0) return { ...failure(failureAmong(failed).note), tests: failed.map(({ name }) => name) };
  const unseen = unseenIn(first);
  return { ...voidWalkthrough(unseen, content), outcome: unseen ? "void" : "passed" };
}

/** An arbiter or a person rules on the file as a whole. */
export function walkthroughFailure({ outcome, tests, note, content, pictures }: Walkthrough): Finding[] {
  if (outcome !== "failed") return [];
  const message = `The walkthrough fails in the running app.\n${note}`;
  const about = { tests, waiver: digest(content) };
  return [{ code: "walkthrough_failed", message, about, pictures: pictures.length > 0 ? pictures : undefined }];
}
