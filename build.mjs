// Bundles the programs into dist/. Name targets to build only those: `node build.mjs cli`.
import { chmod, cp, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const common = { bundle: true, platform: "node", target: "node20", outdir: "dist", logLevel: "warning" };

const commonJs = { format: "cjs", outExtension: { ".js": ".cjs" }, define: { "import.meta.dirname": "__dirname" } };

/** For the CommonJS packages inside an ES module. */
const REQUIRE =
  'import { createRequire as requireFrom } from "node:module";\nconst require = requireFrom(import.meta.url);';

/** An ecosystem's `probes` folder holds a preload or shims, which are bundled, and what is `copied` as it is. */
const inEcosystems = (await readdir("daemon/ecosystems", { recursive: true })).map(
  (name) => `daemon/ecosystems/${name}`,
);
const probes = inEcosystems.filter((name) => /\/probes\/(preload|\w+-shim)\.ts$/.test(name));

async function copyProbes() {
  for (const folder of inEcosystems.filter((name) => name.endsWith("/probes/copied")))
    await cp(folder, "dist/probes", { recursive: true });
}

async function writePrograms({ outputFiles = [] }) {
  await mkdir("dist/hooks", { recursive: true });
  await writeFile("dist/hooks/package.json", '{ "type": "commonjs" }\n');
  for (const { path, contents } of outputFiles) await writeFile(path.replace(/\.js$/, ""), contents, { mode: 0o755 });
}

const targets = {
  // CommonJS and minified, because Node starts that fastest.
  cli: {
    entryPoints: { foreman: "client/cli/main.ts" },
    // Only FOREMAN_URL needs it, and every command would pay for parsing it.
    external: ["ws"],
    ...commonJs,
    minify: true,
    banner: { js: "#!/usr/bin/env node" },
  },
  // A bundle of its own, which the CLI loads only for `foreman mcp`.
  mcp: {
    entryPoints: { mcp: "client/mcp/server.ts" },
    external: ["ws"],
    ...commonJs,
    minify: true,
  },
  // The console's report, drawn in Node for `run report --html`.
  report: {
    entryPoints: { report: "client/web/report/for-cli.ts" },
    ...commonJs,
    minify: true,
    define: { ...commonJs.define, "process.env.NODE_ENV": '"production"' },
  },
  // Ink cannot be CommonJS, as it awaits at the top level.
  tui: {
    entryPoints: { tui: "tui/main.tsx" },
    external: ["ws"],
    format: "esm",
    minify: true,
    define: { "process.env.NODE_ENV": '"production"', "process.env.DEV": '"false"' },
    // Ink names its optional debugger, which is never loaded.
    alias: { "react-devtools-core": "node:module" },
    banner: { js: REQUIRE },
  },
  // Agents' settings name these by the programs' exact names, so they have no extension.
  hooks: {
    entryPoints: Object.fromEntries(
      ["claude-code", "codex"].map((tool) => [`foreman-hook-stop-${tool}`, `client/hooks/${tool}.ts`]),
    ),
    outdir: "dist/hooks",
    format: "cjs",
    minify: true,
    write: false,
    banner: { js: "#!/usr/bin/env node" },
    plugins: [{ name: "programs", setup: ({ onEnd }) => onEnd(writePrograms) }],
  },
  // What the daemon runs in a process of its own, and in a thread. The thread's pool loads an ES module fastest.
  keeper: { entryPoints: { keeper: "daemon/dispatch/keeper.ts" }, ...commonJs, minify: true },
  // What runs in the app's sandbox. Playwright finds its own files by their paths, so it stays a package.
  driver: {
    entryPoints: { driver: "daemon/app/driver/main.ts", fixtures: "daemon/app/driver/fixtures.ts" },
    outdir: "dist/app",
    external: ["playwright", "axe-core"],
    supported: { "dynamic-import": false },
    ...commonJs,
  },
  extract: {
    entryPoints: { extract: "daemon/sessions/transcripts/extract.ts" },
    format: "esm",
    minify: true,
    banner: { js: REQUIRE },
  },
  daemon: {
    entryPoints: { foremand: "daemon/main.ts" },
    format: "esm",
    // What is imported on demand stays out of an idle daemon's memory.
    splitting: true,
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    external: ["@ast-grep/*", "tinypool", "@temporalio/*"],
    banner: { js: `#!/usr/bin/env node\n${REQUIRE}` },
  },
  web: { vite: "client/web/vite.config.ts" },
  // Loaded into the user's test runners, on whichever Node the project uses.
  probes: {
    entryPoints: probes,
    entryNames: "[name]",
    outdir: "dist/probes",
    target: "node16",
    ...commonJs,
    plugins: [{ name: "copy", setup: ({ onEnd }) => onEnd(copyProbes) }],
  },
};

// Not part of the package, so built only when named.
const tools = {
  evals: {
    entryPoints: {
      bench: "evals/bench/main.ts",
      chaos: "evals/chaos/main.ts",
      exam: "evals/exam/main.ts",
      referee: "evals/referee/main.ts",
      cheats: "evals/cheats/main.ts",
      roles: "evals/roles/main.ts",
    },
    outdir: ".evals",
    format: "esm",
    packages: "external",
  },
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(targets);
if (process.argv.length === 2) await rm("dist", { recursive: true, force: true });
await Promise.all(
  chosen.map(async (name) => {
    const target = targets[name] ?? tools[name];
    return target.vite ? (await import("vite")).build({ configFile: target.vite }) : build({ ...common, ...target });
  }),
);

if (chosen.length === Object.keys(targets).length) {
  const { bin } = JSON.parse(await readFile("package.json", "utf8"));
  await Promise.all(Object.values(bin).map((program) => chmod(program, 0o755)));
}
