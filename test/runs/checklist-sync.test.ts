import { describe, expect, test } from "vitest";
import { readChecklist, readItems } from "../../daemon/planning/checklist/read.ts";
import { reworded } from "../../daemon/planning/checklist/revise.ts";
import { differsOnlyInSpelling } from "../../daemon/planning/checklist/spelling.ts";
import { syncedRequirements } from "../../daemon/planning/checklist/sync.ts";
import { withTicks } from "../../daemon/planning/checklist/tick.ts";
import { ordersBetween } from "../../daemon/runs/commands/revise.ts";

const list = (...items: string[]) => items.map((item) => (/^(- |#| )/.test(item) ? item : `- [ ] ${item}`)).join("\n");
const [FEE, TAX] = ["The fee is 3 an item", "Tax is added at checkout"];
const START = readChecklist(list(FEE, TAX)).requirements;

function changes(text: string, requirements = START, graded: string[] = [], context = "") {
  const file = readItems(text);
  const next = syncedRequirements({ requirements, context }, file, new Set(graded));
  const orders = (a, b) => ordersBetween({ requirements: a } as never, { requirements: b } as never);
  expect(
    orders(next, syncedRequirements({ requirements: next, context: file.context }, file, new Set(graded))),
    "a second sync",
  ).toEqual([]);
  return orders(requirements, next).map(({ kind, about }) => `${kind} ${about}`);
}

test.each([
  ["another order, other markers and line ends", `1. ${TAX}\r\n2. ${FEE}\r\n`, []],
  ["a move under a heading", list(FEE, "## Later", TAX), ["edit R2"]],
  ["new context", `Amounts are in cents.\n\n${list(FEE, TAX)}`, ["edit R1", "edit R2"]],
  ["a new section, with prose of its own", `${list(FEE, TAX)}\n\n## Mail\n\nBy SMTP.\n\n- [ ] Receipts`, ["add R3"]],
  ["a new item at the top", list("Refunds", FEE, TAX), ["add R3"]],
  ["a changed figure", list("The fee is 4 an item", TAX), ["edit R1"]],
  ["new details", list(FEE, "  - in cents", TAX), ["edit R1"]],
  ["a new gate", list(FEE, TAX, "  - verify: `make tax`"), ["edit R2"]],
  ["an unrelated item in the same place", list("Refunds take a week", TAX), ["drop R1", "add R3"]],
  ["two likely successors", list("The fee is 3 a box at most", "The fee is 3 an item now", TAX), ["edit R1", "add R3"]],
  ["a struck item", list(`~~${FEE}~~`, TAX), ["drop R1"]],
  ["a tick on an item that is not done", list(`- [x] ${FEE}`, TAX), ["drop R1"]],
])("%s", (_, text, expected) => expect(changes(text)).toEqual(expected));

test("quotes that an editor has curled in the context change nothing", () => {
  const { context } = readChecklist(`Don't use "floats".\n\n${list(FEE, TAX)}`);
  expect(changes(`Don’t use “floats”.\n\n${list(FEE, TAX)}`, START, [], context)).toEqual([]);
});

test("ticks on what is done change nothing, even when nothing is left", () => {
  expect(changes(list(`- [x] ${FEE}`, `- [x] ${TAX}`), START, ["R1", "R2"])).toEqual([]);
});

describe("in a list with sections", () => {
  const sections = (...parts: string[]) => `# Shop\n\nUse cents.\n\n${parts.join("\n\n")}\n`;
  const orders = "## Orders\n\nOnly paid ones.\n\n- [ ] Needs a login\n  - with a token";
  const users = "## Users\n\nOnly admins.\n\n- [ ] Can be listed";
  const { requirements, context } = readChecklist(sections(orders, users));

  test.each([
    ["a tick", sections(orders.replace("[ ]", "[x]"), users), []],
    ["other line ends", sections(orders, users).replaceAll("\n", "\r\n"), []],
    ["a section taken out", sections(orders), ["drop R2"]],
    ["a renamed section", sections(orders.replace("Orders", "Invoices"), users), ["edit R1"]],
    ["a new title", sections(orders, users).replace("Shop", "Bank"), ["edit R1", "edit R2"]],
    ["changed prose", sections(orders, users).replace("cents", "euros"), ["edit R1", "edit R2"]],
    [
      "a ticked item's words under another heading",
      sections(orders.replace("[ ]", "[x]"), `${users}\n- [ ] Needs a login\n  - with a token`),
      ["add R3"],
    ],
  ])("%s", (_, text, expected) => expect(changes(text, requirements, ["R1"], context)).toEqual(expected));
});

test.each([
  ["A fee is chraged", "A fee is charged.", true],
  ["teh recieved order", "The received order", true],
  ["An ordr is kept", "An order is kept", true],
  ["A fee is 3", "A fee is 4", false],
  ["It is not sent", "It is now sent", false],
  ["It can be sent", "It can't be sent", false],
  ["Use `userId`", "Use `userID`", false],
  ["x > 5", "x < 5", false],
  ["Turn it on", "Turn it no", false],
  ["A fee is three", "A fee is three times", false],
])("%j and %j differ only in spelling: %s", (a, b, expected) => expect(differsOnlyInSpelling(a, b)).toBe(expected));

test("what was ordered by hand is not undone by a file that does not know of it", () => {
  const [fee, tax] = START;
  const byHand = [
    reworded(fee!, { ...fee!, text: "The fee is 4 an item" }),
    { ...tax!, dropped: { reason: "No" } },
    { ...fee!, id: "R3", text: "Refunds", listed: null },
  ];
  expect(changes(list(FEE, TAX), byHand)).toEqual([]);
  expect(changes(list("The fee is 4 an item", "Refunds"), byHand)).toEqual([]);
  expect(changes(list(`- [x] ${FEE}`, `${TAX} again`), byHand)).toEqual(["add R4"]);
});

test.each([
  [
    "\ufeff- [ ] One [ ]\r\n  - [ ] step\r\n- [ ] Two\r\n  - [ ] step",
    "\ufeff- [x] One [ ]\r\n  - [x] step\r\n- [ ] Two\r\n  - [ ] step",
  ],
  ["☐ One\r☐ Two\r", "☑ One\r☐ Two\r"],
  ["1. [] One\n2. [] Two", "1. [x] One\n2. [] Two"],
  [
    "### Task 1: One\n\n- [ ] a\n\n### Task 2: Two\n\n- [ ] a\n",
    "### Task 1: One\n\n- [x] a\n\n### Task 2: Two\n\n- [ ] a\n",
  ],
])("a tick changes only its item's boxes: %j", (text, ticked) => {
  expect(withTicks(text, readChecklist(text).requirements.slice(0, 1))).toBe(ticked);
});
