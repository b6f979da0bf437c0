import * as z from "zod";

const Range = z.object({ low: z.number(), high: z.number() });
export type Range = z.infer<typeof Range>;

export const Estimate = z.object({
  cards: z.number().describe("Those of the plan. Without one, a card for each requirement."),
  cost_usd: Range.nullable(),
  minutes: Range.nullable(),
  basis: z.string().describe("What the figures rest on, and why one is missing."),
});
export type Estimate = z.infer<typeof Estimate>;
