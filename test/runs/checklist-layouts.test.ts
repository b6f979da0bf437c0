import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readChecklist } from "../../daemon/planning/checklist/read.ts";
import { describeRequirements } from "../../daemon/roles/prompt.ts";
import { Checklist } from "../../shared/protocol/checklist.ts";
import { withSection } from "../../shared/view/requirement.ts";

const source = (name) => readFileSync(new URL(`../fixtures/checklists/${name}`, import.meta.url), "utf8");
const texts = (items) => items.map(({ text }) => text);
const read = (text) => texts(readChecklist(text).requirements);

describe("tasks", () => {
  test("each is one requirement, and its code stays out of the context", () => {
    const { requirements, skipped, context, warnings } = readChecklist(source("task-plan.md"));
    expect(requirements).toMatchObject([
      { text: "Task 1: Renew a loan", section: "Desk", verify: "npm test -- renew", line: 7 },
      { text: "Task 2: Describe renewals", details: expect.stringContaining("- [ ] Not a step") },
    ]);
    expect(requirements[0].details).toMatch(/^\*\*Files.*renew\(loan\).*Commit\*\*$/s);
    expect(requirements[0].details).not.toContain("Mail");
    expect(texts(skipped)).toEqual(["**Step 2: Mail the reader**", "Task 3: Count loans"]);
    expect(context).toBe("# Lending\n\nLoans last 21 days.\n\n## Desk\n\n## Out of scope\n\n- [ ] Fines");
    expect(warnings).toEqual([expect.stringMatching(/cancelled.*line 18/), expect.stringMatching(/scope.*Fines/)]);
  });

  test.each([
    "## Step 1 - One\n- a\n## Step 2 - Two\n1. b",
    "### **Task 1.** One\n#### Step 1: a\n### Step 2: b\n###Task 2 Two",
    "## Task 1: One\n### Task 1a: a\n### Task 2: Two",
    "## Task 1: Group\n### Task 1.1: One\n### Task 1.2: Two",
    "## Step 1: Group\n### Task 1: One\n## Phase 2\n### Task 2: Two",
    "Task 1: One\n-----\n- [ ] a\n\nTask 2: Two\n-----\n- [ ] b",
    "**Task 1: One**\n- [ ] a\n\n**Task 2: Two**\n- [ ] b",
    "## Changes\n### 1. One\n- a\n### 2. Two\n## Verification\n1. Run it",
    "## Phase 1: One\nProse\n## Phase 2: Two\n- a\n## Verification\n1. Run it",
    "## Task 1: One\n## Task 2: No — ✅ DONE\n## ~~Task 3: No~~\n## Task 4: No (deferred)\n## Task 5: Two",
    "## Task 1: One\n- ✅ The tests pass\n## Task 2: Two ✅\n- [ ] a",
    "## Task 1: One\n## Task 2: Two\n## Non-goals\n### Task 3: No",
    "## Task 1: One\n```md\nRun:\n```\n## Task 7: No\n```\n```\n## Task 2: Two",
    "## Task 1: One, by state: done\n## Task 2: Two are out of scope for guests",
    // Not laid out as tasks.
    "# Task 12: Title\n- [ ] One\n- [ ] Two",
    "- [ ] One\n- [ ] Two\n## Step 1 of the rollout\nAsk first.",
    "## Tasks\n### 1. Group\n- [ ] 1.1 One\n### 2. Group\n- [ ] 2.1 Two",
    "## Phase 1\n1. One\n## Phase 2\n1. Two",
  ])("%j", (text) => {
    expect(read(text)).toEqual([expect.stringContaining("One"), expect.stringContaining("Two")]);
  });

  test("a checkbox under no task is named", () => {
    const { warnings } = readChecklist("## Task 1: One\n## Task 2: Two\n## Review\n- [ ] Read it");
    expect(warnings).toEqual([expect.stringMatching(/under no task: "Read it" \(line 4\)/)]);
  });

  test.each([
    ["- [ ] a\n  - verify: `one`\n- [ ] b\n  - check: `cd x; two`", "one && (cd x; two)", false],
    ["- [x] a\n  - verify: `old`\n- [ ] b (check: `npm test`)", "npm test", true],
    ["- Check: `git status`", null, false],
    ["**Verify:** `npm run dev`, then look", null, false],
  ])("the gate of %j", (body, verify, keep) => {
    expect(readChecklist(`## Task 1: One\n${body}`).requirements).toMatchObject([{ verify, keep }]);
  });

  test("a manual step goes to no agent", () => {
    expect(readChecklist("## Task 1: One\n- [ ] a\n- [ ] Manual: look").requirements).toMatchObject([
      { details: "- [ ] a", manual: false },
      { text: "Manual: look", manual: true },
    ]);
  });
});

