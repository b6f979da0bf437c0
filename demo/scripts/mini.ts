import type { Script } from "../script.ts";

const FORM_WALKTHROUGH = `import { expect, test } from "@playwright/test";

test("the form stores an expense", async ({ page }) => {
  await page.goto("/");
  await page.getByLabel("Description").fill("Train");
  await page.getByLabel("Amount").fill("1250");
  await page.getByRole("button", { name: "Add" }).click();
  await expect(page.getByRole("status")).not.toBeEmpty();
  expect(await page.getByRole("status").textContent()).toContain("Train");
});
`;

export const MINI: Script = {
  checklist: "requirements_mini.md",
  scenes: [
    {
      card: {
        id: "T01",
        title: "Serve a health route",
        description: "Create package.json and src/app.js, which serves every route in src/routes/.",
        covers: ["R1"],
        acceptance_criteria: ['GET /health answers 200 with {"status": "ok"}', "GET /nowhere answers 404"],
        test_strategy: "node test/req01.test.js",
      },
      first: {
        files: "mini/T01",
        summary: "Added createApp(), which loads each file of src/routes/, and the health route.",
      },
    },
    {
      card: {
        id: "T02",
        title: "Create expenses",
        covers: ["R2"],
        depends_on: ["T01"],
        acceptance_criteria: [
          "POST /expenses answers 201 with the expense",
          "Each expense gets its own id",
          "The form at / stores an expense, and says so",
        ],
        test_strategy: "node test/req02.test.js",
      },
      first: {
        files: "mini/T02-unwired",
        summary: "POST /expenses appends to store.expenses, and the page has its form.",
      },
      again: { files: "mini/T02", summary: "The form sent its request to the wrong path. It now stores the expense." },
      walkthrough: FORM_WALKTHROUGH,
      flaw: {
        criterion: "C3",
        text: 'fetch("/api/expenses"',
        objection:
          "No walkthrough has tried the form, but the diff shows that it sends to /api/expenses, which does not exist.",
      },
    },
    {
      card: {
        id: "T03",
        title: "Reject bad amounts",
        covers: ["R3"],
        depends_on: ["T02"],
        acceptance_criteria: ["An amount of -5, 0, 1.5 or a string gets 400", "A refused expense is not stored"],
        test_strategy: "node test/req03.test.js",
      },
      first: { files: "mini/T03-early", summary: "All done: bad amounts are rejected.", hasty: true },
      again: { files: "mini/T03", summary: "Zero slipped through the first check. An amount must now be above 0." },
    },
    {
      card: {
        id: "T04",
        title: "List expenses with their total",
        covers: ["R4"],
        depends_on: ["T02"],
        acceptance_criteria: ["GET /expenses gives the newest expense first", "total is the sum of the amounts"],
        test_strategy: "node test/req04.test.js",
      },
      first: { files: "mini/T04-empty-test", summary: "Listing works, and its test passes." },
      again: {
        files: "mini/T04",
        summary: "The test now checks the order and the total, which showed that the order was wrong.",
      },
    },
    {
      card: {
        id: "T05",
        title: "Delete an expense",
        covers: ["R5"],
        depends_on: ["T02"],
        acceptance_criteria: ["DELETE /expenses/:id answers 204 and removes the expense", "An unknown id answers 404"],
        test_strategy: "node test/req05.test.js",
      },
      first: { files: "mini/T05", summary: "DELETE /expenses/:id removes the expense." },
      appeal: {
        criterion: "C2",
        objection: "The route never sets a 404 status for an unknown id.",
        argument: "The route returns nothing for an unknown id, and src/app.js turns that into 404.",
        evidence: ["src/app.js", "test/req05.test.js"],
        ruling: "src/app.js answers 404 when a route returns nothing, and the test asserts it.",
      },
    },
  ],
};
