import { expect, test } from "vitest";
import { fromFirstFailure } from "../../shared/util/output.ts";

const ERROR = "cart.h:4:8: error: unknown type name";

test.each([
  "FAILED: 0",
  "# fail 0",
  "12 passed; 0 failed",
  "Tests run: 3, Failures: 0, Errors: 0",
  "0 errors, 0 warnings",
])("a short display passes over %s", (count) => expect(fromFirstFailure(["building", count, ERROR])).toEqual([ERROR]));

test.each(["FAILED: 10", "10 failed", "Failures: 0, Errors: 2", "cart.js:3:0 error no-undef", "error 0x80 in link"])(
  "a short display starts at %s",
  (failure) => expect(fromFirstFailure(["building", failure, ERROR])).toEqual([failure, ERROR]),
);
