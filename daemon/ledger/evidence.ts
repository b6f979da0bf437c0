import type { EvidenceEntry } from "./evidence-records.ts";
import { type EvidenceAtTip, evidenceAt } from "./grade.ts";
import type { RunRecord } from "./records.ts";
import { Store, stored } from "./schema.ts";

export class EvidenceStore extends Store {
  async append(runId: string, entries: readonly EvidenceEntry[]): Promise<void> {
    for (const entry of entries) {
      const row = {
        run_id: runId,
        at: this.scope.now,
        card_id: "card" in entry ? entry.card : null,
        checked_commit: entry.kind === "check" ? entry.commit : null,
        entry,
      };
      await this.db.insertInto("evidence").values(stored(row)).execute();
    }
  }

  /** That of all cards, or of one. The checks of other commits say nothing about the tip, and are not read. */
  async atTip({ id, head_commit }: Pick<RunRecord, "id" | "head_commit">, cardId?: string): Promise<EvidenceAtTip> {
    const rows = await this.db
      .selectFrom("evidence")
      .select("entry")
      .where("run_id", "=", id)
      .where((eb) =>
        eb("checked_commit", "=", head_commit).or(
          cardId === undefined ? eb("checked_commit", "is", null) : eb("card_id", "=", cardId),
        ),
      )
      .orderBy("seq")
      .execute();
    const entries = rows.map(({ entry }) => entry);
    return evidenceAt(entries, head_commit);
  }

  async hasAny(runId: string, cardId: string): Promise<boolean> {
    const own = this.db.selectFrom("evidence").where("run_id", "=", runId).where("card_id", "=", cardId);
    return (await own.select("seq").limit(1).executeTakeFirst()) !== undefined;
  }
}
