// An app that started on the base, and showed its first page, must still do so. No model takes part.

import type { Sight } from "../../shared/protocol/app.ts";
import { bullets } from "../../shared/util/faults.ts";
import { digest } from "../../shared/util/paths.ts";
import { oneLine } from "../../shared/util/text.ts";
import type { Finding } from "../ledger/records.ts";
import { SetupFailed } from "../workspaces/setup-failed.ts";
import type { Apps, FirstPage, Use } from "./apps.ts";
import { limitsOf, newErrors, newFaults, newlyUnreadable, picturesOf } from "./compare.ts";
import type { PageView } from "./driver/messages.ts";
import type { AppAt } from "./find.ts";
import { appsOf } from "./find.ts";

/** A person accepts a broken app by this name. */
export const THE_APP = "the app";

export interface SmokeTest {
  finding: Finding | null;
  /** Absent where there is nothing to show or to say. */
  sight?: Sight;
  /** Why the app could not be tried, if so. */
  untried?: string;
}

/** `ofBase` may know the base already. */
export async function smokeTest(
  apps: Apps,
  change: { base: string; commit: string },
  use: Use,
  ofBase: Apps = apps,
): Promise<SmokeTest> {
  const both = await appsOf(apps.parts.project, change);
  if (!both) return { finding: null };
  const known = both.before && (await ofBase.knownFirstPage(both.before));
  if (known?.failure) return untried(`The app does not start on the base either. ${known.failure.message}`);
  const [before, after] = await allEnded([
    both.before && firstPageOfBase(ofBase, both.before, { ...use, keeps: use.keeps && ofBase === apps }),
    apps.firstPage(both.after, use),
  ]);

  if (before?.failure) return untried(`The app does not start on the base either. ${before.failure.message}`);
  // A new app may need what is not granted here, and a port that is taken is nobody's fault.
  if (after.failure && (!before || after.failure.kind === "taken"))
    return untried(`The app does not start. ${after.failure.message}`);
  const started = `The app, started with \`${both.after.app.start}\`,`;
  if (after.failure) return broken(`${started} no longer comes up. ${after.failure.message}`);
  if (before && after.listeners < Math.min(before.listeners, both.after.app.listeners ?? 1))
    return broken(`${started} has a part that no longer answers: ${after.listeners} do, of ${before.listeners}.`);
  return ofFirstPage(before?.view ?? null, after.view);
}

/** Both end before either's failure is thrown, so that nothing outlives the job. */
export async function allEnded<A, B>(both: [A | Promise<A>, B | Promise<B>]): Promise<[A, B]> {
  await Promise.allSettled(both);
  return Promise.all(both) as Promise<[A, B]>;
}

export async function firstPageOfBase(apps: Apps, base: AppAt, use: Use): Promise<FirstPage> {
  const page = await apps.firstPage(base, use).catch((error: unknown): FirstPage => {
    if (error instanceof SetupFailed) return { failure: { kind: "ended", message: "Its set-up fails." } };
    throw error;
  });
  if (page.failure?.kind === "silent") apps.giveUpOn(base);
  return page;
}

function untried(why: string): SmokeTest {
  const note = oneLine(why, 600);
  return { finding: null, untried: note, sight: { pictures: [], faults: [], note } };
}

function broken(message: string, pictures?: Sight["pictures"]): SmokeTest {
  return { finding: { code: "app_broken", message, failing: [THE_APP], pictures } };
}

function ofFirstPage(before: PageView | null, after: PageView): SmokeTest {
  const pictures = picturesOf("The first page", before, after);
  const isBroken = ({ status }: PageView): boolean => status === 0 || status >= 500;
  const isGone = before?.isPage && before.status < 400 && after.status === 404;
  if (before && !isBroken(before) && (isBroken(after) || isGone)) {
    const what = after.status === 0 ? "gives no answer" : `answers with HTTP ${after.status}`;
    return broken(`The app's first page now ${what}.\n${after.outline.slice(0, 1000)}`.trim(), pictures);
  }
  const errors = newErrors(before, after);
  if (errors.length > 0) return broken(`The app's first page now fails in the browser:\n${bullets(errors)}`, pictures);

  const unreadable = newlyUnreadable(before, after);
  const looksDifferent = pictures.some((picture) => picture.before !== picture.after);
  const sight = {
    pictures: looksDifferent && !unreadable ? pictures : [],
    faults: newFaults(before, after),
    note: limitsOf(after),
  };
  const isBlank = sight.pictures.length + sight.faults.length === 0 && !sight.note;
  const finding: Finding | null = unreadable
    ? { code: "walkthrough_failed", message: unreadable, pictures, about: { tests: [], waiver: digest(unreadable) } }
    : null;
  return { finding, sight: isBlank ? undefined : sight };
}
