// Sees one page in the browser: its errors, its accessibility, and how it looks.

import { readFileSync } from "node:fs";
import type { AxeResults, RunOptions } from "axe-core";
import type { BrowserContext, Page, Request } from "playwright";
import type { PageView } from "./messages.ts";

export const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 390, height: 844 };
/** A picture goes to models and between machines, so one of a photograph is made smaller until it has this size. */
const PICTURE_BYTES = 170_000;
/** Pale grey on white is about 2, and the least that the accessibility rules accept is 3. */
const INVISIBLE_CONTRAST = 1.5;
const OUTLINE_CHARACTERS = 6000;
const SETTLE_MS = 3000;
const QUIET_MS = 150;
const LISTED = 20;

/** Gathers what goes wrong in a browser context, from now on. */
export class Watcher {
  hasWritten = false;
  readonly #errors = new Set<string>();
  readonly #consoleErrors = new Set<string>();
  readonly #unreached = new Map<string, boolean>();
  readonly #pending = new Set<Request>();
  #busyMs = 0;

  constructor(context: BrowserContext) {
    context.on("weberror", (thrown) => this.#errors.add(`Uncaught ${String(thrown.error()).split("\n")[0]}`));
    context.on("console", (message) => {
      const { url } = message.location();
      const isNoise = url.endsWith("/favicon.ico") || (URL.canParse(url) && !isLocal(url));
      if (message.type() === "error" && !isNoise) this.#consoleErrors.add(message.text().split("\n")[0] ?? "");
    });
    context.on("request", (request) => {
      this.hasWritten ||= !/^(GET|HEAD|OPTIONS)$/.test(request.method()) && isLocal(request.url());
      if (request.resourceType() !== "eventsource") this.#pending.add(request);
    });
    context.on("response", (response) => {
      if (response.status() >= 400) this.#failed(response.request(), `HTTP ${response.status()}`);
    });
    context.on("requestfinished", (request) => this.#ended(request));
    context.on("requestfailed", (request) => {
      const cause = request.failure()?.errorText ?? "";
      // A page that is left drops its requests.
      if (!cause.includes("ERR_ABORTED")) this.#failed(request, cause);
      this.#ended(request);
    });
  }

  #ended(request: Request): void {
    this.#pending.delete(request);
    this.#busyMs = performance.now();
  }

  #failed(request: Request, cause: string): void {
    const { host, pathname } = new URL(request.url());
    const isScript = request.resourceType() === "script";
    if (isLocal(request.url())) {
      if (isScript) this.#errors.add(`The script ${pathname} does not load: ${cause}`);
    } else if (isScript || request.resourceType() === "stylesheet") {
      this.#unreached.set(host + pathname, isScript);
    }
  }

  /** A page that goes on polling is seen as it is after a while. */
  async settle(page: Page): Promise<void> {
    const endMs = performance.now() + SETTLE_MS;
    const isBusy = (): boolean => this.#pending.size > 0 || performance.now() - this.#busyMs < QUIET_MS;
    while (isBusy() && performance.now() < endMs) await page.waitForTimeout(25);
  }

  get hasErrors(): boolean {
    return this.#errors.size > 0;
  }

  async view(page: Page, status: number): Promise<PageView> {
    await this.settle(page);
    const outline = await outlineOf(page);
    // This also brings the page's transitions to their end, so it comes before the colours are read.
    const pictures: Record<string, string> = { desktop: await pictureOf(page) };
    const accessibility = await accessibilityOf(page);
    await page.setViewportSize(PHONE);
    pictures.phone = await pictureOf(page);
    return {
      path: pathOf(page.url()),
      status,
      isPage: true,
      outline,
      pictures,
      errors: [...this.#errors].slice(0, LISTED),
      consoleErrors: [...this.#consoleErrors].slice(0, LISTED),
      unreached: [...this.#unreached].map(([address, isScript]) => ({ address, isScript })),
      ...accessibility,
    };
  }
}

function isLocal(url: string): boolean {
  return /^(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0|)$|\.localhost$/.test(new URL(url).hostname);
}

export function pathOf(url: string): string {
  const { pathname, search, hash } = new URL(url);
  return pathname + search + hash;
}

export async function outlineOf(page: Page): Promise<string> {
  return (await page.locator("html").ariaSnapshot()).slice(0, OUTLINE_CHARACTERS);
}

async function pictureOf(page: Page): Promise<string> {
  let png = await page.screenshot({ animations: "disabled" });
  for (let scale = 0.7; png.length > PICTURE_BYTES && scale > 0.1; scale *= 0.7) {
    const session = await page.context().newCDPSession(page);
    const { pageX, pageY, clientWidth, clientHeight } = (await session.send("Page.getLayoutMetrics")).cssVisualViewport;
    const clip = { x: pageX, y: pageY, width: clientWidth, height: clientHeight, scale };
    png = Buffer.from((await session.send("Page.captureScreenshot", { clip })).data, "base64");
  }
  return `data:image/png;base64,${png.toString("base64")}`;
}

async function accessibilityOf(page: Page): Promise<Pick<PageView, "unreadable" | "accessibility">> {
  await page.evaluate(readFileSync(require.resolve("axe-core/axe.min.js"), "utf8"));
  const run = (runOnly: string[]): Promise<AxeResults> => {
    const options: RunOptions = { runOnly, iframes: false, resultTypes: ["violations", "incomplete"] };
    return page.evaluate(`axe.run(${JSON.stringify(options)})`);
  };
  const usual = await run(["wcag2a", "wcag2aa"]);
  // A style sheet may have other colours for those who prefer a dark screen.
  await page.emulateMedia({ colorScheme: "dark" });
  await page.evaluate("for (const one of document.getAnimations()) if (one instanceof CSSTransition) one.finish()");
  const dark = await run(["color-contrast"]);
  await page.emulateMedia({ colorScheme: "light" });
  const unreadable = new Map([...unreadableIn(dark, ", on a dark screen"), ...unreadableIn(usual, "")]);
  return {
    unreadable: [...unreadable].slice(0, LISTED).map(([text, colours]) => ({ text, colours })),
    accessibility: usual.violations.map(({ id, help, nodes }) => ({ rule: id, help, places: nodes.length })),
  };
}

/** Text in its background's very colour is among what axe leaves to a person. */
function unreadableIn({ violations, incomplete }: AxeResults, when: string): [text: string, colours: string][] {
  const nodes = [...violations, ...incomplete].flatMap(({ id, nodes }) => (id === "color-contrast" ? nodes : []));
  return nodes.flatMap(({ html, any: [check] }): [string, string][] => {
    const { fgColor, bgColor, contrastRatio } = check?.data ?? {};
    const isInvisible = fgColor && bgColor && contrastRatio > 0 && contrastRatio < INVISIBLE_CONTRAST;
    return isInvisible ? [[html.replace(/\s+/g, " ").slice(0, 120), `${fgColor} on ${bgColor}${when}`]] : [];
  });
}
