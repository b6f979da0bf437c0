import { expect, test } from "vitest";
import { evidenceAt, grade } from "../../daemon/ledger/grade.ts";
import { openSqlite } from "../../daemon/ledger/sqlite.ts";
import { addRun, openLedger } from "../support/ledger.ts";

const landing = (card: string, more = {}) => ({
  kind: "landing",
  card,
  commit: "tip",
  revisions: { R1: 1 },
  shows: "proven",
  evidence: { witnesses: ["a.test.js: works"] },
  ...more,
});
const check = (failures: object[] = [], commit = "tip") => ({ kind: "check", commit, failures, witnesses: {} });
const failure = (card: string, excuse?: string) => ({ card, finding: { code: "gate_failed" }, excuse });
const DONE = [{ id: "T1", status: "done" }];
const BOTH = [...DONE, { id: "T2", status: "done" }];

test.each([
  ["a landing, checked at the tip", {}, DONE, [landing("T1"), check()], "proven"],
  ["the weakest of its cards", {}, BOTH, [landing("T1"), landing("T2", { shows: "checked" }), check()], "checked"],
  ["a card's latest landing", {}, DONE, [landing("T1"), landing("T1", { shows: "checked" }), check()], "checked"],
  ["a tip that nothing was observed at", {}, DONE, [landing("T1"), check([], "earlier")], null],
  ["new words", { revision: 2 }, DONE, [landing("T1"), check()], null],
  ["a dropped requirement", { dropped: { reason: "No" } }, DONE, [landing("T1"), check()], null],
  ["no card", {}, [], [landing("T1"), check()], null],
  ["a card with no landing", {}, BOTH, [landing("T1"), check()], null],
  ["a card that is open again", {}, [{ id: "T1", status: "ready" }], [landing("T1"), check()], null],
  ["a placeholder", {}, DONE, [landing("T1", { is_placeholder: true }), check()], null],
  ["a failure at the tip", {}, DONE, [landing("T1"), check([failure("T1")])], null],
  ["one that the base has too", {}, DONE, [landing("T1"), check([failure("T1", "base")])], null],
  ["one that a person accepted", {}, DONE, [landing("T1"), check([failure("T1", "accepted")])], "accepted"],
  ["another card's failure", {}, DONE, [landing("T1"), check([failure("T2")])], "proven"],
  ["a failure that a later check lacks", {}, DONE, [landing("T1"), check([failure("T1")]), check()], "proven"],
])("the grade for %s", (_, requirement, cards, entries, expected) => {
  expect(grade({ id: "R1", ...requirement }, cards as never, evidenceAt(entries as never, "tip"))).toBe(expected);
});

test("evidence can be neither changed nor removed", async () => {
  const { ledger, file } = openLedger();
  await addRun(ledger, "run_a", [{}]);
  await ledger.transact((tx) => tx.evidence.append("run_a", [landing("T1") as never]));
  const sqlite = openSqlite(file);
  for (const statement of ["UPDATE evidence SET entry = '{}'", "DELETE FROM evidence"])
    expect(() => sqlite.exec(statement)).toThrow("append-only");
  sqlite.close();
});