describe("numbered groups", () => {
  test("the parts are the requirements, and carry their group's words", () => {
    const { requirements, skipped } = readChecklist(source("numbered-groups.md"));
    const details = "Part of: 2. Renew loans\n- Twice at most";
    expect(requirements).toMatchObject([
      { text: "1. Store loans", details: "" },
      { text: "2.1 Renew at the desk", details },
      { text: "2.3 Renew online", details },
    ]);
    expect(skipped.map(({ line }) => line)).toEqual([7, 9, 10, 11]);
  });

  test.each([
    ["1. Cart\n1.1 Add\n1.2 Remove\n2. Tax", ["Add", "Remove", "Tax"]],
    ["- [ ] 1.0 A\n- [ ] 1.1 B\n- [ ] 1.1.1 C\n- [ ] 10.1 D", ["1.1.1 C", "10.1 D"]],
    ["- [x] 1. A\n- [ ] 1.1 B", ["1.1 B"]],
    ["- [ ] 1. A\n- [x] 1.1 B\n- [ ] 2. C", ["2. C"]],
    ["- [ ] 2 users fit\n- [ ] 2.5 GB fit", ["2 users fit", "2.5 GB fit"]],
    ["- [ ] 1. A\n  - verify: `a`\n- [ ] 1.1 B", ["1. A", "1.1 B"]],
    ["- [ ] 1. A\n  - Its work\n- [x] 1.1 B", ["1. A"]],
    ["- [ ] 1. A\n  - Its work\n- [ ] 1.1 Write a test", ["1. A", "1.1 Write a test"]],
  ])("%j", (text, expected) => {
    expect(read(text)).toEqual(expected);
  });
});

describe("tables", () => {
  test("a row is an item, and its status ticks it", () => {
    const { requirements, skipped, context } = readChecklist(source("table.md"));
    expect(requirements).toMatchObject([
      { text: "Renew a loan", details: "ID: L1", verify: "npm test -- renew", section: "Lending" },
      { text: "Export `id | title`", verify: null },
    ]);
    expect(texts(skipped)).toEqual(["Count loans", "Charge fines"]);
    expect(context).toBe("# Lending\n\n- Loans last 21 days");
  });

  test.each([
    ["| | What |\n|-|-|\n| [x] | No |\n| [ ] | One |\n| [ ] | ~~No~~ |", []],
    ["Task | Done\n--- | ---\nOne | no\nNo | yes", []],
    ["| Task | Status |\n|-|-|\n| One | half done |\n| No | done |", [/status is unknown.*line 3/]],
    ["Intro\n\n| # | What |\n|-|-|\n| 1 | One |", [/rows are the items.*Intro/]],
    ["- One\n\n| Route | Status |\n|-|-|\n| /a | 404 |", []],
    ["1. One\n\n   | Task | Status |\n   |-|-|\n   | a | todo |", []],
    ["- [ ] One\n\n| Task | Status |\n|-|-|\n| a | todo |", [/rows read as context.*line 5/]],
  ])("%j", (text, warnings) => {
    expect(readChecklist(text)).toMatchObject({
      requirements: [{ text: "One" }],
      warnings: warnings.map((warning) => expect.stringMatching(warning)),
    });
  });
});

