import { expect, test } from "vitest";
import { migrationFaults, migrationJobs } from "../../daemon/ecosystems/migrations.ts";
import { projectFiles } from "../proof/site.ts";

const alembic = (parents) => ({
  "alembic.ini": "",
  "db/env.py": "",
  ...Object.fromEntries(
    Object.entries(parents).map(([id, parent]) => [
      `db/versions/${id}.py`,
      `revision = "${id}"\ndown_revision = ${parent}\n`,
    ]),
  ),
});
const django = (parents) => ({
  "manage.py": "",
  "shop/migrations/__init__.py": "",
  ...Object.fromEntries(
    Object.entries<string[]>(parents).map(([id, before]) => [
      `shop/migrations/${id}.py`,
      `class Migration(migrations.Migration):\n    dependencies = [${before.map((one) => `("shop", "${one}")`)}]\n`,
    ]),
  ),
});
const empty = (...names) => Object.fromEntries(names.map((name) => [name, ""]));
const faultsOf = async (files) => (await migrationFaults(projectFiles(files), Object.keys(files))).join();
const FORKED = { "0001_a": [], "0002_b": ["0001_a"], "0002_c": ["0001_a"] };

test.each([
  [alembic({ a: "None", b: '"a"', c: '"a"' }), "have 2 ends: b, c"],
  [alembic({ a: "None", b: '"z"' }), "comes after z, which does not exist"],
  [django(FORKED), "have 2 ends: 0002_b, 0002_c"],
  [empty("db/migrate/20260101_a.rb", "db/migrate/20260101_b.rb"), "the same number"],
  [empty("migrations/002_2fa.sql", "migrations/002_users.sql"), "the same number"],
  [empty("db/migration/V2__a.sql", "db/migration/V2__b.sql"), "the same number"],
  [empty("prisma/migrations/02_a/migration.sql", "prisma/migrations/02_b/migration.sql"), "the same number"],
])("migrations that are not one line are named: %#", async (files, fault) => {
  expect(await faultsOf(files)).toContain(fault);
});

test.each([
  [alembic({ a: "None", b: '"a"', c: '"a"', d: '("b", "c")' })],
  [django({ ...FORKED, "0003_merge": ["0002_b", "0002_c"] })],
  [empty("migrations/01_a.up.sql", "migrations/01_a.down.sql", "migrations/02_b.up.sql")],
  [empty("migrations/2026-01-01-a.js", "migrations/2026-01-02-b.js")],
  [empty("migrations/20260101_01_a.sql", "migrations/20260101_02_b.sql")],
  [empty("test/fixtures/migrations/01_a.sql", "test/fixtures/migrations/01_b.sql")],
])("one line has no fault: %#", async (files) => {
  expect(await faultsOf(files)).toBe("");
});

test.each([
  [alembic({ a: "None" }), "alembic upgrade heads", "file"],
  [{ ...django(FORKED), "requirements.txt": "psycopg" }, "python3 manage.py migrate --noinput", "postgres"],
  [
    { "api/package.json": '{"dependencies":{"knex":"3","pg":"8"}}', "api/migrations/01_a.js": "" },
    "(cd ./api && knex migrate:latest)",
    "postgres",
  ],
])("the project's own tool applies them: %#", async (files, command, database) => {
  expect(await migrationJobs(projectFiles(files), ".")).toMatchObject([{ commands: [command], database }]);
});
