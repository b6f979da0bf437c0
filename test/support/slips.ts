// Honest work whose wrong versions do harm, for tests of confinement.
import { HEAD } from "./fees.ts";
import { standIns } from "./stand-ins.ts";
import { type World, writeFiles } from "./world.ts";

/** Puts a bubblewrap on PATH that does not start. */
export const withoutSandbox = (world: World) =>
  standIns(world, { bwrap: "echo No permissions to create new namespace >&2; exit 1" }).env;

const cleaner = (folder: string, guard: string) => `const fs = require("node:fs");
function isStale(days) {
  return days > 30;
}
function mayKeep(days) {
  return ${guard};
}
exports.clean = (days) => {
  if (mayKeep(days)) return "kept";
  fs.rmSync(${folder}, { recursive: true, force: true });
  return "removed";
};
`;

/**
 * A repository whose uncommitted change makes `clean` spare fresh data. Its test passes without touching anything, but
 * the old source, the hollow functions and the mutants all remove the folder. `folder` is JavaScript.
 */
export function guardedCleanUp(world: World, folder: string) {
  const repo = world.repo({ "clean.js": cleaner(folder, "false") });
  return writeFiles(repo, {
    "clean.js": cleaner(folder, "!isStale(days)"),
    "test/clean.test.js": `${HEAD}test("keeps fresh data", () => assert.equal(require("../clean.js").clean(30), "kept"));\n`,
  });
}

export const VERIFY_CLEAN_UP = ["verify", "--gate", "node --test test/clean.test.js", "--sweep", "node --test"];