test.each([
  "- [-] No\n  - [ ] No",
  "- [ ] ~~No~~",
  "- [ ] T002 [P] ~~No~~ (not needed)",
  "- ~~[ ] No~~",
  "~~- [ ] No~~",
  "- [ ] <del>No</del>",
  "- [ ] No (out of scope)",
  "- [ ] [CANCELLED] No",
  "  - [-] No",
])("cancelled, and shown to no role: %j", (item) => {
  const { requirements, skipped, context } = readChecklist(`- [ ] One\n${item}\n- [ ] Two`);
  expect(texts(requirements)).toEqual(["One", "Two"]);
  expect(skipped[0].line).toBe(2);
  expect(JSON.stringify([requirements, context])).not.toContain("No");
});

test.each(["~~MySQL~~ Postgres holds it", "Filter by state (cancelled)", "Out of scope: tokens get 403"])(
  "not cancelled: %j",
  (text) => expect(read(`- [ ] ${text}`)).toEqual([text]),
);

test.each([
  "- One\n## 4. Non-Goals (v1)\n- [ ] No\n### More\n1. No\n## Also\n- Two",
  "1. One\n## 🚫 What we’re NOT doing\n1. No\n## Also\n1. Two",
  "- [ ] One\n- [ ] Two\n## Future work\n- [ ] No",
  "- One\n\n**Out of scope:**\n- No\n\n**In scope:**\n- Two",
  "- [ ] One\nNot in scope\n- No\n\n- [ ] Two",
  "- One\n- Out of scope:\n  - No\n- Two",
  "- One\n- Out of scope: No\n- Two",
  "One\n\nOut of scope:\nNo\n\nTwo",
  "# Future work\n- One\n- Two\n# Won't do\n| Task |\n|-|\n| No |",
])("out of scope: %j", (text) => {
  const { requirements, context, warnings } = readChecklist(text);
  expect(requirements).toMatchObject([
    { text: "One", details: "" },
    { text: "Two", details: "" },
  ]);
  expect(context).toMatch(/No\b/);
  expect(warnings).toEqual([expect.stringMatching(/they are out of scope.*No\b/)]);
});

test("prose points to foreman draft", () => {
  expect(readChecklist("Loans can be renewed. Fines stay.").warnings).toEqual([
    expect.stringContaining("foreman draft"),
  ]);
});

test("a section tells items apart, in prompts and in lists", () => {
  const { requirements } = readChecklist("- [ ] Log in\n## Loans\n- [ ] Export\n  ### Note\n- [ ] Import");
  expect(describeRequirements([requirements[2]])).toContain("Import\nUnder the heading: Loans");
  const shown = (items) => items.map((item) => withSection(item, items));
  expect(shown(requirements)).toEqual(["Log in", "Loans › Export", "Loans › Import"]);
  expect(shown(requirements.slice(1))).toEqual(["Export", "Import"]);
  expect(shown([...requirements.slice(1), { text: "Added" }])).toEqual(["Export", "Import", "Added"]);
  expect(Checklist.parse({ context: "", requirements, skipped: [], warnings: [] }).requirements[0]).not.toHaveProperty(
    "section",
  );
});

describe.each(["task-plan.md", "numbered-groups.md", "table.md"])("%s reads the same", (name) => {
  const meaning = (text) => {
    const { requirements, skipped } = readChecklist(text);
    return [requirements.map(({ text, section, verify }) => [text, section, verify]), texts(skipped)];
  };
  test.each([
    ["with a BOM and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
    ["with CR", (text) => text.replaceAll("\n", "\r")],
    ["with trailing spaces", (text) => text.replaceAll("\n", "  \n")],
    ["with no-break spaces", (text) => text.replaceAll(" ", "\u00a0")],
    ["with tabs", (text) => text.replace(/^ {2}/gm, "\t")],
    ["with stars for bullets", (text) => text.replace(/^( *)- /gm, "$1*   ")],
    ["with closed headings", (text) => text.replace(/^(#+) .*/gm, "$& $1")],
    ["with a margin", (text) => text.replace(/^/gm, "    ")],
    ["quoted", (text) => text.replace(/^/gm, "> ")],
  ])("%s", (_, save) => {
    expect(meaning(save(source(name)))).toEqual(meaning(source(name)));
  });
});
