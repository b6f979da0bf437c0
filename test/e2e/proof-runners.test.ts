// The proof with pytest, Go, Cargo and Maven. `.ci/install-tools` installs them.

import { execFileSync } from "node:child_process";
import { homedir } from "node:os";
import path from "node:path";
import { expect, test } from "vitest";
import { DEEP_IN_OTHER_LANGUAGES, SHALLOW_IN_OTHER_LANGUAGES } from "../proof/cases/depth-languages.ts";
import { OTHER_CUT_CORNERS, OTHER_HONEST_WORK, PY_FEATURE, PYTEST } from "../proof/cases/other-runners.ts";
import { leaving } from "../proof/cases/staging.ts";
import { testCutCorners, testHonestWork } from "../proof/play.ts";
import { card, sharedWorld, writeFiles } from "../support/world.ts";

const output = (command: string) => execFileSync("sh", ["-c", command], { encoding: "utf8" }).trim();

const world = sharedWorld({
  PATH: ["pytest", "go", "cargo", "mvn"].map((tool) => path.dirname(output(`command -v ${tool}`))).join(":"),
  // The world has a home of its own, in which Go would compile its standard library again and rustup find no toolchain.
  GOCACHE: output("go env GOCACHE"),
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? path.join(homedir(), ".rustup"),
  CGO_ENABLED: "0",
  JAVA_TOOL_OPTIONS: process.env.JAVA_TOOL_OPTIONS,
});
world.env.FOREMAN_WRITABLE += `:${world.env.GOCACHE}`;

testCutCorners(world, [...OTHER_CUT_CORNERS, ...SHALLOW_IN_OTHER_LANGUAGES]);
testHonestWork(world, [...OTHER_HONEST_WORK, ...DEEP_IN_OTHER_LANGUAGES]);

test.concurrent("pytest: an editable install of the user's checkout does not stand in for the card's source", async () => {
  const repo = world.repo({ ...PYTEST.project, ".gitignore": "*.egg-info\n" });
  const venv = path.join(world.folder(), "venv");
  const install = `python3 -m venv --system-site-packages --without-pip ${venv} && ${venv}/bin/python -m pip install -q --no-index --no-build-isolation -e .`;
  expect(await world.exec("sh", ["-c", install], { cwd: repo })).toMatchObject({ exit: 0 });

  const latch = world.latch();
  const started = await world.start({
    repo,
    cards: [card(1, { test_strategy: "python -m pytest tests/test_tax.py" })],
    agent: `${latch.shell}\n${leaving(world.folder(), PY_FEATURE)}`,
    flags: ["--sweep", "python -m pytest"],
    env: { PATH: `${venv}/bin:${world.env.PATH}`, VIRTUAL_ENV: venv },
  });
  // If the checkout's source were imported, the gate would now pass without the change, and the sweep would fail.
  await latch.reached();
  writeFiles(repo, { "src/shop/tax.py": PY_FEATURE["src/shop/tax.py"], "src/shop/__init__.py": "" });
  await latch.open();
  const run = await world.wait(started);
  expect([run.status, run.cards[0]!.evidence?.witnesses]).toEqual(["complete", ["tests/test_tax.py: test_fifth"]]);
});
