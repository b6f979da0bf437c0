// What was seen in the running app, in the same words in every view.

import type { Picture, Walkthrough } from "../protocol/app.ts";
import type { Card, Evidence } from "../protocol/run.ts";
import { oneLine, some } from "../util/text.ts";

type Seen = Pick<Evidence, "first_page" | "walkthrough">;

/** A line each. */
export function describeApp({ first_page, walkthrough }: Seen): string[] {
  return [
    walkthrough && `Walkthrough: ${describeWalkthrough(walkthrough)}`,
    first_page?.note && `Smoke test: ${first_page.note}`,
    ...appFaultsIn({ first_page, walkthrough }).map((fault) => `New in the app. ${fault}`),
  ].flatMap((line) => (line ? oneLine(line, 800) : []));
}

function describeWalkthrough({ outcome, tests, note, kept }: Walkthrough): string {
  if (outcome === "void") return `void. ${note}`;
  const names = some(tests.map((name) => `"${name}"`));
  if (outcome === "failed") return `${names} failed, and the arbiter ruled the examiner wrong.`;
  return `${names} passed in the running app${kept ? `, kept as ${kept}` : ""}. ${note}`;
}

export function appFaultsIn({ first_page, walkthrough }: Seen): string[] {
  return [...new Set([...(first_page?.faults ?? []), ...(walkthrough?.faults ?? [])])];
}

export function picturesIn({ first_page, walkthrough }: Seen): Picture[] {
  return [...(walkthrough?.pictures ?? []), ...(first_page?.pictures ?? [])];
}

/** Those of its landed work, or else those of its last refusal. */
export function picturesShown({ evidence, attempts }: Pick<Card, "evidence" | "attempts">): Picture[] {
  return evidence ? picturesIn(evidence) : (attempts.at(-1)?.reasons.flatMap(({ pictures = [] }) => pictures) ?? []);
}

/** For a terminal, which can only name their files. */
export function describePictures(pictures: readonly Picture[] = []): string[] {
  return pictures.flatMap(({ name, before, after }) => [
    oneLine(name),
    ...(before ? [`  before ${oneLine(before)}`] : []),
    `  after  ${oneLine(after)}`,
  ]);
}
