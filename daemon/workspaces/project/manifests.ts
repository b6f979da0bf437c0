import path from "node:path";
import picomatch from "picomatch";

/** The base names, or globs of them, of the files that say which dependencies a project has. */
const MANIFEST_NAMES: readonly string[] = [
  "package.json",
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "pnpm-workspace.yaml",
  "yarn.lock",
  ".yarnrc.yml",
  ".npmrc",
  "bun.lock",
  "bun.lockb",
  "pyproject.toml",
  "setup.py",
  "setup.cfg",
  "*requirements*.txt",
  "constraints*.txt",
  "uv.lock",
  "poetry.lock",
  "pdm.lock",
  "pylock*.toml",
  "Pipfile",
  "Pipfile.lock",
  "go.mod",
  "go.sum",
  "go.work",
  "go.work.sum",
  "Cargo.toml",
  "Cargo.lock",
  "pom.xml",
  "build.gradle",
  "build.gradle.kts",
  "libs.versions.toml",
  "gradle.lockfile",
  "settings.gradle",
  "settings.gradle.kts",
  "gradle-wrapper.properties",
  "maven-wrapper.properties",
  "Gemfile",
  "Gemfile.lock",
  "*.gemspec",
  "composer.json",
  "composer.lock",
];

/**
 * Gitignore patterns of what set-up installs into a worktree, which survives between its uses. Yarn's loader and
 * the metadata of an editable Python install are useless without the rest, so they are here too.
 */
export const DEPENDENCY_FOLDERS: readonly string[] = [
  "node_modules/",
  "**/.yarn/cache/",
  "**/.yarn/unplugged/",
  "**/.yarn/install-state.gz",
  ".pnp.*",
  ".venv/",
  "*.egg-info/",
  "**/vendor/bundle/",
];

const isManifestName = picomatch([...MANIFEST_NAMES], { dot: true });

/** Whether a file is a manifest or a lock file. */
export function isManifest(file: string): boolean {
  return isManifestName(path.posix.basename(file)) || /(^|\/)requirements\/[^/]+\.txt$/.test(file);
}
