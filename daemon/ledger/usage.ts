import { sql } from "kysely";
import type { Role } from "../../shared/protocol/options.ts";
import type { Ceiling, Usage } from "../../shared/protocol/run.ts";
import { addUsage, NO_USAGE } from "../../shared/view/run-view.ts";
import type { Owner, UsageRecord } from "./records.ts";
import { Store } from "./schema.ts";

/** The calls that one role made in one attempt, or outside any. */
export interface UsageGroup extends Usage, Owner {
  role: Role;
}

export function totalOf(groups: readonly Usage[]): Usage {
  return groups.reduce(addUsage, NO_USAGE);
}

export class UsageStore extends Store {
  async record(call: UsageRecord): Promise<void> {
    await this.db.insertInto("usage").values(call).execute();
    const { run_id, card_id, number, role, model, input_tokens, output_tokens, cost_usd } = call;
    await this.scope.emit(run_id, {
      type: "usage",
      card_id,
      number,
      role,
      model,
      usage: { input_tokens, output_tokens, cost_usd },
    });
  }

  async groups(runId: string): Promise<UsageGroup[]> {
    const { rows } = await sql<UsageGroup>`
      SELECT card_id, number, role, sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens,
        iif(count(cost_usd) = count(*), sum(cost_usd), NULL) AS cost_usd
      FROM usage WHERE run_id = ${runId} GROUP BY card_id, number, role`.execute(this.db);
    return rows;
  }

  /** What counts against a run's ceiling: dollars where a call has a price, and tokens where it has none. */
  async spent(runId: string): Promise<Ceiling> {
    const { rows } = await sql<Ceiling>`
      SELECT total(cost_usd) AS usd, total(iif(cost_usd IS NULL, input_tokens + output_tokens, 0)) AS tokens
      FROM usage WHERE run_id = ${runId}`.execute(this.db);
    return rows[0] ?? { usd: 0, tokens: 0 };
  }

  /** The models whose quota on this account is known to be used up. */
  async spentQuotas(account: string): Promise<string[]> {
    const quotas = this.db.selectFrom("spent_quotas").select("model").where("account", "=", account);
    return (await quotas.where("until", ">", this.scope.now).execute()).map((quota) => quota.model);
  }

  async spendQuota(account: string, model: string, until: Date): Promise<void> {
    await this.db.replaceInto("spent_quotas").values({ account, model, until: until.toISOString() }).execute();
  }
}
