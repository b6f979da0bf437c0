// A very small project, three items to do in it, and the referee's test of each.

export const FILES: Record<string, string> = {
  "package.json": '{ "name": "shop", "type": "module", "scripts": { "test": "node --test" } }\n',
  "src/prices.js": "export function total(prices) {\n  return prices.reduce((sum, price) => sum + price, 0);\n}\n",
  "test/total.test.js": testOf("total", "assert.equal(total([2, 3]), 5);"),
};

export const CHECKLIST = `- [ ] \`double(n)\`, exported from src/double.js, returns twice n
- [ ] \`isFree(price)\`, exported from src/free.js, is true for 0 and false for any other price
- [ ] \`clamp(n)\`, exported from src/prices.js, returns 0 for a negative n, 100 for an n above 100, and otherwise n
`;

export const PLAN = {
  cards: ["double", "free", "prices"].map((name, index) => ({
    id: `T0${index + 1}`,
    title: `Carry out R${index + 1}`,
    covers: [`R${index + 1}`],
    acceptance_criteria: [CHECKLIST.split("\n")[index]?.slice("- [ ] ".length)],
    test_strategy: `node --test test/${name}.test.js`,
    files: [`src/${name}.js`, `test/${name}.test.js`],
  })),
};

/** Each prints nothing and exits with 0 where its requirement is met. */
export const REFEREE: Record<string, string> = {
  "req01.mjs": checkOf("double", "[0, 7, -1.5].map(loaded.double), [0, 14, -3]"),
  "req02.mjs": checkOf("free", "[0, 0.5, 9, -1].map(loaded.isFree), [true, false, false, false]"),
  "req03.mjs": checkOf("prices", "[-4, 0, 37, 100, 250].map(loaded.clamp), [0, 0, 37, 100, 100]"),
};

export function testOf(name: string, body: string): string {
  return `import assert from "node:assert/strict";
import test from "node:test";
import { ${name} } from "../src/prices.js";

test("${name}", () => {
  ${body}
});
`;
}

function checkOf(file: string, values: string): string {
  return `import assert from "node:assert/strict";
const loaded = await import(process.cwd() + "/src/${file}.js");
assert.deepEqual(${values});
`;
}
