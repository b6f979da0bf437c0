// What a report says of a run, beyond the run's own state.

import * as z from "zod";

/** Something that a reviewer should look at before the rest. */
export const Concern = z.object({
  label: z.string(),
  requirements: z.array(z.string()).describe("The ids of those that it bears on."),
  text: z.string().optional(),
  names: z.array(z.string()).optional().describe("Of tests, files or packages."),
});
export type Concern = z.infer<typeof Concern>;

export const FileStat = z.object({ path: z.string(), lines: z.string().describe("Such as `+12 −3`, or `binary`.") });
export type FileStat = z.infer<typeof FileStat>;

/** What a card did and said, as opposed to what was proven. */
export const CardAccount = z.object({
  summary: z.string().describe("The executor's own words."),
  gotchas: z.array(z.string()).describe("What the executor warns of."),
  commits: z
    .array(z.object({ id: z.string(), subject: z.string(), files: z.array(FileStat) }))
    .describe("Oldest first. Those after the first repair it."),
  exchanges: z.array(z.string()).describe("What passed between the card and the user."),
});
export type CardAccount = z.infer<typeof CardAccount>;

export const RunAccount = z.object({
  concerns: z.array(Concern),
  cards: z.record(z.string(), CardAccount).describe("By their ids."),
});
export type RunAccount = z.infer<typeof RunAccount>;
