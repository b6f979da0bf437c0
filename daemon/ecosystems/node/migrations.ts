import { textIn } from "../common/files.ts";
import { migrationFolders, nearestWith, usesPostgres } from "../common/migrations.ts";
import type { MigrationTool } from "../ecosystem.ts";
import { nodePackages } from "./package-json.ts";

const POSTGRES_DRIVER = /"(pg|postgres|@neondatabase\/serverless)"\s*:/;

/** Each is known by its program's package. The numbers in their names are checked like any others. */
const COMMANDS: [dependency: string, command: (needsPostgres: boolean) => string][] = [
  ["prisma", (needsPostgres) => `${needsPostgres ? "" : "DATABASE_URL=file:./empty.db "}prisma migrate deploy`],
  ["drizzle-kit", () => "drizzle-kit migrate"],
  ["knex", () => "knex migrate:latest"],
  ["node-pg-migrate", () => "node-pg-migrate up"],
  ["sequelize-cli", (needsPostgres) => `sequelize-cli db:migrate${needsPostgres ? ' --url "$DATABASE_URL"' : ""}`],
];

export const NODE_MIGRATIONS: MigrationTool = {
  foldersIn: (files) =>
    migrationFolders(files, /^((?:.*\/)?(?:migrations|drizzle))\/\d[^/]*(\.([cm]?[jt]s|sql)|\/migration\.sql)$/),
  faultsIn: () => [],
  async applier(files, migrations) {
    const folder = nearestWith(files, migrations, /^package\.json$/);
    if (folder === undefined) return null;
    const { uses = [] } = (await nodePackages(files)).find((one) => one.folder === folder) ?? {};
    const [, command] = COMMANDS.find(([dependency]) => uses.includes(dependency)) ?? [];
    if (!command) return null;
    const prismaLock = await textIn(files, `${migrations}/migration_lock.toml`);
    const needsPostgres = prismaLock
      ? prismaLock.includes("postgres")
      : await usesPostgres(files, folder, /package\.json$/, POSTGRES_DRIVER);
    return { folder, command: command(needsPostgres), needsPostgres };
  },
};
