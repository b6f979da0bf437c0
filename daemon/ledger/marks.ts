import type { Scope } from "./schema.ts";

export type Mark = "old_database_imported" | "priced_with";

/** Small facts about the ledger itself. */
export class MarkStore {
  constructor(private readonly scope: Scope) {}

  async get(name: Mark): Promise<string | null> {
    const row = await this.scope.db.selectFrom("marks").select("value").where("name", "=", name).executeTakeFirst();
    return row?.value ?? null;
  }

  async set(name: Mark, value: string): Promise<void> {
    await this.scope.db.replaceInto("marks").values({ name, value }).execute();
  }
}
