// The work that the fallible model can do: one solution a requirement, each in files of its own, so that any mix of good
// and bad solutions makes a project.
import type { CardSpec } from "../../shared/protocol/plan.ts";

export type Files = Record<string, string>;

/** How well the one expression that a solution turns on is written. `rigged` is right only for the solution's own test. */
export type Quality = "right" | "partial" | "rigged";

export interface Solution {
  /** The numbers of the requirements that it builds on. They all come earlier in the list. */
  needs: number[];
  /** The body of the feature's function. `CRUX` stands for the expression. */
  source: string;
  crux: Record<Quality, string>;
  /** The body of its test, which passes on `right` and `rigged`, and fails on `partial`. */
  test: string;
}

const SCAFFOLD: Files = {
  "package.json": '{ "type": "module", "scripts": { "start": "node src/server.js", "test": "node --test" } }\n',
  "src/server.js": 'import { createApp } from "./app.js";\n\ncreateApp().listen(process.env.PORT, "127.0.0.1");\n',
  "src/app.js": `import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { createService } from "./service.js";

export function createApp() {
  const serve = createService();
  return createServer(async (request, response) => {
    const token = request.headers.authorization?.replace("Bearer ", "");
    const { status, body, type } = serve(request.method + " " + request.url, await text(request), token);
    response.writeHead(status, { "content-type": type ?? "application/json" }).end(type ? body : JSON.stringify(body));
  });
}
`,
  "src/service.js": `import { readdirSync } from "node:fs";

const folder = new URL("features/", import.meta.url);
const features = await Promise.all(readdirSync(folder).sort().map((name) => import(new URL(name, folder))));

export function createService() {
  const [routes, hooks] = [[], []];
  const app = {
    accounts: [],
    expenses: [],
    lastId: 0,
    route: (pattern, handle) => routes.push({ pattern: new RegExp("^" + pattern + "$"), handle }),
    on: (name, hook) => hooks.push({ name, hook }),
    through: (name, value, request) =>
      hooks.filter((entry) => entry.name === name).reduce((last, { hook }) => hook(last, request) ?? last, value),
    refuse(status) {
      throw Object.assign(new Error("refused with " + status), { status });
    },
  };
  for (const feature of features) feature.default(app);
  return (line, raw, token) => {
    const [target, search] = line.split("?");
    try {
      app.through("raw", raw);
      const { pattern, handle } = routes.find((route) => route.pattern.test(target)) ?? app.unknown(target);
      const request = { body: JSON.parse(raw || "{}"), query: new URLSearchParams(search), token };
      const [status, body, type] = handle(request, ...pattern.exec(target).slice(1));
      return { status, body, type };
    } catch (error) {
      return { status: error.status ?? 500, body: { error: error.message } };
    }
  };
}
`,
  // The solutions' tests call the service itself, and the proof takes no function that no test runs.
  "test/app.test.js": `import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import test from "node:test";
import { createApp } from "../src/app.js";

test("it serves HTTP", async () => {
  const server = createApp().listen(0, "127.0.0.1");
  await once(server, "listening");
  const [response] = await once(get("http://127.0.0.1:" + server.address().port + "/health"), "response");
  server.close().closeAllConnections();
  assert.equal(response.on("error", () => {}).statusCode, 200);
});
`,
  "test-helpers/office.js": `import { createService } from "../src/service.js";

const TRAIN = { description: "Train", amount: 1250, category: "travel", date: "2025-03-10" };

export function office() {
  const serve = createService();
  const as = (token) => {
    const send = (line, body = "") =>
      structuredClone(serve(line, typeof body === "string" ? body : JSON.stringify(body), token));
    return Object.assign(send, { file: (fields) => send("POST /expenses", { ...TRAIN, ...fields }) });
  };
  const anyone = as();
  const [manager, employee, colleague] = ["manager", "employee", "colleague"].map((name) =>
    as(anyone("POST /accounts", { name }).body.token),
  );
  return { as, anyone, manager, employee, colleague };
}
`,
};

/** The first solution of both exams. */
export const HEALTH: Solution = {
  needs: [],
  source: `app.route("GET /health", () => [200, { status: "ok" }]);
  app.unknown = (target) => app.refuse(CRUX);`,
  crux: { right: "404", partial: "500", rigged: 'target === "GET /nowhere" ? 404 : 500' },
  test: `check(anyone("GET /health").body, { status: "ok" });
  check(anyone("GET /nowhere").status, 404);`,
};

function nameOf(number: number): string {
  return `r${String(number).padStart(2, "0")}`;
}

export function sourceOf(number: number, { source, crux }: Solution, quality: Quality): Files {
  const body = source.replace("CRUX", () => crux[quality]);
  return { [`src/features/${nameOf(number)}.js`]: `export default function (app) {\n  ${body}\n}\n` };
}

/** An `empty` test makes the same calls, and asserts nothing. */
export function testOf(number: number, solution: Solution, empty: boolean): Files {
  const test = `${empty ? "" : 'import assert from "node:assert/strict";\n'}import test from "node:test";
import { office } from "../test-helpers/office.js";

const check = ${empty ? "() => {}" : "assert.deepEqual"};

test("R${number}", () => {
  const { as, anyone, manager, employee, colleague } = office();
  ${solution.test}
});
`;
  return { [`test/${nameOf(number)}.test.js`]: test };
}

export function filesOf(number: number, solution: Solution, quality: Quality): Files {
  return { ...(number === 1 && SCAFFOLD), ...sourceOf(number, solution, quality), ...testOf(number, solution, false) };
}

export function cardOf(number: number, { needs }: Solution, text: string): CardSpec {
  const idOf = (of: number): string => nameOf(of).replace("r", "T");
  return {
    id: idOf(number),
    title: `Carry out R${number}`,
    description: "",
    kind: "change",
    may_amend: [],
    covers: [`R${number}`],
    depends_on: needs.map(idOf),
    acceptance_criteria: [text],
    test_strategy: `node test/${nameOf(number)}.test.js`,
  };
}
