// What toolchains and package managers keep in a home folder, and how they are known. Paths are relative to the home.

import path from "node:path";
import type { Env } from "../../shared/util/env.ts";
import { userHomeOf } from "./site.ts";

const MAVEN = /(^|\/)pom\.xml$/;
const GRADLE = /\.gradle(\.kts)?$/;

/** They stay readable. What is on PATH, or named by a variable, needs no entry here. */
export const TOOLCHAINS = [
  ".asdf",
  ".bun/bin",
  ".cargo/bin",
  ".config/mise",
  ".gem",
  ".goenv",
  ".jdks",
  ".jenv",
  ".local/bin",
  ".local/lib",
  ".local/pipx",
  ".local/share/fonts",
  ".local/share/mise",
  ".local/share/pipx",
  ".local/share/uv/tools",
  ".local/state/mise",
  ".nodenv",
  ".nvm",
  ".pyenv",
  ".rbenv",
  ".sdkman",
  ".volta",
  "Library/Android",
  "Library/Java",
  "Library/Python",
];

/** Each holds versions side by side. The user's stay readable, and set-up may add the one that a project asks for. */
export const VERSIONED = [
  ".cache/Cypress",
  ".cache/ms-playwright",
  ".cache/puppeteer/chrome",
  ".cache/puppeteer/chrome-headless-shell",
  ".local/share/uv/python",
  ".rustup/toolchains",
  "Library/Caches/Cypress",
  "Library/Caches/ms-playwright",
];

export interface Cache {
  path: string;
  /** Tells the tool where it is. */
  variable?: string;
  /** The variable is set only for a project with such a file. */
  onlyWith?: RegExp;
  isFile?: boolean;
}

/**
 * Downloads that all workspaces share. Gradle's own are not among them: it hands its locks over through loopback,
 * which two sandboxes do not share.
 */
export const CACHES: Cache[] = [
  { path: ".npm", variable: "npm_config_cache" },
  // npm warns of this variable, which it does not know.
  { path: ".local/share/pnpm/store", variable: "npm_config_store_dir", onlyWith: /(^|\/)pnpm-(lock|workspace)\.yaml$/ },
  { path: ".cache/pnpm" },
  { path: ".cache/yarn" },
  { path: ".yarn/berry", variable: "YARN_GLOBAL_FOLDER" },
  { path: ".bun/install/cache", variable: "BUN_INSTALL_CACHE_DIR" },
  { path: ".cache/node/corepack", variable: "COREPACK_HOME" },
  { path: ".cache/node-gyp" },
  { path: ".cache/pip", variable: "PIP_CACHE_DIR" },
  { path: ".cache/uv", variable: "UV_CACHE_DIR" },
  { path: ".cache/pypoetry", variable: "POETRY_CACHE_DIR" },
  { path: ".cache/go-build", variable: "GOCACHE" },
  { path: "go/pkg/mod", variable: "GOMODCACHE" },
  { path: ".cargo/registry" },
  { path: ".cargo/git" },
  { path: ".cargo/.package-cache", isFile: true },
  { path: ".cargo/.package-cache-mutate", isFile: true },
  { path: ".m2/repository" },
  { path: ".m2/wrapper" },
  { path: ".gradle/wrapper" },
  { path: ".gradle/jdks" },
  { path: ".cache/ccache", variable: "CCACHE_DIR" },
  { path: ".cache/sccache", variable: "SCCACHE_DIR" },
  { path: ".nuget/packages", variable: "NUGET_PACKAGES" },
];

/** Where tools write when they are left in the user's own home. */
export const HOMES_OF_TOOLS = [
  ".cache",
  "Library/Caches",
  ".gradle",
  ".local/share/pnpm",
  "Library/pnpm",
  "go/pkg",
].concat(CACHES.flatMap((cache) => (cache.isFile ? [] : cache.path)));

export interface SettingsFile {
  path: string;
  /** Only set-up and agents get it. */
  isLogin?: boolean;
  /** Its tool downloads while it runs tests, so in a project with such a file those get its logins too. */
  readByTestsWith?: RegExp;
}

/** The scratch home gets copies. */
export const SETTINGS: SettingsFile[] = [
  { path: ".npmrc" },
  { path: ".yarnrc" },
  { path: ".yarnrc.yml" },
  { path: ".bunfig.toml" },
  { path: ".config/pnpm/rc" },
  { path: ".pip/pip.conf" },
  { path: ".config/pip/pip.conf" },
  { path: ".config/uv/uv.toml" },
  { path: ".config/pypoetry/config.toml" },
  { path: ".config/go/env" },
  { path: ".cargo/config" },
  { path: ".cargo/config.toml" },
  { path: ".rustup/settings.toml" },
  { path: ".bundle/config" },
  { path: ".gemrc" },
  { path: ".tool-versions" },
  { path: ".config/git/ignore" },
  { path: ".config/git/attributes" },
  { path: "Library/Application Support/go/env" },
  { path: "Library/Application Support/pip/pip.conf" },
  { path: ".m2/toolchains.xml" },
  { path: ".m2/settings.xml", readByTestsWith: MAVEN },
  { path: ".m2/settings-security.xml", readByTestsWith: MAVEN },
  { path: ".gradle/gradle.properties", readByTestsWith: GRADLE },
  { path: ".gradle/init.gradle", readByTestsWith: GRADLE },
  { path: ".gradle/init.gradle.kts", readByTestsWith: GRADLE },
  { path: ".gradle/init.d", readByTestsWith: GRADLE },
  { path: ".netrc", isLogin: true },
  { path: ".git-credentials", isLogin: true },
  { path: ".config/gh/hosts.yml", isLogin: true },
  { path: ".cargo/credentials", isLogin: true },
  { path: ".cargo/credentials.toml", isLogin: true },
  { path: ".config/pypoetry/auth.toml", isLogin: true },
  { path: ".nuget/NuGet/NuGet.Config", isLogin: true },
];

