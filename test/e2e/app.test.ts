// The app in a real browser: its first page, walkthroughs, and the pictures that models and people get.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { feeCard, ONCE } from "../support/fees.ts";
import { done, scoring, scriptedModel } from "../support/model.ts";
import {
  CONCEDING,
  DARKEN,
  FEE,
  IS_DARK,
  page,
  WEB_APP,
  walkedCard,
  walking,
  walkthrough,
} from "../support/web-app.ts";
import { codesOf, outcomesOf, put, sharedWorld, writeFiles } from "../support/world.ts";
import { openConsole } from "./browser.ts";

const world = sharedWorld({ FOREMAN_BROWSER: "chromium" });
const imagesIn = ({ body }) => JSON.stringify(body).split("data:image/png").length - 1;
const widthOf = (file) => readFileSync(file).readUInt32BE(16);

async function verify(work, base = {}, ...flags) {
  const cwd = writeFiles(world.repo({ ...WEB_APP, ...base }), { ...work, "T1.txt": "" });
  const gate = flags.length > 0 ? flags : ["--gate", "test -f T1.txt"];
  return (
    await world.foreman(["verify", ...gate, "--sweep", ""], { cwd, env: { SHOP_TOKEN: "made-up-for-a-test-1234" } })
  ).verification;
}

async function walked(script, spec, before?) {
  const model = await scriptedModel({ ...CONCEDING, verifier: scoring(), ...script }, before);
  const { run } = await world.run({ repo: world.repo(WEB_APP), cards: [walkedCard(1)], model, flags: ONCE, ...spec });
  return { run, model };
}

test.each([
  ["throws", { "public/shop.js": "showFee();" }, "app_broken", "showFee is not defined"],
  ["lacks a script", { "public/index.html": page('<script src="/gone.js"></script>') }, "app_broken", "/gone.js"],
  [
    "has black text on black",
    { "public/shop.css": "body { background: #000 } a { color: #000 }" },
    "walkthrough_failed",
    "#000000 on #000000",
  ],
  [
    "cannot be read on a dark screen",
    { "public/shop.css": "@media (prefers-color-scheme: dark) { body { background: #111 } }" },
    "walkthrough_failed",
    "on a dark screen",
  ],
])("a first page that now %s is refused with no model, and with pictures", async (_, work, code, words) => {
  const { reasons } = await verify(work);
  expect(reasons).toMatchObject([{ code, message: expect.stringContaining(words) }]);
  expect(reasons[0].pictures.map(({ after }) => widthOf(after))).toEqual([1280, 390]);
});

test("what was wrong before blames nobody, and lesser faults are listed", async () => {
  const base = { "public/shop.js": "showFee();", "public/shop.css": "a { color: #fff }" };
  const body = '<img src="/shop.css"><script>console.error("Out of stock")</script>';
  const { passed, evidence } = await verify({ "public/index.html": page(body) }, base);
  expect(passed).toBe(true);
  expect(evidence.first_page.faults).toEqual([
    expect.stringContaining("image-alt"),
    expect.stringContaining("Out of stock"),
  ]);
});

test("a page that shows a secret gets no picture", async () => {
  const base = { ".foreman/config.yaml": "env: [SHOP_TOKEN]" };
  const routes = 'require("fs").appendFileSync("public/index.html", "<img src=/shop.css>" + process.env.SHOP_TOKEN);';
  const { evidence } = await verify({ "routes.js": routes }, base);
  expect(evidence.first_page).toMatchObject({ pictures: [], faults: [expect.stringContaining("image-alt")] });
});

test("a walkthrough whose assertions hold still fails on a page that now throws", async () => {
  const visits = walkthrough('await page.goto("/about.html");\nexpect(await page.content()).toContain("Since May");');
  const work = { "public/about.html": page("<h2>Since May</h2><script>showMap()</script>") };
  const { reasons } = await verify(work, {}, "--walkthrough", world.file("about.spec.js", visits));
  expect(reasons).toMatchObject([{ code: "walkthrough_failed", message: expect.stringContaining("showMap") }]);
});

