import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { observeTests } from "../../daemon/proof/runners/observe.ts";
import { scratchFolder } from "../support/ledger.ts";

/** What Foreman makes of a command that left these files. */
async function reportOf(root: string, files: Record<string, string>) {
  const scratch = fs.mkdtempSync(path.join(root, "..", "scratch-"));
  const { read } = await observeTests({ root, scratch, command: "x", env: {} });
  for (const [name, text] of Object.entries({ output: "", ...files })) fs.writeFileSync(path.join(scratch, name), text);
  return read(path.join(scratch, "output"));
}

function emptyRoot() {
  const root = path.join(scratchFolder(), "root");
  fs.mkdirSync(root);
  return root;
}

test("every case of a JUnit report keeps its outcome, whatever its name, and a cut report passes no failing case", async () => {
  const root = emptyRoot();
  const marks = { passed: "", failed: '<failure message="no"/>', skipped: "<skipped/>" };
  const cases = fc.array(fc.record({ name: fc.string(), status: fc.constantFrom(...Object.keys(marks)) }), {
    minLength: 1,
    maxLength: 6,
  });
  const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;");
  const property = fc.asyncProperty(cases, fc.nat(), async (written, cut) => {
    const body = written.map(
      ({ name, status }, index) => `<testcase name="${escaped(name)}#${index}">${marks[status]}</testcase>`,
    );
    const xml = `<testsuite>${body.join("\n")}</testsuite>`;
    const outcomes = async (text: string) =>
      (await reportOf(root, { "junit.xml": text }))?.tests.map(({ name, status }) => [
        Number(name.split("#").at(-1)),
        status,
      ]) ?? [];
    expect(await outcomes(xml)).toEqual(written.map(({ status }, index) => [index, status]));
    for (const [index, status] of await outcomes(xml.slice(0, cut % xml.length)))
      if (status === "passed") expect(written[index].status).toBe("passed");
  });
  await fc.assert(property, { seed: 3, numRuns: 80 });
});

test("no noise in a runner's records breaks its reader, or passes a test", async () => {
  const root = emptyRoot();
  const runner = fc.constantFrom("node:test", "vitest", "jest", "pytest", "go", "cargo");
  const noise = fc.array(fc.oneof(fc.json({ maxDepth: 2 }), fc.string()), { maxLength: 5 });
  const property = fc.asyncProperty(runner, noise, async (runner, lines) => {
    const report = await reportOf(root, { "records/1": [JSON.stringify({ runner, cwd: root }), ...lines].join("\n") });
    expect([report?.runners, report?.tests.filter(({ status }) => status === "passed")]).toEqual([[runner], []]);
  });
  await fc.assert(property, { seed: 4, numRuns: 80 });
});
