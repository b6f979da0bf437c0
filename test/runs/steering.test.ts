// One run, from its start to the user's branch, with a person changing their mind all the way. The model is scripted.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { done, dueIn, type Heard, scoring, scriptedModel } from "../support/model.ts";
import { card, ownWorld, writeFiles } from "../support/world.ts";

const HEAD = 'import assert from "node:assert/strict";\nimport test from "node:test";\n';
const testOf = (name: string, answer: number) =>
  `${HEAD}import { ${name} } from "../${name}.js";\ntest("${name}", () => assert.equal(${name}(2), ${answer}));\n`;
const sourceOf = (name: string, body: string) => `export function ${name}(n) {\n  return ${body};\n}\n`;
const feature = (name: string, rate: number) => ({
  [`${name}.js`]: sourceOf(name, `n * ${rate}`),
  [`test/${name}.test.js`]: testOf(name, 2 * rate),
});
const cardFor = (id: string, n: number, name: string) =>
  card(n, { id, title: `The ${name}`, test_strategy: `node --test test/${name}.test.js` });

const WORK = {
  T01: { ...feature("fee", 3), "README.md": "# Shop, with fees\n" },
  T02: feature("tax", 5),
  T04: feature("tip", 7),
  T05: feature("fee", 4),
  "T01-rebase": { "README.md": "# The shop, with fees\n" },
  "T02-redo": { "tax.js": `const RATE = 5;\n${sourceOf("tax", "n * RATE")}` },
};

test("add, note, edit a landed item, drop, rebase over a conflict, redo, audit and merge", async () => {
  const world = ownWorld();
  const repo = world.repo({
    "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test test/" } }),
    "README.md": "# Shop\n",
    "todo.md": "- [ ] The fee is 3 an item\r\n- [ ] The tax is 5 an item\r\n- [ ] Refunds\r\n",
    ...feature("old", 1),
  });
  const [taxBegun, mayGoOn] = [resolvers(), resolvers()];
  const executor = async ({ input, body }: Heard) => {
    const id = /<card id="([^"]+)"/.exec(input)![1]!;
    if (body.messages.length > 2) return done();
    if (id === "T02") {
      taxBegun.resolve();
      await mayGoOn.promise;
    }
    return { calls: Object.entries(WORK[id]).map(([file, content]) => ["write_file", { path: file, content }]) };
  };
  const plans = {
    "1,2,3": [
      cardFor("T01", 1, "fee"),
      { ...cardFor("T02", 2, "tax"), depends_on: ["T01"] },
      { ...cardFor("T03", 3, "refund"), question: "Within how many days?" },
    ],
    4: [cardFor("T04", 4, "tip")],
    1: [cardFor("T05", 1, "fee")],
  };
  const model = await scriptedModel({
    planner: (heard) => ({ json: { cards: plans[dueIn(heard).join()] } }),
    executor,
    verifier: scoring(),
  });
  const foreman = (...args: string[]) => world.foreman(["run", ...args], { ...model, cwd: repo });
  const gradesAfter = async (...order: string[]) => {
    expect((await foreman(...order)).error).toBeUndefined();
    const { status, requirements } = await world.wait({ id: "last" });
    return [status, ...requirements.map(({ proof }) => proof)];
  };
  const promptsOf = (role: "executor" | "verifier", id: string) =>
    model.heardAs(role).filter(({ input }) => input.includes(`<card id="${id}"`));

  const { id } = (await foreman("todo.md", "--project-dir", ".", "--detach", "--depth-runs", "2")).run;
  await taxBegun.promise;
  await foreman("note", id, "Whole cents only");
  await foreman("add", id, "The tip is 7 an item", "--reason", "Waiters asked");
  mayGoOn.resolve();
  expect((await world.wait({ id })).requirements.map(({ proof }) => proof)).toEqual([
    "proven",
    "proven",
    null,
    "proven",
  ]);
  expect(promptsOf("executor", "T02").map(({ body }) => JSON.stringify(body).includes("Whole cents"))).toEqual([
    false,
    true,
  ]);
  for (const heard of [promptsOf("verifier", "T02"), promptsOf("executor", "T04"), model.heardAs("planner").slice(1)])
    expect(heard[0]!.input).toContain("Whole cents only");

  const edited = (await foreman("edit", id, "R1", "The fee is 4 an item")).run;
  expect(edited.requirements[0]).toMatchObject({ text: "The fee is 4 an item", revision: 2, proof: null });
  expect(await gradesAfter("drop", id, "R3", "--reason", "Legal said no")).toEqual([
    "complete",
    "proven",
    "proven",
    null,
    "proven",
  ]);
  expect(model.heardAs("planner").at(-1)!.input).toContain("Before, it said: The fee is 3 an item");

  const before = (await foreman("show", id)).run;
  writeFiles(repo, { "README.md": "# The shop\n" });
  world.git(repo, "commit", "-qam", "Name it");
  expect(await foreman("merge", id)).toMatchObject({
    exit: 3,
    merge: { merged: false, reasons: [{ code: "conflict" }] },
  });
  expect(await gradesAfter("rebase", id)).toEqual(["complete", "proven", "proven", null, "proven"]);
  expect(promptsOf("executor", "T01-rebase")[0]!.input).toContain("Resolve the markers in README.md");
  expect(promptsOf("verifier", "T01-rebase")).toHaveLength(1);
  expect(world.git(repo, "rev-parse", `refs/foreman/${id}/before-rebase/1`)).toBe(before.head_commit);
  expect(world.git(repo, "log", "--format=%s", `trunk..${before.branch}`)).toBe(
    world.git(repo, "log", "--format=%s", `trunk~1..${before.head_commit}`),
  );

  expect(await gradesAfter("redo", id, "T02", "--note", "Name the rate")).toEqual([
    "complete",
    "proven",
    "proven",
    null,
    "proven",
  ]);
  expect((await foreman("diff", id, "R2")).diff).toMatch(/^commit \w+ T02: .*\ncommit \w+ T02-redo: .*\+const RATE/s);
  const { audit } = await foreman("audit", id);
  expect([audit.passed, audit.cards.map((one) => one.id)]).toEqual([true, ["T01", "T02", "T04", "T05", "T02-redo"]]);

  const { run, merge } = await foreman("merge", id, "--tick", "--clear");
  expect(merge).toMatchObject({ merged: true, into: "trunk", commit: run.head_commit, ticked: ["R2"] });
  // The file still has R1's old words, which nothing has proven.
  expect(fs.readFileSync(path.join(repo, "todo.md"), "utf8")).toBe(
    "- [ ] The fee is 3 an item\r\n- [x] The tax is 5 an item\r\n- [ ] Refunds\r\n",
  );
  expect(world.git(repo, "for-each-ref", "--format=%(refname)")).toBe("refs/heads/trunk");
  expect(fs.readFileSync(path.join(repo, "README.md"), "utf8")).toBe("# The shop, with fees\n");
  expect(run.cards.map(({ attempts }) => attempts.length)).toEqual([1, 1, 0, 1, 1, 1, 1]);
  expect((await world.exec("foreman", ["run", "list"])).stdout).toMatch(/complete, merged into trunk +3\/3/);
  expect((await foreman("report", id)).report).toMatch(
    /3 proven, 1 dropped.*UTC, \*\*added\*\* R4: .*Waiters asked.*\*\*reworded\*\* R1: .*before: The fee is 3.*\*\*rebased.*\*\*merged.*## Dropped.*Why: Legal said no/s,
  );
});

function resolvers() {
  let resolve = () => {};
  const promise = new Promise<void>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
