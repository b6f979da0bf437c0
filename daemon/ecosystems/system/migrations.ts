import { grouped } from "../../../shared/util/lists.ts";
import { some } from "../../../shared/util/text.ts";
import { isBelow } from "../common/folders.ts";
import { migrationFolders } from "../common/migrations.ts";
import type { MigrationTool } from "../ecosystem.ts";

const NUMBERED = /^(?:V(\d[\d._]*?)__|(\d+)[-_.])/;

/** Migrations that run in the order of the numbers in their names, as those of Rails, Flyway, goose and Knex do. */
export const NUMBERED_MIGRATIONS: MigrationTool = {
  foldersIn: (files) =>
    migrationFolders(files, /^((?:.*\/)?(?:migrations?|migrate|drizzle))\/V?\d[^/]*(\/[^/]+\.sql)?$/),
  faultsIn({ paths }, folder) {
    const entries = paths
      .filter((file) => isBelow(folder, file))
      .map((file) => file.slice(folder.length + 1).split("/")[0] ?? "");
    // A folder that is a package has migrations that name their parents, and may well share a number.
    if (entries.includes("__init__.py")) return [];
    // One migration may be several files, such as its way up and its way down.
    const names = new Set(entries.map((entry) => entry.replace(/([._-](up|down|undo|do))?(\.[a-z]+)*$/i, "")));
    const byNumber = grouped(
      [...names].filter((name) => NUMBERED.test(name)),
      numberOf,
    );
    return [...byNumber.values()]
      .filter((same) => same.length > 1)
      .map((same) => `These migrations in ${folder} have the same number: ${some(same)}. Give the new one the next.`);
  },
};

/** With all of its parts: those of a version, or of a date and a time. */
function numberOf(name: string): string {
  return /^(V[\d._]+(?=__)|\d{4}[-_.]?\d\d[-_.]?\d\d\d*([-_.T]\d+(?![a-z]))*|\d+(\.\d+)*)/i.exec(name)?.[0] ?? name;
}
