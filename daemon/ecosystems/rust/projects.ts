import type { Part, ProjectFiles } from "../common/files.ts";
import { foldersWith, outermost, textIn, within } from "../common/files.ts";
import type { WorkspaceKind } from "../common/monorepo.ts";
import type { Projects } from "../ecosystem.ts";

const CARGO_WORKSPACE: WorkspaceKind = {
  manifest: "Cargo.toml",
  lockFiles: ["Cargo.lock"],
  isRoot: async (files) => /^\[workspace[.\]]/m.test(await textIn(files, "Cargo.toml")),
  memberSweep: () => "cargo test",
};

export const RUST_PROJECTS: Projects = {
  marks: /^Cargo\.toml$/,
  parts: cargoParts,
  workspace: CARGO_WORKSPACE,
  format: async (files) => (files.paths.includes("Cargo.toml") ? ["cargo fmt"] : []),
};

function cargoParts(files: ProjectFiles): Promise<Part[]> {
  return Promise.all(
    outermost(foldersWith(files.paths, /^Cargo\.toml$/)).map(async (folder) => {
      const own = within(files, folder);
      // Without a lock file, fetching would write one. The first build then fetches instead.
      const fetches = own.paths.includes("Cargo.lock") && /^source = /m.test(await own.read("Cargo.lock"));
      return { folder, setup: fetches ? ["cargo fetch --locked"] : [], sweep: "cargo test --workspace" };
    }),
  );
}
