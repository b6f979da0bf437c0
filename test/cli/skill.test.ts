import fs from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ownWorld } from "../support/world.ts";

test("the skill goes where each tool looks, and an edited copy is kept", async () => {
  const world = ownWorld();
  const [user, claude] = [world.env.HOME, world.folder()];
  const install = (...flags: string[]) =>
    world.foreman(["install", "--skill", ...flags], { env: { CLAUDE_CONFIG_DIR: claude } });
  const { skills } = await install();
  expect(skills.map(({ path }: { path: string }) => path)).toEqual([
    `${claude}/skills/foreman/SKILL.md`,
    `${user}/.agents/skills/foreman/SKILL.md`,
  ]);
  expect(parse(fs.readFileSync(skills[0].path, "utf8").split("---")[1]!)).toEqual({
    name: "foreman",
    description: expect.any(String),
  });

  fs.writeFileSync(skills[0].path, "mine");
  const again = (await install()).skills;
  expect([fs.readFileSync(again[0].previous, "utf8"), again[1].previous]).toEqual(["mine", null]);
  expect((await install("--tool", "hermes")).skills).toMatchObject([
    { path: `${user}/.hermes/skills/software-development/foreman/SKILL.md` },
  ]);
  expect(await install("--tool", "vim")).toMatchObject({ exit: 2, error: { code: "invalid_tool" } });
});
