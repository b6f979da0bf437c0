// Opens one address of the app. What is no page needs no browser.

import type { Browser, Page } from "playwright";
import type { DriverSetup, LookOrder, PageView } from "./messages.ts";
import { NO_BROWSER } from "./messages.ts";
import { DESKTOP, outlineOf, pathOf, Watcher } from "./view.ts";

const LOAD_MS = 60_000;
const TEXT_CHARACTERS = 1500;
/** Following such a link would change the app's data. */
const HAS_EFFECT = /log-?(out|off)|sign-?out|delete|remove|destroy|reset|toggle/i;

export async function look({ path, links }: LookOrder, appUrl: string, setup: DriverSetup): Promise<PageView> {
  const url = new URL(path, appUrl).href;
  const plain = await fetched(url);
  if (!plain.isPage) return plain;
  if (!setup.browser) return { ...plain, unseen: NO_BROWSER };
  let browser: Browser | undefined;
  try {
    const { chromium } = await import("playwright");
    browser = await chromium.launch({ executablePath: setup.browser });
    let { page, watcher } = await open(browser, url);
    // A development server may fail the first load, while it prepares its dependencies.
    if (watcher.hasErrors) ({ page, watcher } = await open(browser, url));
    const view = await watcher.view(page, plain.status);
    return { ...view, outline: [view.outline, ...(await linkedOutlines(page, watcher, links))].join("\n\n") };
  } catch (error) {
    const [cause] = String(error).split("\n");
    return browser
      ? { ...plain, errors: [`The page cannot be opened. ${cause}`] }
      : { ...plain, unseen: `The browser does not start. ${cause}` };
  } finally {
    await browser?.close();
  }
}

async function fetched(url: string): Promise<PageView> {
  const options = { headers: { accept: "text/html,*/*" }, signal: AbortSignal.timeout(LOAD_MS) };
  // It may send its visitors to a login on another machine, which is out of reach.
  const response = await fetch(url, options)
    .catch(() => fetch(url, { ...options, redirect: "manual" }))
    .catch(() => null);
  const type = response?.headers.get("content-type") ?? "";
  const text = /json|text\/(plain|html)|^$/.test(type) ? await response?.text().catch(() => "") : type;
  return {
    path: pathOf(url),
    status: response?.status ?? 0,
    isPage: type.includes("html") && !response?.headers.has("location"),
    outline: text?.slice(0, TEXT_CHARACTERS) ?? "",
    pictures: {},
    errors: [],
    consoleErrors: [],
    unreached: [],
    unreadable: [],
    accessibility: [],
  };
}

async function open(browser: Browser, url: string): Promise<{ page: Page; watcher: Watcher }> {
  const context = await browser.newContext({ viewport: DESKTOP, ignoreHTTPSErrors: true });
  const watcher = new Watcher(context);
  const page = await context.newPage();
  await page.goto(url, { timeout: LOAD_MS });
  await watcher.settle(page);
  return { page, watcher };
}

async function linkedOutlines(page: Page, watcher: Watcher, most: number): Promise<string[]> {
  const here = page.url();
  const targets: string[] = await page.evaluate("[...document.links].map((link) => link.href)");
  const isOwn = (url: string): boolean =>
    url !== here && url.startsWith(`${new URL(here).origin}/`) && !url.endsWith("#");
  const outlines: string[] = [];
  await page.setViewportSize(DESKTOP);
  for (const url of [...new Set(targets)].filter((one) => isOwn(one) && !HAS_EFFECT.test(one)).slice(0, most)) {
    const outline = await page
      .goto(url, { timeout: LOAD_MS })
      .then(() => watcher.settle(page))
      .then(() => outlineOf(page))
      .catch(() => "It cannot be opened.");
    outlines.push(`At ${pathOf(url)}:\n${outline}`);
  }
  return outlines;
}
