import type { Scene, Script, Take } from "../script.ts";

/** Card n covers requirement n, and its take is the folder named after it. */
interface Row {
  title: string;
  needs: number[];
  /** Its tests are in test/<suite>.test.js. Cards that share a suite must form a chain. */
  suite: string;
  criteria: string[];
  summary: string;
  card?: Partial<Scene["card"]>;
  scene?: Pick<Scene, "again" | "repair">;
}

/**
 * T12 and T13 rewrite the same lines. Whichever comes second plays this: after a conflict where they ran side by
 * side, and after a regression where it overwrote the other's landed work.
 */
const BOTH_FILTERS: Take = { files: "full/T12-with-T13", summary: "select() now applies both filters." };

const ROWS: Row[] = [
  {
    title: "Route requests, starting with health",
    needs: [],
    suite: "service",
    criteria: ['GET /health answers 200 with {"status": "ok"}', "An unknown route answers 404"],
    summary: "Added createApp(), a router that loads each file of src/routes/, and refuse().",
  },
  {
    title: "Refuse malformed bodies",
    needs: [1],
    suite: "service",
    criteria: ["Broken JSON, an array, null or a number gets 400"],
    summary: "readBody() gives an object, or refuses.",
  },
  {
    title: "Create accounts",
    needs: [1],
    suite: "accounts",
    criteria: ["POST /accounts answers 201 with a token of its own", "Only the first account is a manager"],
    summary: "Added accounts, and office() in test-helpers/, which gives a test three of them.",
  },
  {
    title: "Check account names",
    needs: [3],
    suite: "accounts",
    criteria: ["A missing or blank name gets 400", "A taken name gets 409, in any letter case"],
    summary: "Names are checked before an account is made.",
  },
  {
    title: "Know the caller by their token",
    needs: [4],
    suite: "accounts",
    criteria: ["GET /me shows the caller without the token", "A missing or unknown token gets 401"],
    summary: "callerOf(request) gives the account, or refuses with 401.",
  },
  {
    title: "Renew tokens",
    needs: [5],
    suite: "accounts",
    criteria: ["The new token works", "The old token gets 401"],
    summary: "POST /tokens replaces the caller's token.",
  },
  {
    title: "File expenses",
    needs: [2, 5],
    suite: "expenses",
    criteria: ["POST /expenses answers 201 with the expense", "The owner is the caller, whatever the body says"],
    summary: "Added addExpense(), and fieldsOf() for what a caller may set.",
  },
  {
    title: "Check amounts and descriptions",
    needs: [7],
    suite: "validation",
    criteria: ["An amount of 0, -5, 1.5 or a string gets 400", "A blank description gets 400"],
    summary: "fieldsOf() checks the amount and the description.",
  },
  {
    title: "Check categories and dates",
    needs: [8],
    suite: "validation",
    criteria: ["An unknown category gets 400", "30 February gets 400"],
    summary: "Added categoryOf() and dayOf(), which filters can use too.",
  },
  {
    title: "Show one expense",
    needs: [7],
    suite: "reading",
    criteria: ["Its owner and managers get 200", "Anyone else gets 404"],
    summary: "visibleTo() and findExpense() hold the rule of who sees what.",
  },
  {
    title: "List expenses",
    needs: [9, 10],
    suite: "reading",
    criteria: ["The latest date comes first, then the highest id", "An employee sees only their own"],
    summary: "select(request) gives the matching expenses, in order.",
  },
  {
    title: "Filter by category",
    needs: [11],
    suite: "category",
    criteria: ["Only that category is listed", "An unknown category gets 400"],
    summary: "select() filters by category.",
    scene: { again: BOTH_FILTERS },
  },
  {
    title: "Filter by dates",
    needs: [11],
    suite: "dates",
    criteria: ["Both ends are included, and either may be left out", "A bad date gets 400"],
    summary: "select() filters by from and to.",
    scene: { again: BOTH_FILTERS },
  },
  {
    title: "Page the list",
    needs: [11],
    suite: "reading",
    criteria: ["A page has 20 expenses unless limit says otherwise", "A bad limit or offset gets 400"],
    summary: "The list route cuts a page out of select()'s result.",
  },
  {
    title: "Summarise expenses",
    needs: [12, 13],
    suite: "reports",
    criteria: ["GET /summary gives the count, the total and each category's total", "It follows the list's filters"],
    summary: "GET /summary adds up select()'s result.",
  },
  {
    title: "Export CSV",
    needs: [15, 18],
    suite: "reports",
    criteria: ["GET /expenses.csv gives a header and a line for each match", "Commas and quotes are quoted"],
    summary: "GET /expenses.csv writes select()'s result.",
    card: { test_strategy: "test ! -s csv-errors.log" },
    scene: {
      repair: {
        diagnosis: "The gate looks for an error log that nothing writes. The export needs a test of its own.",
        gate: "node --test test/reports.test.js",
      },
    },
  },
  {
    title: "Set roles",
    needs: [6],
    suite: "accounts",
    criteria: ["A manager can promote another account", "An employee, or a manager for their own account, gets 403"],
    summary: "Added the route, and managerOf(request) for whatever only managers may do.",
  },
  {
    title: "Approve and reject",
    needs: [9, 10, 17],
    suite: "approval",
    criteria: ["A new expense is pending", "A manager decides once, and never on their own expense"],
    summary: "Expenses now have a status, so the test of a new expense's fields expects it too.",
    card: { may_amend: ["test/expenses.test.js"] },
  },
  {
    title: "Withdraw a pending expense",
    needs: [18],
    suite: "approval",
    criteria: ["The owner gets 204", "A decided expense gets 409, and other callers 403 or 404"],
    summary: "DELETE /expenses/:id removes the caller's pending expense.",
  },
  {
    title: "Keep an audit trail",
    needs: [19],
    suite: "approval",
    criteria: ["Each change is listed with its actor and time", "An employee gets 403"],
    summary: "Each change to an expense calls record().",
  },
];

function idOf(number: number): string {
  return `T${String(number).padStart(2, "0")}`;
}

function sceneOf({ title, needs, suite, criteria, summary, card, scene }: Row, index: number): Scene {
  const id = idOf(index + 1);
  const continues = ROWS.slice(0, index).flatMap((row, at) => (row.suite === suite ? `full/${idOf(at + 1)}` : []));
  return {
    card: {
      id,
      title,
      covers: [`R${index + 1}`],
      depends_on: needs.map(idOf),
      acceptance_criteria: criteria,
      test_strategy: `node --test test/${suite}.test.js`,
      ...card,
    },
    first: { files: `full/${id}`, continues, summary },
    ...scene,
  };
}

export const FULL: Script = { checklist: "requirements_full.md", scenes: ROWS.map(sceneOf) };
