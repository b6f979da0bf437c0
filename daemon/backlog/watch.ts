import path from "node:path";
import { isInside } from "../host/files.ts";
import type { TaskFolder } from "./task-folder.ts";

/** Calls back whenever a task file may have changed, from when it resolves until the signal aborts. */
export async function watchTasks(folder: TaskFolder, signal: AbortSignal, onChange: () => void): Promise<void> {
  const { watch } = await import("chokidar");
  if (signal.aborted) return;
  // From the root, as `init` and a checkout of another branch create and remove the folder itself.
  const watcher = watch(folder.root, {
    ignored: (file) => !isInside(file, folder.path) && path.dirname(file) !== folder.path,
    ignoreInitial: true,
  });
  signal.addEventListener("abort", () => void watcher.close(), { once: true });
  // chokidar drops a change that follows another within 50 ms, but never a raw event.
  watcher.on("all", onChange).on("raw", onChange).on("error", onChange);
  await new Promise<void>((resolve) => watcher.once("ready", resolve));
}
