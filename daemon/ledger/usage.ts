import { sql } from "kysely";
import type { Role } from "../../shared/options.ts";
import type { Usage } from "../../shared/run.ts";
import { addUsage, NO_USAGE } from "../../shared/run-view.ts";
import type { UsageRecord } from "./records.ts";
import type { Scope } from "./schema.ts";

/** The calls that one role made in one attempt, or outside any. */
export interface UsageGroup extends Usage {
  card_id: string | null;
  number: number | null;
  role: Role;
}

export function totalOf(groups: readonly Usage[]): Usage {
  return groups.reduce(addUsage, NO_USAGE);
}

export class UsageStore {
  constructor(private readonly scope: Scope) {}

  async record(call: UsageRecord): Promise<void> {
    await this.scope.db.insertInto("usage").values(call).execute();
    const { run_id, card_id, number, role, model, input_tokens, output_tokens, cost_usd } = call;
    await this.scope.emit(run_id, {
      type: "usage",
      ...{ card_id, number, role, model },
      usage: { input_tokens, output_tokens, cost_usd },
    });
  }

  async groups(runId: string): Promise<UsageGroup[]> {
    const { rows } = await sql<UsageGroup>`
      SELECT card_id, number, role, sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens,
        iif(count(cost_usd) = count(*), sum(cost_usd), NULL) AS cost_usd
      FROM usage WHERE run_id = ${runId} GROUP BY card_id, number, role`.execute(this.scope.db);
    return rows;
  }
}
