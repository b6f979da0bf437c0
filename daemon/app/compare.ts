// What a change has done to a page, given the same page on the base. Pure.

import type { Picture } from "../../shared/protocol/app.ts";
import { bullets } from "../../shared/util/faults.ts";
import { count, oneLine, some } from "../../shared/util/text.ts";
import { GETTING_A_BROWSER } from "./browser.ts";
import type { PageView } from "./driver/messages.ts";

const SHOWN = 8;

/** Ports, ids and the hashes in a bundle's name differ from one start to the next. */
function withoutNumbers(message: string): string {
  return message.replace(/[\w-]*\d[\w-]*|(?<=[-.])[\w-]{8}(?=\.js)/g, "");
}

function added(before: readonly string[] = [], after: readonly string[]): string[] {
  const old = new Set(before.map(withoutNumbers));
  return after.filter((message) => !old.has(withoutNumbers(message))).map((message) => oneLine(message, 300));
}

function isMissingMore(before: PageView | null, after: PageView): boolean {
  return after.unreached.some(({ address }) => !before?.unreached.some((old) => old.address === address));
}

/** A page may throw for want of a script that confinement keeps from it, which is not the change's fault. */
export function newErrors(before: PageView | null, after: PageView): string[] {
  const scripts = after.unreached.flatMap(({ address, isScript }) => (isScript ? address : []));
  if (scripts.length > 0 && isMissingMore(before, after)) return [];
  return added(before?.errors, after.errors).filter((error) => !scripts.some((script) => mayComeFrom(error, script)));
}

/** A library's global is named after it, or is as short as `$`. What it would add to an object cannot be known. */
function mayComeFrom(error: string, missingScript: string): boolean {
  const name = /ReferenceError: (\S+) is not defined/.exec(error)?.[1]?.toLowerCase();
  if (name === undefined) return /of undefined|is not a (function|constructor)|before initialization/.test(error);
  const words = missingScript.toLowerCase().match(/[a-z]{4,}/g) ?? [];
  return name.length <= 4 || words.some((word) => word.includes(name) || name.includes(word));
}

/** In a sentence; null if the change has made no text nearly invisible. */
export function newlyUnreadable(before: PageView | null, after: PageView): string | null {
  // Its colours may be in a style sheet that did not come.
  if (isMissingMore(before, after)) return null;
  const isOld = ({ text, colours }: PageView["unreadable"][number]): boolean =>
    before?.unreadable.some((old) => old.text === text || old.colours === colours) ?? false;
  const texts = after.unreadable.filter((one) => !isOld(one)).map(({ text, colours }) => `${text} is ${colours}`);
  return texts.length > 0 ? `This text at ${after.path} can hardly be seen:\n${bullets(texts.slice(0, SHOWN))}` : null;
}

/** What a reviewer should know, and nothing is refused for. */
export function newFaults(before: PageView | null, after: PageView): string[] {
  const placesBefore = (rule: string): number => before?.accessibility.find((old) => old.rule === rule)?.places ?? 0;
  const accessibility = after.accessibility.flatMap(({ rule, help, places }) => {
    const more = places - placesBefore(rule);
    return more > 0 ? `${help} (${rule}, ${count(more, "new place")})` : [];
  });
  const errors = added(
    [...(before?.errors ?? []), ...(before?.consoleErrors ?? [])],
    [...after.errors, ...after.consoleErrors],
  );
  return [...accessibility, ...errors.map((error) => `In the console: ${error}`)]
    .slice(0, SHOWN)
    .map((fault) => `At ${oneLine(after.path, 80)}: ${fault}`);
}

/** What kept a page from being seen as its users see it; empty if nothing did. */
export function limitsOf({ unseen, unreached }: PageView): string {
  if (unseen) return `The page was only fetched, and its scripts were not run. ${unseen} ${GETTING_A_BROWSER}`;
  const hosts = [...new Set(unreached.map(({ address }) => address.replace(/\/.*/, "")))];
  if (hosts.length === 0) return "";
  return `The page was seen without its scripts and styles from ${some(hosts)}. To allow them, list those under \`network\` in .foreman/config.yaml.`;
}

export function picturesOf(name: string, before: PageView | null, after: PageView): Picture[] {
  return Object.entries(after.pictures).map(([width, picture]) => ({
    name: `${oneLine(name, 80)} (${width})`,
    before: before?.pictures[width] ?? null,
    after: picture,
  }));
}
