import type { Role } from "../../../shared/protocol/options.ts";
import type { Question } from "../../agents/backend.ts";
import type { AttemptRecord, Support } from "../../ledger/records.ts";
import type { Subject } from "../../roles/prompt.ts";
import type { Lease } from "../scheduler/leases.ts";
import type { Exhibits } from "./exhibits.ts";

/** Puts a question to a role, at the cost of the job's card. The role may read `commit`, unless that is `NO_COMMIT`. */
export type Ask = <T>(role: Role, question: Question<T>, commit: string, signal?: AbortSignal) => Promise<T>;

/** What the verifier and the arbiter decide on: an attempt whose tests are green. */
export interface Case {
  lease: Lease;
  attempt: AttemptRecord;
  builtOn: readonly Support[];
  subject: Subject;
  exhibits: Exhibits;
}
