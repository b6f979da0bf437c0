// The comments on a pull request or an issue: whose word counts there, and how Foreman signs its own.

import * as z from "zod";
import { parseJson } from "../../../shared/util/json.ts";
import { digest } from "../../../shared/util/paths.ts";
import { compose } from "../../agents/prompt-text.ts";
import type { Redact } from "../../host/work-log.ts";
import { type GitHub, GitHubError, unlessRefused } from "./github.ts";

export interface Comment {
  id: string;
  author: string;
  isBot: boolean;
  /** It was written under the login that Foreman uses. */
  isUsers: boolean;
  /** Known without asking. False says nothing. */
  isWriters: boolean;
  body: string;
  url: string;
  at: string;
  /** Someone has hidden it, or resolved its thread. */
  isSettled: boolean;
  /** For the text of a review. */
  review?: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED";
  /** `thread` is the id under which replies to it are posted. */
  line?: { thread: string; file: string; hunk: string };
}

export const COMMENT_FIELDS =
  "id body url createdAt isMinimized viewerDidAuthor authorAssociation author { __typename login }";

export const CommentNode = z.object({
  id: z.string(),
  body: z.string(),
  url: z.string(),
  createdAt: z.string(),
  isMinimized: z.boolean(),
  viewerDidAuthor: z.boolean(),
  authorAssociation: z.string(),
  author: z.object({ __typename: z.string(), login: z.string() }).nullable(),
});

export function commentOf(node: z.infer<typeof CommentNode>): Comment {
  return {
    id: node.id,
    author: node.author?.login ?? "ghost",
    isBot: node.author?.__typename === "Bot",
    isUsers: node.viewerDidAuthor,
    isWriters: node.authorAssociation === "OWNER",
    body: node.body,
    url: node.url,
    at: node.createdAt,
    isSettled: node.isMinimized,
  };
}

const SIGNATURE = /^<!-- foreman (\w+) -->\s*$/m;
const Permission = z.object({ permission: z.string() });

export class Conversation {
  readonly #writers = new Map<string, Promise<boolean>>();

  /** `comments` are oldest first. `bots` are those that the user has listed. */
  constructor(
    private readonly parts: { github: GitHub; redact: Redact; bots: readonly string[] },
    private readonly number: number,
    readonly comments: readonly Comment[],
  ) {}

  /** Foreman posts under the user's login, so only its signature tells the two apart. */
  isOwn({ isUsers, body }: Comment): boolean {
    return isUsers && SIGNATURE.test(body);
  }

  /** Foreman's comment with this key, if it has posted one. */
  posted(key: string): Comment | undefined {
    return this.comments.find((comment) => this.isOwn(comment) && SIGNATURE.exec(comment.body)?.[1] === digest(key));
  }

  /** Whether Foreman may act on it. A member or a collaborator may have no right but to read, so GitHub is asked. */
  async counts({ author, isBot, isUsers }: Comment): Promise<boolean> {
    if (isUsers) return true;
    if (isBot)
      return this.parts.bots.some((name) => name.replace(/\[bot\]$/, "").toLowerCase() === author.toLowerCase());
    if (this.comments.some((one) => one.author === author && one.isWriters && !one.isBot)) return true;
    const known = this.#writers.get(author) ?? this.#mayWrite(author);
    this.#writers.set(author, known);
    return known;
  }

  async #mayWrite(login: string): Promise<boolean> {
    const route = `collaborators/${encodeURIComponent(login)}/permission`;
    const reply = await this.parts.github.rest("GET", route).catch(unlessRefused);
    return ["admin", "write"].includes(Permission.safeParse(parseJson(reply ?? "")).data?.permission ?? "");
  }

  /** Posts once for each key, so a step that a crash has cut short can be repeated. */
  async post(key: string, markdown: string, thread?: string): Promise<void> {
    if (this.posted(key)) return;
    const { github, redact } = this.parts;
    const body = compose(`**Foreman:** ${redact(markdown)}`, `<!-- foreman ${digest(key)} -->`);
    // The thread may have been deleted.
    const reply =
      thread &&
      (await github.rest("POST", `pulls/${this.number}/comments/${thread}/replies`, { body }).catch(unlessRefused));
    if (reply) return;
    await github.rest("POST", `issues/${this.number}/comments`, { body }).catch((error: unknown) => {
      throw error instanceof GitHubError
        ? new GitHubError(`A comment was not posted: ${error.message}`, error.status)
        : error;
    });
  }
}
