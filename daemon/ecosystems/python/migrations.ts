import path from "node:path";
import { grouped } from "../../../shared/util/lists.ts";
import { textIn } from "../common/files.ts";
import { isBelow, resolvedIn } from "../common/folders.ts";
import type { Revision } from "../common/migrations.ts";
import { chainFaults, migrationFolders, nearestWith, usesPostgres } from "../common/migrations.ts";
import { captures } from "../common/patterns.ts";
import type { MigrationTool } from "../ecosystem.ts";

const MANIFEST = /\.(toml|txt|cfg)$|Pipfile$|setup\.py$/;
const POSTGRES_DRIVER = /psycopg|asyncpg|pg8000/;
const QUOTED = /["']([^"']+)["']/g;

export const ALEMBIC: MigrationTool = {
  foldersIn: (files) =>
    migrationFolders(files, /^(.+\/versions)\/.+\.py$/).filter((folder) =>
      files.paths.includes(resolvedIn(folder, "../env.py")),
    ),
  async faultsIn(files, folder) {
    const revisions: Revision[] = [];
    for (const file of files.paths.filter((name) => isBelow(folder, name) && name.endsWith(".py"))) {
      const text = await files.read(file);
      const [id] = namesAssigned(text, "revision");
      // Labels are how a project says that it wants several lines.
      if (namesAssigned(text, "branch_labels").length > 0) return [];
      if (id) revisions.push({ id, parents: namesAssigned(text, "down_revision") });
    }
    return chainFaults(folder, revisions, "down_revision");
  },
  async applier(files, versions) {
    const settings = nearestWith(files, versions, /^alembic\.ini$/);
    if (settings === undefined) return null;
    // Flask-Migrate keeps the settings among the migrations, and takes the address from the application.
    const isFlask = (await textIn(files, resolvedIn(versions, "../env.py"))).includes("current_app");
    const folder = isFlask ? resolvedIn(versions, "../..") : settings;
    const needsPostgres = await usesPostgres(files, folder, MANIFEST, POSTGRES_DRIVER);
    return { folder, command: isFlask ? "flask db upgrade" : "alembic upgrade heads", needsPostgres };
  },
};

function namesAssigned(text: string, variable: string): string[] {
  const value = new RegExp(`^${variable}\\s*(?::[^=\\n]*)?=\\s*([[(][^\\])]*|[^#\\n]*)`, "m").exec(text)?.[1];
  return captures(value ?? "", QUOTED);
}

export const DJANGO: MigrationTool = {
  foldersIn: (files) => migrationFolders(files, /^(.+\/migrations)\/\d+_\w+\.py$/),
  async faultsIn(files, folder) {
    const own = files.paths.filter((file) => path.posix.dirname(file) === folder && /\/[^_~][^/]*\.py$/.test(file));
    const texts = new Map(
      await Promise.all(own.map(async (file) => [path.parse(file).name, await files.read(file)] as const)),
    );
    const listed = (text: string, name: string): { app: string; id: string }[] => {
      const list = new RegExp(`^\\s*${name}\\b[^=\\n]*=\\s*[[(]([\\s\\S]*?)(\\]|^\\s*\\))`, "m").exec(text)?.[1] ?? "";
      return [...list.matchAll(/["'](\w+)["']\s*,\s*["'](\w+)["']/g)].map(([, app = "", id = ""]) => ({ app, id }));
    };
    const migrations = [...texts].filter(([, text]) => /^class Migration\b/m.test(text));
    // An app's label need not be its folder's name, so it is the one under which its own migrations are named most.
    const links = migrations.flatMap(([, text]) => listed(text, "dependencies")).filter(({ id }) => texts.has(id));
    const labels = [...grouped(links, ({ app }) => app)]
      .sort(([, a], [, b]) => b.length - a.length)
      .map(([app]) => app);
    const named = path.posix.basename(path.posix.dirname(folder));
    const label = labels.includes(named) || migrations.length < 3 ? named : (labels[0] ?? named);
    // A squashed migration stands for those that it replaces.
    const squashed = new Map(
      migrations.flatMap(([id, text]) => listed(text, "replaces").map((old) => [old.id, id] as const)),
    );
    const revisions = migrations
      .filter(([id]) => !squashed.has(id))
      .map(([id, text]) => {
        const parents = listed(text, "dependencies").filter((link) => link.app === label && !link.id.startsWith("__"));
        return { id, parents: parents.map((link) => squashed.get(link.id) ?? link.id) };
      });
    return chainFaults(folder, revisions, "dependencies");
  },
  async applier(files, migrations) {
    const folder = nearestWith(files, migrations, /^manage\.py$/);
    if (folder === undefined) return null;
    const needsPostgres = await usesPostgres(files, folder, MANIFEST, POSTGRES_DRIVER);
    return { folder, command: "python3 manage.py migrate --noinput", needsPostgres };
  },
};
