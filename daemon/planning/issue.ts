import * as z from "zod";
import { ForemanError } from "../../shared/protocol/errors.ts";
import type { Caller } from "../../shared/protocol/methods/params.ts";
import type { Env } from "../../shared/util/env.ts";
import { parseJson } from "../../shared/util/json.ts";
import { clip } from "../../shared/util/text.ts";
import { compose } from "../agents/prompt-text.ts";
import { userShell } from "../git/user-shell.ts";
import type { Host } from "../host/host.ts";

const OUTPUT_BYTES = 20 * 2 ** 20;
const LOOKUP_MS = 60_000;
const COMMENTS_CHARACTERS = 40_000;

const Issue = z.object({
  title: z.string(),
  body: z.string(),
  comments: z.array(
    z.object({ body: z.string(), authorAssociation: z.string(), isMinimized: z.boolean().catch(false) }),
  ),
});

interface Place {
  cwd: string;
  env: Env;
  signal: AbortSignal;
}

/** `reference` is a number, an address, or `owner/name#number`. */
async function viewIssue<Shape extends z.ZodObject>(
  host: Host,
  reference: string,
  place: Place,
  fields: Shape,
): Promise<z.infer<Shape>> {
  const gh = userShell(host, { ...place, outputBytes: OUTPUT_BYTES }).bind(null, "gh");
  const [, repository, number = reference] = /^([\w.-]+\/[\w./-]+)#(\d+)$/.exec(reference) ?? [];
  const flags = [`--json=${Object.keys(fields.shape)}`, ...(repository ? [`--repo=${repository}`] : [])];
  const { code, output } = await gh("issue", "view", ...flags, "--", number);
  // A notice from gh may stand beside the JSON, which is one line.
  const issue = fields.safeParse(parseJson(/^\{.*\}$/ms.exec(output)?.[0] ?? "")).data;
  if (code === 0 && issue) return issue;
  const why = code === 127 ? "This needs GitHub's `gh`. Install it, and run `gh auth login`." : clip(output, 2000);
  throw new ForemanError("invalid_input", `The issue ${reference} cannot be read. ${why}`);
}

export async function addressOfIssue(host: Host, reference: string, { cwd, env }: Caller): Promise<string> {
  const place = { cwd, env, signal: AbortSignal.timeout(LOOKUP_MS) };
  const { url } = await viewIssue(host, reference, place, z.object({ url: z.url() }));
  if (url.includes("/issues/")) return url;
  throw new ForemanError(
    "invalid_input",
    `${url} is no issue. To ask on a pull request, use \`foreman run pr --follow\`.`,
  );
}

/** An issue's title, text and comments. */
export async function readIssue(host: Host, reference: string, place: Place): Promise<string> {
  const issue = await viewIssue(host, reference, place, Issue);
  const comments = issue.comments
    .filter(({ isMinimized }) => !isMinimized)
    .map(
      ({ body, authorAssociation }) => `A comment (its author's role in the project: ${authorAssociation}):\n${body}`,
    );
  return compose(issue.title, issue.body, clip(compose(...comments), COMMENTS_CHARACTERS));
}
