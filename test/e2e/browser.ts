// The console in a real browser, which the importing test file shares.
import { execFileSync } from "node:child_process";
import { chromium } from "playwright";
import { afterAll, expect, onTestFinished } from "vitest";
import type { ExecOptions, World } from "../support/world.ts";

const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
});
afterAll(() => browser.close());

/** Fails the test on a script error, a dialog, or a request to an address that is not expected. */
export async function openPage(isExpected: (url: string) => boolean, timezoneId?: string) {
  const page = await browser.newPage({ timezoneId });
  // One wait may last a whole demo, on a machine that other tests keep busy.
  page.setDefaultTimeout(400_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message)).on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => isExpected(request.url()) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  return page;
}

export async function openConsole(world: World, options?: ExecOptions, timezoneId?: string) {
  const server = world.spawn("foreman", ["ui", "--no-browser", "--port", "0"], options);
  const { ui } = JSON.parse((await server.printed(/.*\n/))[0]);
  const page = await openPage((url) => new URL(url).port === String(ui.port), timezoneId);
  await page.goto(ui.url);
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const follow = (name: string | RegExp) => page.getByRole("link", { name }).first().click();
  const sees = (text: string | RegExp) => page.getByText(text).first().waitFor();
  const fill = async (fields: Record<string, string>) => {
    for (const [label, text] of Object.entries(fields))
      await page
        .getByLabel(new RegExp(`^${label}`))
        .last()
        .fill(text);
  };
  /** Gives an order whose dialog asks first. */
  const confirm = async (name: string, fields: Record<string, string> = {}) => {
    await press(name);
    await fill(fields);
    await press("Confirm");
  };
  const isOff = (name: string) => page.getByRole("button", { name, exact: true }).isDisabled();
  return { page, press, follow, sees, fill, confirm, isOff, server };
}
