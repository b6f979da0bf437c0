// better-sqlite3 13 brings its binaries along, so it works where install scripts are skipped, but it needs Node 22.
// Version 12 gets its binary from an install script. Both are optional dependencies, as each Node needs only one.
import { createRequire } from "node:module";
import path from "node:path";
import type Database from "better-sqlite3";
import type { SqliteDatabase } from "kysely";
import { LRUCache } from "lru-cache";
import { ForemanError, hasCode, messageOf } from "../../shared/protocol/errors.ts";
import { shellWord } from "../../shared/util/text.ts";

const requireModule = createRequire(import.meta.url);
const IS_OLD_NODE = Number.parseInt(process.versions.node, 10) < 22;
const LIBRARY = IS_OLD_NODE ? "better-sqlite3" : "better-sqlite3-13";

export function openSqlite(file: string, options?: Database.Options): Database.Database {
  try {
    const Sqlite = requireModule(LIBRARY) as typeof Database;
    return new Sqlite(file, options);
  } catch (error) {
    const fault = installFault(error);
    throw fault ? new ForemanError("daemon_unreachable", `The daemon cannot start: ${fault}`) : error;
  }
}

/** Kysely prepares each query anew, which takes as long as running it. */
export function reusingStatements(sqlite: Database.Database): SqliteDatabase {
  const statements = new LRUCache<string, Database.Statement>({
    max: 200,
    maxSize: 200_000,
    sizeCalculation: (_, sql) => sql.length,
    memoMethod: (sql) => sqlite.prepare(sql),
  });
  return {
    prepare: (sql) => statements.memo(sql),
    close: () => sqlite.close(),
    get inTransaction(): boolean {
      return sqlite.inTransaction;
    },
  };
}

function installFault(error: unknown): string | null {
  const node = `Node ${process.versions.node}`;
  if (hasCode(error, "MODULE_NOT_FOUND")) {
    const cause = IS_OLD_NODE ? "it could be neither downloaded nor compiled" : "it was installed with an older Node";
    return `SQLite for ${node} is missing. Either ${cause}, or optional dependencies were left out. Install Foreman again with Node 22 or newer, which needs no compiler.`;
  }
  const cause = /Could not locate the bindings file/.test(messageOf(error))
    ? "SQLite has no binary, because the package manager skipped install scripts"
    : /NODE_MODULE_VERSION/.test(messageOf(error)) && `SQLite's binary was made for another Node than ${node}`;
  if (!cause) return null;
  const folder = path.dirname(requireModule.resolve(`${LIBRARY}/package.json`));
  return `${cause}. Use Node 22 or newer, or run:\n  npm run install --prefix ${shellWord(folder)}`;
}
