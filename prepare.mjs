// Builds the package on install. When npm installs from a Git URL it skips the dev dependencies, so fetch them first.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

if (!existsSync("node_modules/esbuild")) {
  const local = ["--global=false", "--location=project", "--prefix", process.cwd()];
  execFileSync(process.execPath, [process.env.npm_execpath, "ci", ...local, "--include=dev", "--ignore-scripts"], {
    stdio: "inherit",
  });
}
await import("./build.mjs");
