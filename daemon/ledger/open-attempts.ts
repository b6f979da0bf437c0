import { sql } from "kysely";
import type { CardStore } from "./cards.ts";
import type { CardKey, OpenAttempt } from "./records.ts";
import { type Scope, Store, stored } from "./schema.ts";

/** The attempts that have no outcome yet: their phases, their leases, and the landing queue. */
export class OpenAttemptStore extends Store {
  constructor(
    scope: Scope,
    private readonly cards: CardStore,
  ) {
    super(scope);
  }

  of({ run_id, id }: CardKey): Promise<OpenAttempt | undefined> {
    const all = this.db.selectFrom("open_attempts").selectAll();
    return all.where("run_id", "=", run_id).where("card_id", "=", id).executeTakeFirst();
  }

  /** Those that are queued or being swept, front first. */
  queue(runId: string): Promise<OpenAttempt[]> {
    const position = sql`progress ->> 'position'`;
    const all = this.db.selectFrom("open_attempts").selectAll();
    return all.where("run_id", "=", runId).where(position, "is not", null).orderBy(position).execute();
  }

  async put(attempt: OpenAttempt): Promise<void> {
    await this.cards.announcing({ run_id: attempt.run_id, id: attempt.card_id }, () =>
      this.db.replaceInto("open_attempts").values(stored(attempt)).execute(),
    );
  }

  async remove({ run_id, id }: CardKey): Promise<void> {
    await this.cards.announcing({ run_id, id }, () =>
      this.db.deleteFrom("open_attempts").where("run_id", "=", run_id).where("card_id", "=", id).execute(),
    );
  }

  /** A new daemon's clock starts anew, and nobody holds the old one's leases. */
  async expireLeases(): Promise<void> {
    const expiry = this.db.updateTable("open_attempts").set({ lease_expires_ms: 0 });
    await expiry.where("lease_token", "is not", null).execute();
  }
}
