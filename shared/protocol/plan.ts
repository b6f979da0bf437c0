import * as z from "zod";

const Text = z.string().trim().min(1, "must not be blank");
const OptionalText = z.preprocess((value) => value ?? "", z.string().trim()).default("");

/** A list, which people also write as its one item or leave empty. */
export function listOf(item: z.ZodType<string> = Text): z.ZodType<string[], unknown> {
  return z.preprocess((value) => (Array.isArray(value) ? value : value === null ? [] : [value]), z.array(item));
}

/** Card ids become file and ref names. YAML reads an id such as 1 as a number. */
const CardId = z.preprocess(
  (value) => (typeof value === "number" ? String(value) : value),
  z
    .string()
    .trim()
    .regex(/^[A-Za-z0-9][\w-]{0,39}$/, "must be up to 40 letters, digits, - and _"),
);

/** Ids hold no comma or space, so `R1, R2` without brackets can mean only one thing. */
function idsOf(id: z.ZodType<string>): z.ZodType<string[], unknown> {
  return z.preprocess(
    (value) => (typeof value === "string" ? value.split(/[\s,]+/).filter(Boolean) : value),
    listOf(id),
  );
}

/** A card as a planner or a person writes it. */
export const CardDraft = z.object({
  id: CardId,
  title: Text,
  description: OptionalText,
  covers: idsOf(Text.toUpperCase()).default([]),
  depends_on: idsOf(CardId).default([]),
  kind: z.enum(["change", "keep"]).default("change"),
  acceptance_criteria: listOf().default([]),
  test_strategy: OptionalText,
  may_amend: listOf().default([]),
  files: listOf().default([]),
  question: OptionalText,
  assumptions: listOf().default([]),
});

export const PlanDraft = z.object({
  schema_version: z.coerce.number().pipe(z.literal(1, "must be 1")).default(1),
  setup: z.string().trim().nullish(),
  sweep: z.string().trim().nullish(),
  extra_setup: z.string().trim().nullish(),
  extra_sweep: z.string().trim().nullish(),
  cards: z.array(CardDraft),
});

/** What a card asks for. */
export const CardSpec = z.object({
  id: z.string(),
  title: z.string(),
  description: z.string(),
  covers: z.array(z.string()),
  depends_on: z.array(z.string()),
  kind: z.enum(["change", "keep"]).describe("`keep` is for work with no new behaviour."),
  acceptance_criteria: z.array(z.string()),
  test_strategy: z
    .string()
    .describe("The gate: a command, or `walkthrough`. Empty on a manual card, and optional in computer mode."),
  may_amend: z.array(z.string()).describe("Globs of existing tests that the card may change."),
  files: z.array(z.string()).optional().describe("Where the work is expected, in old files or new."),
  question: z.string().optional().describe("What a person must settle before the card starts."),
  assumptions: z
    .array(z.string())
    .optional()
    .describe("What the plan takes for granted, where a requirement is silent."),
  covered_before: z
    .array(z.string())
    .optional()
    .describe("Requirements that it no longer counts for, as they were reworded, dropped or planned again."),
});
export type CardSpec = z.infer<typeof CardSpec>;

export const Plan = z.object({
  schema_version: z.literal(1),
  setup: z.string().nullish(),
  sweep: z.string().nullish(),
  extra_setup: z.string().nullish().describe("Runs after the set-up."),
  extra_sweep: z.string().nullish().describe("Runs after the sweep, with the checks."),
  cards: z.array(CardSpec),
});
export type Plan = z.infer<typeof Plan>;
