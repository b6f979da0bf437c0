import fs from "node:fs";
import path from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { FIXTURES } from "../support/supervisor.ts";
import { ownWorld } from "../support/world.ts";

const folder = path.join(FIXTURES, "ledgers");

test.each(fs.readdirSync(folder).filter((name) => name.endsWith(".sql")))(
  "a released ledger opens whole: %s",
  async (name) => {
    const world = ownWorld();
    fs.mkdirSync(world.home.root);
    const old = new Database(world.home.ledger).exec(fs.readFileSync(path.join(folder, name), "utf8"));
    const types = old.prepare("SELECT body ->> 'type' FROM events ORDER BY seq").pluck().all();
    old.close();
    const { run } = JSON.parse(fs.readFileSync(path.join(folder, name.replace(".sql", ".json")), "utf8"));
    expect((await world.foreman(["run", "show", run.id])).run).toMatchObject(run);
    expect((await world.events(run)).map(({ type }) => type)).toEqual(types);
    const backup = new Database(`${world.home.ledger}.v${Number.parseInt(name, 10)}.bak`, { readonly: true });
    expect(backup.prepare("SELECT count(*) FROM events").pluck().get()).toBe(types.length);
    expect(backup.pragma("user_version", { simple: true })).toBe(Number.parseInt(name, 10));
    backup.close();
    expect((await world.foreman(["session", "list"])).sessions).toEqual([]);
  },
);
