import { Store } from "./schema.ts";

export type Mark = "old_database_imported" | "own_prices";

/** Small facts about the ledger itself. */
export class MarkStore extends Store {
  async get(name: Mark): Promise<string | null> {
    const row = await this.db.selectFrom("marks").select("value").where("name", "=", name).executeTakeFirst();
    return row?.value ?? null;
  }

  async set(name: Mark, value: string): Promise<void> {
    await this.db.replaceInto("marks").values({ name, value }).execute();
  }
}
