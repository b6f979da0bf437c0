// macOS gives no event for some writes. Linux gives none for a write through a link in another folder, which stands in.
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { TaskFolder } from "../../daemon/backlog/task-folder.ts";
import { watchTasks } from "../../daemon/backlog/watch.ts";
import { watchFile } from "../../daemon/host/files.ts";
import { scratchFolder } from "../support/ledger.ts";
import { writeFiles } from "../support/world.ts";

function linkElsewhere(file: string) {
  const link = path.join(scratchFolder(), "link");
  fs.linkSync(file, link);
  return link;
}

test("with the watch for macOS, a file's growth is noticed where its folder has no event for it", async () => {
  const file = path.join(writeFiles(scratchFolder(), { log: "" }), "log");
  const link = linkElsewhere(file);
  let seen = "";
  onTestFinished(
    watchFile(
      file,
      () => {
        seen = fs.readFileSync(file, "utf8");
      },
      "darwin",
    ),
  );
  const grow = () => {
    fs.appendFileSync(link, "x");
    return seen;
  };
  await expect.poll(grow).toContain("x");
});

test("with the backlog's watch for macOS, tasks are seen to come, change and go, and the folder too", async () => {
  const root = scratchFolder();
  const folder = new TaskFolder(null as never, root);
  const file = path.join(folder.path, "T-1.yaml");
  const ended = new AbortController();
  onTestFinished(() => ended.abort());
  let seen: string | null = null;
  const look = () => {
    seen = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : null;
  };
  await watchTasks(folder, ended.signal, look, "darwin");
  const sees = (text: string | null) => expect.poll(() => seen).toBe(text);

  writeFiles(folder.path, { "T-1.yaml": "new" });
  await sees("new");
  fs.writeFileSync(linkElsewhere(file), "edited");
  await sees("edited");
  fs.rmSync(path.join(root, ".foreman"), { recursive: true });
  await sees(null);
  writeFiles(folder.path, { "T-1.yaml": "back" });
  await sees("back");
});
