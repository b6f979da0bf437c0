// make and the tools like it, which any project may use, and C's linters.

import { textIn } from "../common/files.ts";
import type { Ecosystem } from "../ecosystem.ts";
import { recipesCalled, usualTargets } from "./calls.ts";
import { RECIPE_FILES, RECIPES } from "./recipes.ts";

export const MAKE: Ecosystem = {
  projects: {
    lastSweep: async (files) => (/^test\s*:(?!=)/m.test(await textIn(files, "Makefile")) ? "make test" : null),
  },
  home: { caches: [{ path: ".cache/ccache", variable: "CCACHE_DIR" }] },
  commands: {
    expand: recipesCalled,
    kinds: [
      ["tests", /^ctest\b/],
      ["build", /^(cmake(?!.* --install)|ninja|meson (setup|compile))\b/],
    ],
    programs: ["bazel", "cmake", "ctest", "just", "make"],
  },
  scripts: [RECIPES],
  tests: { files: [], runnerParts: [[RECIPE_FILES, (text) => text]] },
  checks: { usual: usualTargets, linters: [], settings: ["{.clang-tidy,.clang-format}"] },
};
