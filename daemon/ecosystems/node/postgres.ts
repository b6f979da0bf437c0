// An empty PostgreSQL server that needs no install on the machine: PGlite, which is PostgreSQL compiled to WebAssembly.

import { shellWord } from "../../../shared/util/text.ts";
import type { EmptyDatabase } from "../ecosystem.ts";

const PACKAGES = "@electric-sql/pglite@0.6.3 @electric-sql/pglite-socket@0.3.4";
const EXTENSIONS = "uuid_ossp,pgcrypto,citext,pg_trgm,hstore,btree_gist,btree_gin,unaccent,ltree";
const VARIABLES = "DATABASE_URL=postgresql://postgres:postgres@127.0.0.1:5432/postgres PGSSLMODE=disable";
const SERVER = '"$FOREMAN_CHECK_TOOLS/node_modules/.bin/pglite-server"';
/** It takes any user, password and database, so settings that name this machine's usual port need no change. */
export const EMPTY_POSTGRES: EmptyDatabase = {
  install: `npm install --prefix "$FOREMAN_CHECK_TOOLS" --no-audit --no-fund --ignore-scripts --legacy-peer-deps ${PACKAGES}`,
  around: (command) =>
    `${VARIABLES} ${shellWord(process.execPath)} ${SERVER} --max-connections=20 --extensions=${EXTENSIONS} --exit-after-run --run=${shellWord(command)}`,
};
