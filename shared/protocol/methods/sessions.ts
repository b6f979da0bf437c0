import * as z from "zod";
import { isTimeZone } from "../../util/days.ts";
import { Stage } from "../backlog.ts";
import { Cost, Grouping, Session, Stop, Tool } from "../sessions.ts";
import { Age, Caller, InRepo, OfChunk, Path, Words } from "./params.ts";

const SessionRef = Words.describe("An id or a unique prefix.");
const Full = z.boolean().default(false).describe("Include prompts, replies and tool calls.");
const Count = z.number("must be a number").int().min(1, "must be 1 or more");
const Sessions = z.object({ sessions: z.array(Session) });

const Period = z.object({
  since: Age.optional().describe("Only sessions that started within this time."),
  days: Count.max(36_500, "must be 36500 or less")
    .optional()
    .describe("Only what was done today and on the days before: this many in all."),
  timezone: z
    .string()
    .refine(isTimeZone, "must be a time zone, such as UTC or Europe/Oslo")
    .default("UTC")
    .describe("In which days are counted."),
});

const Tools = z.enum(["claude-code", "codex", "all"], "must be claude-code, codex or all").default("all");
const HookFiles = z.object({
  claude_settings_path: z.string().nullable(),
  codex_hooks_path: z.string().nullable(),
  codex_config_path: z.string().nullable(),
});

const LinkChange = z.object({
  catalog: z.object({
    action: z.enum(["link", "unlink"]),
    session_id: z.string(),
    task_id: z.string(),
    chunk_id: z.string(),
    stage: Stage.nullable(),
    linked_by: z.string().nullable(),
    changed: z.boolean(),
  }),
});

export const sessionMethods = {
  "hook/install": {
    doc: "Add Foreman's Stop hook to the caller's Claude Code and Codex settings.",
    params: z.object({
      caller: Caller,
      tool: Tools,
      folder: Path.describe("Where the hook programs are."),
      task_guard: z
        .boolean()
        .optional()
        .describe("Also hold Claude Code's `TaskCompleted` to the guard. Left out, that stays as it is."),
    }),
    result: HookFiles.extend({ installed_tools: z.array(Tool) }),
  },
  "hook/uninstall": {
    doc: "Remove Foreman's Stop hooks, and no others.",
    params: z.object({ caller: Caller, tool: Tools }),
    result: HookFiles.extend({ uninstalled_tools: z.array(Tool) }),
  },
  "hook/post": {
    doc: "Hand over a Stop hook's payload. It returns once that is on disk, and reads the transcript afterwards.",
    params: Stop,
    result: z.object({ guarded: z.boolean().describe("Call `hook/guard` next.") }),
  },
  "hook/guard": {
    doc: "Prove the active chunk's gate, and say why the agent must go on, if it must.",
    params: Stop,
    result: z.object({ reason: z.string().nullable() }),
  },
  "session/list": {
    doc: "List sessions, newest first.",
    params: Period.extend({
      caller: Caller,
      project: Path.optional(),
      source: Tool.optional(),
      unattached: z.boolean().default(false),
      text: Words.optional().describe("Words of its id, folder or models, and of one prompt or the summary."),
      limit: Count.optional(),
    }),
    result: Sessions,
  },
  "session/read": {
    doc: "Read a session.",
    params: z.object({ session: SessionRef, full: Full }),
    result: z.object({ session: Session }),
  },
  "session/last": {
    doc: "Read the session that started last.",
    params: z.object({ full: Full }),
    result: z.object({ session: Session.nullable() }),
  },
  "session/cost": {
    doc: "Add up what sessions cost. Each request counts for its own model and day.",
    params: Period.extend({ by: Grouping.default("source") }),
    result: z.object({ cost: Cost }),
  },
  "session/import": {
    doc: "Read the caller's past transcripts of both tools. The import goes on without its caller, and `board/subscribe` tells how far it is.",
    params: z.object({
      caller: Caller,
      since: Age.optional(),
      wait: z.boolean().default(true).describe("False returns at once, with nothing counted."),
    }),
    result: z.object({
      imported: z.number().describe("Sessions that were new, or had grown."),
      warnings: z.array(z.string()),
    }),
  },
  "catalog/list": {
    doc: "List the repository's sessions that have no link.",
    params: InRepo.extend({ all: z.boolean().default(false), since: Age.optional() }),
    result: z.object({
      catalog: z.object({
        started_at_since: z.string().nullable(),
        candidates: z.array(Session),
        scope: z.object({
          all: z.boolean(),
          repo_root: z.string(),
          repo_remote: z.string().nullable(),
          normalized_repo_remote: z.string().nullable(),
          path_only: z.boolean(),
        }),
      }),
    }),
  },
  "catalog/link": {
    doc: "Link a session to a chunk. A link that exists is left as it is.",
    params: OfChunk.extend({ session: SessionRef, stage: Stage.optional() }),
    result: LinkChange,
  },
  "catalog/unlink": {
    doc: "Take a link away.",
    params: OfChunk.extend({ session: SessionRef }),
    result: LinkChange,
  },
} as const;
