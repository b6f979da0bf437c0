// A real ledger on a clock that moves only when it is told to.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";
import type { Clock } from "../../daemon/host/clock.ts";
import { Ledger } from "../../daemon/ledger/ledger.ts";
import type { CardRow, RunRecord } from "../../daemon/ledger/records.ts";
import { newCard } from "../../daemon/runs/state/card.ts";
import { DEFAULT_OPTIONS } from "../../shared/protocol/options.ts";
import { CardDraft } from "../../shared/protocol/plan.ts";
import { card } from "./world.ts";

export function manualClock() {
  let [nowMs, skewMs] = [1, 0];
  const timers = new Set<{ dueMs: number; callback: () => void }>();
  const settle = () => new Promise((resolve) => setImmediate(resolve));
  const clock: Clock = {
    now: () => new Date(Date.UTC(2026, 0, 1) + nowMs + skewMs),
    awakeMs: () => nowMs,
    after(ms, callback) {
      const timer = { dueMs: nowMs + ms, callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
  };
  return {
    ...clock,
    /** Moves on, firing each timer at its time. */
    async advance(ms: number) {
      const endMs = nowMs + ms;
      for (;;) {
        await settle();
        const [next] = [...timers].filter(({ dueMs }) => dueMs <= endMs).sort((a, b) => a.dueMs - b.dueMs);
        if (!next) break;
        timers.delete(next);
        nowMs = Math.max(nowMs, next.dueMs);
        next.callback();
      }
      nowMs = endMs;
    },
    /** Sets the wall clock, and no timer notices. */
    jump(ms: number) {
      skewMs += ms;
    },
    /** Moves on as a stalled process sees it: no timer fires until afterwards. */
    stall(ms: number) {
      nowMs += ms;
    },
  };
}

export function scratchFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "fm-")));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function openLedger() {
  const file = path.join(scratchFolder(), "ledger.db");
  const clock = manualClock();
  const ledger = new Ledger(file, clock);
  onTestFinished(() => ledger.close());
  return { ledger, clock, file };
}

/** Adds a running run whose cards are `T1`, `T2`, …, ready and vetted unless they depend on others. */
export function addRun(ledger: Ledger, id: string, cards: { depends_on?: string[] }[], workers = 3) {
  const run: RunRecord = {
    id,
    title: id,
    created_at: "",
    ended_at: null,
    archived: false,
    status: "running",
    reason: null,
    wake_at: null,
    waits: 0,
    repo_path: "/nowhere",
    new_project: false,
    base_branch: null,
    base_commit: "a",
    head_commit: "a",
    published_commit: "a",
    branch_note: null,
    checklist_file: null,
    orders: [],
    rebase: null,
    rebase_failure: null,
    pull_request: null,
    merged: null,
    checklist: { context: "", requirements: [], skipped: [], warnings: [] },
    settings: { ...DEFAULT_OPTIONS, workers, gates_only: true },
    role_config: { provider: null, players: {}, agent_command: null, scripted_delay_s: null },
    cast: "",
    commands: { setup: null, sweep: null },
    ceiling: { usd: 1, tokens: 1 },
  };
  const records = cards.map(
    (more, index): CardRow =>
      newCard(id, CardDraft.parse(card(index + 1, more)), {
        status: more.depends_on ? "pending" : "ready",
        vetted: true,
      }),
  );
  return ledger.transact(async (tx) => {
    await tx.runs.insert(run);
    await tx.cards.insert(records);
    return records;
  });
}
