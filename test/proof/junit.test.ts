import { describe, expect, test } from "vitest";
import { canaryFor } from "../../daemon/proof/runners/canary.ts";
import { folder, messageOf, observe } from "./site.ts";

const SUREFIRE = `<?xml version="1.0"?>
<testsuite name="shop.CartTest" tests="4">
  <testcase name="adds" classname="shop.CartTest"/>
  <testcase name="removes" classname="shop.CartTest"><failure message="expected: &lt;1&gt;">stack</failure></testcase>
  <testcase name="throws" classname="shop.CartTest$Inner"><error><![CDATA[Boom
    at shop.Cart.add(Cart.java:3)]]></error></testcase>
  <testcase name="later" classname="shop.CartTest"><skipped/></testcase>
</testsuite>`;

describe.concurrent("JUnit XML", () => {
  test("is read from a real writer, at $FOREMAN_JUNIT", async () => {
    const root = folder({
      "a.test.cjs": `const { describe, it } = require('node:test');
        describe('sum', () => { it('adds', () => {}); it('fails', () => { throw new Error('no'); }); it.skip('later'); });`,
    });
    // Without NODE_OPTIONS, node:test is as unknown to Foreman as any other runner.
    const command = 'NODE_OPTIONS= node --test --test-reporter=junit --test-reporter-destination="$FOREMAN_JUNIT"';
    const { report } = await observe(root, command);
    expect(report?.runners).toEqual(["junit"]);
    expect(report?.tests.map(({ name, status }) => `${status} ${name}`)).toEqual([
      "passed sum > test > adds",
      "failed sum > test > fails",
      "skipped sum > test > later",
    ]);
    expect(await canaryFor(root, report!.tests[0]!, report!)).toBeNull();
  });

  test("is found in the worktree, with the file of a JVM class", async () => {
    const root = folder({ "report.txt": SUREFIRE, "src/test/java/shop/CartTest.java": "" });
    const { results, report } = await observe(root, "mkdir target && cp report.txt target/TEST-shop.xml");
    expect(results).toEqual([
      "failed src/test/java/shop/CartTest.java: shop.CartTest > removes",
      "failed src/test/java/shop/CartTest.java: shop.CartTest > shop.CartTest$Inner > throws",
      "passed src/test/java/shop/CartTest.java: shop.CartTest > adds",
      "skipped src/test/java/shop/CartTest.java: shop.CartTest > later",
    ]);
    expect(messageOf(report, "shop.CartTest > removes")).toBe("expected: <1>");
    expect(messageOf(report, "shop.CartTest > shop.CartTest$Inner > throws")).toBe("Boom");
  });

  test("counts beside another runner's results", async () => {
    const root = folder({ "report.txt": SUREFIRE, "a.test.cjs": "require('node:test')('one', () => {});" });
    const { report } = await observe(root, "node --test; cp report.txt report.xml");
    expect([report?.runners, report?.tests.length]).toEqual([["junit", "node:test"], 5]);
  });

  test("a committed report, and XML of another kind, are no results", async () => {
    const root = folder({ "report.xml": SUREFIRE });
    expect((await observe(root, "echo '<coverage/>' > coverage.xml")).report).toBeNull();
  });

  test("a report that was cut off vouches for no test", async () => {
    const root = folder({ "report.txt": SUREFIRE });
    expect((await observe(root, "head -n 3 report.txt > report.xml")).results).toEqual([]);
  });
});
