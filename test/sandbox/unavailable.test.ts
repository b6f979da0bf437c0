import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { guardedCleanUp, VERIFY_CLEAN_UP, withoutSandbox } from "../support/slips.ts";
import { card, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld();

test("with --sandbox, a run is refused where none starts, and nothing runs without it", async () => {
  const env = withoutSandbox(world);
  const { error, exit } = await world.run({ cards: [card(1)], agent: WRITE_FILE, flags: ["--sandbox"], env });
  expect([exit, error]).toMatchObject([
    2,
    { code: "sandbox_unavailable", message: expect.stringContaining("No permissions") },
  ]);
  expect((await world.foreman(["run", "list"])).runs).toEqual([]);

  const mark = `${world.folder()}/ran`;
  const verified = await world.foreman(["verify", "--sandbox", "--gate", `touch ${mark}`], { cwd: world.repo(), env });
  expect([verified.error.code, fs.existsSync(mark)]).toEqual(["sandbox_unavailable", false]);
});

test("with no sandbox, wrong versions of the code still cannot reach a folder in the home", async () => {
  const data = writeFiles(path.join(world.env.HOME!, "data"), { "orders.json": "[1]" });
  const cwd = guardedCleanUp(world, 'require("node:os").homedir() + "/data"');
  const { verification } = await world.foreman(VERIFY_CLEAN_UP, { cwd, env: withoutSandbox(world) });
  expect(verification).toMatchObject({ proof: "proven", warnings: [expect.stringContaining("No sandbox starts")] });
  expect(verification.evidence.depth.mutants).toBeGreaterThan(0);
  expect(fs.readdirSync(data)).toEqual(["orders.json"]);

  // The same proof does harm once confinement is turned off.
  await world.foreman([...VERIFY_CLEAN_UP, "--no-sandbox"], { cwd });
  expect(fs.existsSync(data)).toBe(false);
});

test("with no sandbox, a run says so once, and its agent gets no secret and leaves the home alone", async () => {
  const home = writeFiles(world.env.HOME!, { ".shop/orders.json": "[1]", ".claude/login": "mine" });
  const identity = fs.readFileSync(`${home}/.gitconfig`, "utf8");
  const { run } = await world.run({
    cards: [card(1)],
    agent: `rm -f ~/.shop/*; git config --global user.name Bot; echo "[$DATABASE_URL] $(cat ~/.claude/login)" > T1.txt`,
    env: { ...withoutSandbox(world), DATABASE_URL: "postgres://db.example.test/live" },
  });
  expect(world.landed(run, "T1.txt")).toBe("[] mine");
  expect([fs.readdirSync(`${home}/.shop`), fs.readFileSync(`${home}/.gitconfig`, "utf8")]).toEqual([
    ["orders.json"],
    identity,
  ]);
  const notices = (await world.events(run)).filter(({ type }) => type === "notice");
  expect(notices).toMatchObject([{ message: expect.stringMatching(/^No sandbox starts here: .*No permissions/) }]);
});

test("doctor says what is confined, and how to get the rest", async () => {
  const checkWith = async (env) =>
    (await world.foreman(["doctor"], { env })).doctor.checks.find(({ name }) => name === "sandbox");
  expect(await checkWith(withoutSandbox(world))).toMatchObject({
    status: "warning",
    detail: expect.stringContaining("Only the home folder and variables"),
    remedy: expect.stringContaining("docs/confinement.md"),
  });
  expect(await checkWith({ FOREMAN_SANDBOX: "off" })).toMatchObject({ detail: expect.stringContaining("Turned off") });
});

test.each([
  ["network: [5432]", 'such as "localhost:5432"'],
  ["network: [postgres://localhost/shop]", 'such as "localhost:5432"'],
  ["network: localhost:99999", 'such as "localhost:5432"'],
  ["env: [DATABASE_URL=postgres://localhost]", "a variable's name"],
])("the grant `%s` is refused, with its form", async (line, advice) => {
  const { error } = await world.foreman(["verify"], { cwd: world.repo({ ".foreman/config.yaml": line }) });
  expect(error).toMatchObject({ code: "invalid_config", message: expect.stringContaining(advice) });
});
