import type { Script } from "../script.ts";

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
        acceptance_criteria: ["POST /expenses answers 201 with the expense", "Each expense gets its own id"],
        test_strategy: "node test/req02.test.js",
      },
      first: { files: "mini/T02", summary: "POST /expenses appends to store.expenses." },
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
