import * as z from "zod";

const Command = z.string().trim().min(1, "must not be blank");

/** How a person says that the project's program is started. */
export const AppSettings = z.strictObject({
  prepare: Command.optional().describe("Runs first, such as to fill a database."),
  start: Command.describe("It gets `PORT`."),
  url: z
    .string()
    .trim()
    .regex(/^https?:\/\/[^\s/]+\S*$/, "must be an address such as http://localhost:$PORT/")
    .optional()
    .describe("Its first page. Without it, Foreman sees which port the app listens on."),
});
export type AppSettings = z.infer<typeof AppSettings>;

/** One view of the app, on the base and with a change. Each is the path of a PNG file. */
export const Picture = z.object({ name: z.string(), before: z.string().nullable(), after: z.string() });
export type Picture = z.infer<typeof Picture>;

/** What was seen in the running app. */
export const Sight = z.object({
  pictures: z.array(Picture),
  faults: z.array(z.string()).describe("Accessibility faults and console errors that the base does not have."),
  note: z.string().describe("Why it failed or does not count, or what was not tried."),
});
export type Sight = z.infer<typeof Sight>;

/** A Playwright test file that uses the app, and what came of it. */
export const Walkthrough = Sight.extend({
  outcome: z
    .enum(["passed", "failed", "void"])
    .describe("`void` ones count neither way. `failed` ones that landed were overturned."),
  tests: z.array(z.string()).describe("Those that failed, or else those that fail without the change."),
  content: z.string(),
  kept: z.string().optional().describe("Its path, if it is in the card's commit."),
});
export type Walkthrough = z.infer<typeof Walkthrough>;