test("a change that only shows is proven, and the verifier, the report and the console have its pictures", async () => {
  const { run, model } = await walked({ examiner: [walking(IS_DARK)] }, { agent: DARKEN });
  const [{ before, after }] = run.cards[0].evidence.walkthrough.pictures;
  expect(run.requirements[0].proof).toBe("proven");
  expect(readFileSync(before)).not.toEqual(readFileSync(after));
  expect(model.heardAs("examiner")[0].input).toMatch(/heading "Shop".*At \/about.html:.*Since last spring/s);
  expect(imagesIn(model.heardAs("verifier")[0])).toBe(4);
  const { report } = await world.foreman(["run", "report", run.id]);
  expect(report).toContain(`| as a user (desktop) | ![before](${before}) | ![after](${after}) |`);

  const view = await openConsole(world);
  await view.follow(new RegExp(run.id));
  await view.press("R1");
  const shown = view.page.getByAltText("as a user (phone), after");
  expect(await shown.evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(390);
  const { client } = await world.connect();
  expect(await client.call("run/picture", { run: run.id, file: "../../../ledger.db" })).toEqual({ url: null });
  client.close();
});

test("a model that takes no images judges without them", async () => {
  const refusal = { status: 400, body: { error: { message: "image_url is only supported by certain models." } } };
  const { run, model } = await walked({ examiner: [walking(IS_DARK)] }, { agent: DARKEN }, (heard) =>
    imagesIn(heard) > 0 ? refusal : undefined,
  );
  expect([run.status, model.heardAs("verifier").map(imagesIn)]).toEqual(["complete", [4, 0]]);
  expect(model.heardAs("verifier")[1].input).toContain("The pictures were left out");
});

test("a walkthrough that cannot find its way goes back to the examiner, with the page where it stopped", async () => {
  const pressing = (name) =>
    walkthrough(`await page.goto("/");\nawait page.getByRole("button", { name: "${name}" }).click({ timeout: 2000 });`);
  const agent = FEE + put("public/index.html", page("<button>Pay now</button>"));
  const { run, model } = await walked(
    { examiner: ["Buy", "Pay now"].map(pressing).map(walking) },
    { agent, cards: [feeCard(1)] },
  );
  expect(model.heardAs("examiner")[1].input).toMatch(/did not find its way.*button "Pay now"/s);
  expect([codesOf(run), run.cards[0].evidence.walkthrough.outcome]).toEqual([[], "passed"]);
});

test("the executor gets the pictures of its refusal, and takes its own", async () => {
  const writing = (content) => ({ calls: [["write_file", { path: "public/shop.css", content }]] });
  const executor = [
    writing("body { background: #111; color: #eee } a { color: #000 }"),
    done(),
    writing("body { background: #111; color: #eee } a { color: #9cf }"),
    { calls: [["look_at_page", { path: "/about.html" }]] },
    done(),
  ];
  const { run, model } = await walked({ executor, examiner: () => walking(IS_DARK) }, { flags: [] });
  expect([outcomesOf(run), codesOf(run)[0]]).toEqual([["rejected", "passed"], "walkthrough_failed"]);
  expect(model.heardAs("executor").map(imagesIn)).toEqual([0, 0, 4, 4, 6]);
  expect(JSON.stringify(model.heardAs("executor")[4].body)).toContain("Since last spring");
});

test("--keep-examination commits a walkthrough where the project has Playwright", async () => {
  const repo = world.repo({
    ...WEB_APP,
    "playwright.config.js": 'module.exports = { testDir: "e2e", use: { baseURL: "http://localhost:3000" } };',
  });
  const { run } = await walked(
    { examiner: [walking(IS_DARK)] },
    { repo, agent: DARKEN, flags: ["--keep-examination"] },
  );
  expect(`${world.landed(run, "e2e/as-a-user.walkthrough.spec.ts")}\n`).toBe(IS_DARK);
});

test("in the demo, a card whose tests pass is refused in the browser", async () => {
  const { run } = await world.foreman(["demo"], { env: { FOREMAN_EXAMINER: "on" } });
  expect([run.status, codesOf(run, 1)]).toEqual(["complete", ["walkthrough_failed"]]);
  expect(run.cards[1].evidence.walkthrough.pictures).toHaveLength(2);
});
