// Projects whose tests use a real PostgreSQL. The server listens only on a socket in a folder of its own.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { card, outcomesOf, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const BIN = `/usr/lib/postgresql/${fs.readdirSync("/usr/lib/postgresql").at(-1)}/bin`;
const folder = fs.mkdtempSync("/tmp/fm-pg-");
const world = sharedWorld({ PATH: BIN, PGHOST: folder, PGUSER: "tester" });

/** The server refuses to run as root. */
const NOBODY = process.getuid!() === 0 ? { uid: 65534, gid: 65534 } : null;
const server = (program: string, ...args: string[]) =>
  execFileSync(`${BIN}/${program}`, ["-D", `${folder}/data`, ...args], { cwd: folder, env: {}, ...NOBODY });
const sql = (query: string) =>
  execFileSync(`${BIN}/psql`, ["-XAtc", query, "postgres"], { env: world.env, encoding: "utf8" }).trim();

beforeAll(() => {
  if (NOBODY) fs.chownSync(folder, NOBODY.uid, NOBODY.gid);
  server("initdb", "--no-sync", "--auth=trust", "--username=tester");
  server("pg_ctl", "start", "-l", `${folder}/log`, "-o", `-F -k ${folder} -c listen_addresses=`);
});

afterAll(() => {
  if (fs.existsSync(`${folder}/data/postmaster.pid`)) server("pg_ctl", "stop", "-m", "immediate");
  fs.rmSync(folder, { recursive: true });
});

/** Three gates that each empty a table, write a row and read it back. At first, all have written before any reads. */
async function runSideBySide(database: string, flags: string[], meanwhile = () => {}) {
  const [latches, once] = [[world.latch(), world.latch(), world.latch()], world.folder()];
  const cards = latches.map((latch, index) => {
    const n = index + 1;
    const script = `set -e
      psql -Xqc "truncate orders; insert into orders values (${n})" ${database}
      if mkdir ${once}/${n} 2>/dev/null; then ${latch.shell}; fi
      test "$(psql -XAtc 'select id from orders' ${database})" = ${n}`;
    return card(n, { test_strategy: `test -f T${n}.txt && sh ${world.file("gate.sh", script)}` });
  });
  const started = await world.start({
    repo: world.repo({ ".foreman/config.yaml": `env: [PGHOST, PGUSER]` }),
    cards,
    agent: WRITE_FILE,
    flags: ["--workers", "3", "--max-attempts", "1", ...flags],
  });
  await Promise.all(latches.map((latch) => latch.reached()));
  meanwhile();
  await Promise.all(latches.map((latch) => latch.open()));
  const run = await world.wait(started);
  expect([run.status, ...cards.map((_, index) => outcomesOf(run, index))]).toEqual([
    "complete",
    ["passed"],
    ["passed"],
    ["passed"],
  ]);
  return (await world.events(run)).flatMap(({ type, message }) => (type === "notice" ? message : []));
}

test("three workers each have a database of their own, and none is left", async () => {
  const own = "shop_$FOREMAN_WORKER";
  const databases = () => Number(sql("select count(*) from pg_database where datname like 'shop%'"));
  const flags = [
    "--setup",
    `createdb ${own} && psql -Xqc 'create table orders (id int)' ${own}`,
    "--teardown",
    `dropdb ${own}`,
  ];
  const notices = await runSideBySide(own, flags, () => expect(databases()).toBeGreaterThanOrEqual(3));
  expect([notices, databases()]).toEqual([[], 0]);
});

test("with one database, the run finds out that tests must take turns", async () => {
  sql("create table orders (id int)");
  expect(await runSideBySide("postgres", [])).toEqual([expect.stringContaining("take turns")]);
});

test("without its grants, a project is told which it needs", async () => {
  const cwd = world.repo({ "ask.sh": `psql -Xc "select 1" -U "\${PGUSER:?}" postgres -h ${folder}` });
  const advice = async (config: string) => {
    writeFiles(cwd, { ".foreman/config.yaml": config });
    const { verification } = await world.foreman(["verify", "--keep", "--gate", "sh ask.sh"], { cwd });
    return verification.reasons.flatMap(({ message }) => message.match(/(?<=config\.yaml: ).*/g));
  };
  expect(await advice("")).toEqual(["env: [PGUSER]"]);
  const socket = `network: ["${folder}/.s.PGSQL.5432"]`;
  expect(await advice("env: [PGUSER]")).toEqual([socket]);
  expect(await advice(`env: [PGUSER]\n${socket}`)).toEqual([]);
});
