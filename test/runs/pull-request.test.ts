// What `run pr` refuses before it pushes. test/e2e/github.test.ts has the rest, with the real `gh`.
import { expect, test } from "vitest";
import { standIns } from "../support/stand-ins.ts";
import { card, sharedWorld, WRITE_FILE } from "../support/world.ts";

const world = sharedWorld();

test("run pr pushes nothing without a remote, without gh, or where gh is logged out", async () => {
  const { run } = await world.run({ cards: [card(1)], agent: WRITE_FILE });
  const refusal = async (gh: string) => (await world.foreman(["run", "pr", run.id], standIns(world, { gh }))).error;
  expect((await refusal("exit 0")).code).toBe("missing_origin_remote");

  const remote = world.folder();
  world.git(remote, "init", "-q", "--bare");
  world.git(run.repo_path, "remote", "add", "origin", remote);
  expect((await refusal("exit 127")).message).toMatch(/Nothing was pushed.*Install it/);
  expect((await refusal('[ "$1" = --version ] || { echo "Please run: gh auth login" >&2; exit 4; }')).message).toMatch(
    /Nothing was pushed.*Please run: gh auth login/s,
  );
  expect(world.git(remote, "for-each-ref")).toBe("");
});
