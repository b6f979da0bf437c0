import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { claimIn, trailersOf } from "../../daemon/runs/landing/trailers.ts";

const messageWith = (gate: string) => {
  const claim = { card: "T1", proof: "proven", gate, kind: "change", may_amend: [], overturned: [] };
  return `Add a fee\n\n${trailersOf("run_1", claim).join("\n")}\n`;
};

test("a long value is folded between its words, so Git unfolds it to the same text", () => {
  const gate =
    ".venv/bin/python -m pytest tests/test_create_table_parser.py tests/test_transform.py tests/test_column_affinity.py";
  const parsed = execFileSync("git", ["interpret-trailers", "--parse"], { input: messageWith(gate), encoding: "utf8" });
  expect(parsed).toContain(`Foreman-Gate: "${gate}"\n`);
});

test("any gate is read back as it was, from lines of at most 72 characters with no space at their ends", () => {
  const word = fc.oneof(fc.string({ maxLength: 12 }), fc.stringMatching(/^[a-z/]{60,150}$/), fc.constant("\n"));
  fc.assert(
    fc.property(fc.array(word, { minLength: 1, maxLength: 12 }), (words) => {
      const message = messageWith(words.join(" "));
      expect(claimIn(message)?.gate).toBe(words.join(" "));
      expect(message.split("\n").filter((line) => line.length > 72 || line.endsWith(" "))).toEqual([]);
    }),
    { seed: 7, numRuns: 300 },
  );
});
