import { expect, test } from "vitest";
import { suspectsIn } from "../../daemon/proof/checks/suspects.ts";

const CHANGES = [["src/cart.c", "README.md"], ["web/lib/größe.js"], ["tests/t1.sh"], ["tests/t2.sh"]];
const BEFORE = "cc -c src/cart.c\ntests/t1.sh ok in 12 ms\n";

test.each([
  ["a compiler's error", "src/cart.c:12:3: error: no member named total", [0]],
  ["a coloured path", "\u001b[1msrc/cart.c\u001b[0m:1: error", [0]],
  ["a path from a subfolder", "Error in ./lib/größe.js.", [1]],
  ["a path through another folder", "src/ui/../cart.c:4: error", [0]],
  ["an absolute path in a stack trace", "    at size (/srv/shop/web/lib/größe.js:3:9)", [1]],
  ["two files", "FAIL tests/t1.sh\nFAIL 'tests/t2.sh'", [2, 3]],
  ["a file whose name differs by a digit from one that passed", "tests/t2.sh ok in 3 ms", [3]],
  ["a line that differs only in its time", "tests/t1.sh ok in 907 ms", []],
  ["a namesake in another folder", "vendor/cart.c:1: error", []],
  ["a longer name", "src/cart.cpp:1: error in mycart.c", []],
  ["a list of most changes", "packing src/cart.c tests/t1.sh tests/t2.sh", []],
  ["no file", "make: *** [check] Error 1", []],
])("the suspects of %s", (_, line, suspects) => {
  expect(suspectsIn({ before: BEFORE, now: BEFORE + line }, CHANGES)).toEqual(suspects);
});
