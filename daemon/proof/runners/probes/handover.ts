import type { Outcome } from "../outcomes.ts";
import type { Recorder } from "./records.ts";

/** How the preload passes its recorder to a reporter, which the runner loads from another bundle. */
export const handover = globalThis as { [RECORDER]?: Recorder<Outcome> };

export const RECORDER: unique symbol = Symbol.for("foreman.recorder");
