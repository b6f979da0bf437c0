import fs from "node:fs";
import { expect, test } from "vitest";
import { card, sharedWorld } from "../support/world.ts";

const world = sharedWorld();

function withProgram(name: string, script: string) {
  const folder = world.folder();
  fs.writeFileSync(`${folder}/${name}`, `#!/bin/sh\n${script}`, { mode: 0o755 });
  return { PATH: `${folder}:${world.env.PATH}` };
}

test("it masks keys, notices a logged-out agent, and says what a run would use", async () => {
  const env = withProgram(
    "codex",
    '[ "$1" = --version ] && echo "codex-cli 1.2.3" || { echo "Not logged in"; exit 1; }',
  );
  const { exit, stdout } = await world.exec("foreman", ["doctor"], {
    env,
    cwd: world.folder({ ".env": "DASHSCOPE_API_KEY=sk-invented-for-tests" }),
  });
  expect(exit).toBe(0);
  expect(stdout).toContain("DASHSCOPE_API_KEY is ****ests, from a .env file");
  expect(stdout).toMatch(/! codex +1\.2\.3 at .*logged out\n.*codex login[\s\S]*✓ roles +qwen3\.8-max/);
  expect(stdout).not.toContain("invented");
});

test("each problem comes with its remedy, and a run is refused for the same reason", async () => {
  const env = withProgram(
    "git",
    `case "$*" in *version) echo "git version 2.9.5" ;; *) exec ${world.bin}/git "$@" ;; esac`,
  );
  const { exit, doctor } = await world.foreman(["doctor"], { env });
  expect([exit, doctor.checks.filter(({ status }: { status: string }) => status === "problem")]).toMatchObject([
    1,
    [
      { name: "git", remedy: expect.stringContaining("2.38") },
      { name: "roles", remedy: expect.stringContaining("DASHSCOPE_API_KEY") },
    ],
  ]);
  expect((await world.run({ cards: [card(1)], agent: "true", env })).error.message).toContain("too old");
});
