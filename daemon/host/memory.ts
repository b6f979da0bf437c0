import type { Clock } from "./clock.ts";

const QUIET_MS = 15_000;

/**
 * V8 keeps the heap that a burst of work grew, until something makes it collect in full. This gives a function to call
 * on each sign of work. Once they stop, the heap is shrunk, once.
 */
export function shrinkWhenQuiet(clock: Clock): () => void {
  let cancel = (): void => {};
  return () => {
    cancel();
    // A Node that was built without the inspector keeps its heap.
    cancel = clock.after(QUIET_MS, () => void shrink().catch(() => {}));
  };
}

/** Only the inspector can ask for the collection that also gives pages back to the system. */
async function shrink(): Promise<void> {
  const session = new (await import("node:inspector/promises")).Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  // Disconnecting from within the reply would deadlock.
  setImmediate(() => session.disconnect());
}
