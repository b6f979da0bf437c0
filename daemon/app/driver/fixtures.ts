// What a walkthrough gets when it imports `@playwright/test`: Playwright's own, with each test's last page recorded.

import { test as plainTest } from "playwright/test";
import type { WalkOrder } from "./messages.ts";
import { NO_BROWSER, WALK_VARIABLE } from "./messages.ts";
import { pathOf, Watcher } from "./view.ts";

export { chromium, devices, expect, request } from "playwright/test";

const order: Omit<WalkOrder, "content"> & { hasBrowser: boolean } = JSON.parse(process.env[WALK_VARIABLE] ?? "{}");

const watched = plainTest.extend({
  async context({ context, baseURL }, use, info) {
    const watcher = new Watcher(context);
    await use(context);
    const page = context.pages().at(-1);
    const end = order.endsAt?.[info.titlePath.slice(1).join(" > ")];
    if (page && end && pathOf(page.url()) !== end) await page.goto(new URL(end, baseURL).href).catch(() => null);
    // A page that hangs has failed its test already.
    const view =
      page?.url().startsWith("http") && order.hasViews ? await watcher.view(page, 200).catch(() => null) : null;
    await info.attach("foreman", { body: JSON.stringify({ view, hasWritten: watcher.hasWritten }) });
  },
});

const refuse = (): Promise<never> => Promise.reject(new Error(NO_BROWSER));

export const test = order.hasBrowser
  ? watched
  : // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    plainTest.extend({ browser: [({}, _use) => refuse(), { scope: "worker" }] });

export default test;
