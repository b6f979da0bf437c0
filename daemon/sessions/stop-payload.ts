import * as z from "zod";
import { faultsOf } from "../../shared/util/faults.ts";

const Text = z.string().nullish();

const Spellings = z.object({
  session_id: Text,
  sessionId: Text,
  id: Text,
  transcript_path: Text,
  transcriptPath: Text,
  cwd: Text,
  task_id: z.coerce.string().optional(),
  repo_remote: Text,
  repoRemote: Text,
});

export interface StopPayload {
  session_id: string;
  transcript_path?: string;
  cwd?: string;
  /** For `TaskCompleted`: the agent's own id of the task. */
  task_id?: string;
  repo_remote?: string;
}

/** Throws an error that says what is wrong with it. */
export function readPayload(text: string): StopPayload {
  const { data, error } = Spellings.safeParse(JSON.parse(text));
  if (!data) throw new Error(faultsOf(error).join("; "));
  const session_id = data.session_id || data.sessionId || data.id;
  if (!session_id) throw new Error("The payload has no session_id.");
  return {
    session_id,
    transcript_path: data.transcript_path || data.transcriptPath || undefined,
    cwd: data.cwd || undefined,
    task_id: data.task_id,
    repo_remote: data.repo_remote || data.repoRemote || undefined,
  };
}
