// The board: all that a person supervises by hand, as a view keeps it. `board/subscribe` sends the changes.
import * as z from "zod";
import { FileWarning, Task, WorkStatus } from "./backlog.ts";
import { Dispatch } from "./dispatch.ts";
import { ImportProgress } from "./sessions.ts";

export const BoardChange = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("backlog"),
    repo_root: z.string().nullable().describe("Null outside a repository."),
    initialized: z.boolean(),
    task_ids: z.array(z.string()).describe("All of them, in order."),
    changed: z.array(Task),
    warnings: z.array(FileWarning),
  }),
  z.object({ type: z.literal("work"), work: WorkStatus }),
  z.object({ type: z.literal("dispatches"), changed: z.array(Dispatch) }),
  z.object({ type: z.literal("sessions") }).describe("Sessions, their links or a chunk's proof changed."),
  z.object({ type: z.literal("import"), progress: ImportProgress }),
]);
export type BoardChange = z.infer<typeof BoardChange>;
