// Migrations that two changes add side by side merge without a conflict, and then cannot be applied.

import { migrationFaults } from "../../ecosystems/migrations.ts";
import type { Repo } from "../../git/repo.ts";
import type { Finding } from "../../ledger/records.ts";
import { filesAt } from "../../workspaces/tree-files.ts";
import { unlessAccepted } from "../findings.ts";
import { differenceOf } from "../steps.ts";
import type { CheckOrder } from "./project-checks.ts";

/** What is wrong with the line of migrations, and was not at the base. */
export async function checkMigrations(repo: Repo, order: CheckOrder): Promise<Finding | null> {
  const { changed, accepted } = await differenceOf(repo, order);
  const faultsAt = async (commit: string): Promise<string[]> => migrationFaults(await filesAt(repo, commit), changed);
  const now = await faultsAt(order.commit);
  const before = now.length > 0 ? await faultsAt(order.base) : [];
  // A line that had several ends already keeps their number, whichever of them is added to.
  const kindOf = (fault: string): string => fault.replace(/(?<= ends):.*/, "");
  const faults = now.filter((fault) => !before.map(kindOf).includes(kindOf(fault)));
  return faults.length > 0
    ? unlessAccepted({ code: "check_failed", message: faults.join("\n"), failing: faults }, accepted)
    : null;
}