/** Set-up reads these where they are, to fetch from a private Git host. */
export const SET_UP_READS = [".ssh", "Library/Keychains"];

/** In the user's checkout, the files that may name a registry, or the variable that holds its token. */
export const PROJECT_SETTINGS = [
  ".npmrc",
  ".yarnrc",
  ".yarnrc.yml",
  "bunfig.toml",
  "uv.toml",
  "pip.conf",
  ".cargo/config.toml",
];

/** A setting that would send a cache or a build to a folder of the user's. */
export const CACHE_SETTING =
  /^\s*(cache|cache[-_]?(dir|folder)|store-dir|globalFolder|target-dir|GO(MOD)?CACHE|GOPATH|GOTMPDIR)\s*[=: ].*$|<localRepository>[^<]*<\/localRepository>/gim;

/** Variables that move a folder of the home elsewhere. The nearest one counts. */
export const MOVED_BY: Record<string, string> = {
  CARGO_HOME: ".cargo",
  GOENV: ".config/go/env",
  GOPATH: "go",
  GRADLE_USER_HOME: ".gradle",
  MAVEN_USER_HOME: ".m2",
  npm_config_userconfig: ".npmrc",
  NPM_CONFIG_USERCONFIG: ".npmrc",
  NPM_CONFIG_CACHE: ".npm",
  PLAYWRIGHT_BROWSERS_PATH: ".cache/ms-playwright",
  CYPRESS_CACHE_FOLDER: ".cache/Cypress",
  RUSTUP_HOME: ".rustup",
  UV_PYTHON_INSTALL_DIR: ".local/share/uv/python",
  YARN_CACHE_FOLDER: ".cache/yarn",
  XDG_CACHE_HOME: ".cache",
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  XDG_STATE_HOME: ".local/state",
  ...Object.fromEntries(CACHES.flatMap(({ variable, path }) => (variable ? [[variable, path]] : []))),
};

/** An agent keeps the user's home, which it cannot write to, so these send its tools to the scratch home. */
export const MOVED_FOR_AGENTS = ["CARGO_HOME", "GOPATH", "GRADLE_USER_HOME", "MAVEN_USER_HOME", "XDG_CACHE_HOME"];

/** Where the user really has a path of the home. */
export function usersOwn(relative: string, env: Env): string {
  const [moved] = Object.entries(MOVED_BY)
    .filter(([name, folder]) => path.isAbsolute(env[name] ?? "") && `${relative}/`.startsWith(`${folder}/`))
    .sort(([, a], [, b]) => b.length - a.length);
  if (!moved) return path.join(userHomeOf(env), relative);
  const [first = ""] = (env[moved[0]] ?? "").split(":");
  return path.join(first, path.relative(moved[1], relative));
}

/** They name a registry or a proxy, or hold the login for one. */
export const PACKAGE_VARIABLE =
  /^(npm_config_|(NPM|YARN|PNPM|BUN|COREPACK|PIP|UV|POETRY|PDM|CARGO_REGISTR[A-Z]+|RUSTUP|MAVEN|MVNW|GRADLE|BUNDLE|COMPOSER|NUGET)_|GO(PROXY|SUMDB|AUTH)$|NODE_AUTH_TOKEN$|SSH_AUTH_SOCK$)|_(PROXY|MIRROR|DOWNLOAD_HOST|DOWNLOAD_BASE_URL)$/i;

/** Gradle takes its logins from these, and downloads while it runs tests. */
export const GRADLE_PROPERTY = { name: /^ORG_GRADLE_PROJECT_/, onlyWith: GRADLE };

export const JVM_BUILD = { maven: MAVEN, gradle: GRADLE };

const FETCHING_PROGRAM =
  /^(npm|npx|pnpm|pnpx|yarn|yarnpkg|corepack|bunx|pip[\d.]*|uv|uvx|poetry|pdm|go|cargo|rustup|bundle|gem|composer|git-remote-https?)$/;
const INTERPRETER = /^(node(js)?|python|pypy|ruby|php)[\d.]*$/i;
const FETCHING_SCRIPT =
  /(^|\/)(np[mx](-cli)?|pnp[mx]|yarn(pkg)?(-[\d.]+)?|corepack|node-gyp|pip[\d.]*|__pip-runner__|poetry|pdm|bundle|gem|composer)(\.(c?js|mjs|py|phar))?$|\/pip\/?$/;
const FETCHING_CLASS =
  /classworlds\.launcher\.Launcher|MavenWrapperMain|GradleDaemon|GradleMain|gradle-(wrapper|launcher|gradle-cli-main)[^/]*\.jar$/;

/** Whether a process is a package manager itself, and not a test that one has started. `words` are its command line. */
export function isPackageManager(words: readonly string[]): boolean {
  // npm puts its whole command in the place of its name.
  const name = path.basename(words[0]?.split(" ")[0] ?? "");
  const rest = words.slice(1);
  const script = rest.find((word) => !word.startsWith("-")) ?? "";
  if (name === "java") return rest.some((word) => FETCHING_CLASS.test(word));
  if (name === "bun") return /^(install|i|add|x)$/.test(script);
  if (name === "dotnet")
    return /^(restore|build|test|exec)$|MSBuild\.dll$/.test(script) && !/testhost/.test(rest.join());
  return FETCHING_PROGRAM.test(name) || (INTERPRETER.test(name) && FETCHING_SCRIPT.test(script));
}
