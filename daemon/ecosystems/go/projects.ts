import type { Part, ProjectFiles } from "../common/files.ts";
import { foldersWith, within } from "../common/files.ts";
import type { WorkspaceKind } from "../common/monorepo.ts";
import { packagesWith } from "../common/monorepo.ts";
import { captures } from "../common/patterns.ts";
import type { Projects } from "../ecosystem.ts";

const GO_WORKSPACE: WorkspaceKind = {
  manifest: "go.mod",
  lockFiles: ["go.work"],
  isRoot: async (files) => files.paths.includes("go.work"),
  install: "go mod download",
};

export const GO_PROJECTS: Projects = {
  marks: /^go\.mod$/,
  parts: goParts,
  workspace: GO_WORKSPACE,
  packages: (files) =>
    packagesWith(files, "go.mod", (text) => ({
      name: /^module\s+"?([^\s"]+)/m.exec(text)?.[1],
      uses: captures(text, /^(?:require |\t)(\S+) v/gm),
    })),
  format: async (files) => (files.paths.includes("go.mod") ? ["gofmt -w ."] : []),
};

/** `./...` stops at an inner module, so each module is a part. */
function goParts(files: ProjectFiles): Promise<Part[]> {
  return Promise.all(
    foldersWith(files.paths, /^go\.mod$/).map(async (folder) => {
      const own = within(files, folder);
      const downloads = /^require\b/m.test(await own.read("go.mod")) && !own.paths.includes("vendor/modules.txt");
      const hasCode = own.paths.some((file) => file.endsWith(".go"));
      return { folder, setup: downloads ? ["go mod download"] : [], sweep: hasCode ? "go test ./..." : null };
    }),
  );
}
