import { parse as parseToml } from "smol-toml";
import type { Part, ProjectFiles } from "../common/files.ts";
import { foldersWith, outermost, textIn, within } from "../common/files.ts";
import type { WorkspaceKind } from "../common/monorepo.ts";
import { packagesWith } from "../common/monorepo.ts";
import { dependenciesInTable, valueAt } from "../common/tables.ts";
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
  packages: (files) =>
    packagesWith(files, "Cargo.toml", (text) => {
      // What a workspace lists for its members to choose from is not used by its root.
      const { workspace: _workspace, ...manifest } = parseToml(text);
      return { name: valueAt(manifest, "package.name"), uses: dependenciesInTable(manifest) };
    }),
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
