// A small web application with no dependencies, and walkthroughs of it.
import { checking, SHOP, writingFee } from "./fees.ts";
import { card, put } from "./world.ts";

/** Each start is noted in `$STARTS`, if that is set. */
const SERVER = `const fs = require("node:fs");
const routes = require("./routes.js");
if (process.env.STARTS) fs.appendFileSync(process.env.STARTS, fs.readFileSync("version") + "\\n");
const TYPES = { html: "text/html", css: "text/css", js: "text/javascript" };
require("node:http").createServer((request, response) => {
  const file = request.url === "/" ? "public/index.html" : "public" + request.url;
  if (routes[request.url]) return response.end(String(routes[request.url](2)));
  if (!fs.existsSync(file)) return response.writeHead(404).end();
  response.writeHead(200, { "content-type": TYPES[file.split(".").pop()] }).end(fs.readFileSync(file));
}).listen(process.env.PORT ?? 3000, "127.0.0.1");
`;

export const page = (body: string) =>
  `<!doctype html><html lang="en"><title>Shop</title><link rel="stylesheet" href="/shop.css">
<main><h1>Shop</h1><a href="/about.html">About</a>${body}</main><script src="/shop.js"></script></html>`;

export const WEB_APP = {
  ...SHOP,
  "package.json": JSON.stringify({ scripts: { start: "node server.js", test: "node --test" } }),
  version: "base",
  "server.js": SERVER,
  "routes.js": "module.exports = {};\n",
  "public/index.html": page(""),
  "public/about.html": page("<h2>Since last spring</h2>"),
  "public/shop.css": "a { color: #000 }\n",
  "public/shop.js": "",
};

export const FEE = writingFee("n * 3", checking("triples", 2, 6));
export const WIRE_FEE = put("routes.js", 'module.exports = { "/fee": require("./fee.js").fee };');
export const DARKEN = put("public/shop.css", "body { background: #111; color: #eee } a { color: #9cf }");

export const walkedCard = (n: number, more = {}) => card(n, { test_strategy: "walkthrough", ...more });

export const walkthrough = (body: string, fixture = "page") =>
  `import { expect, test } from "@playwright/test";\ntest("as a user", async ({ ${fixture} }) => {\n${body}\n});\n`;

/** The examiner's reply. */
export const walking = (text: string) => ({ json: { path: "", walkthrough: text } });

export const ASKS_FEE = walkthrough('expect(await (await request.get("/fee")).text()).toBe("6");', "request");
export const IS_DARK = walkthrough(`await page.goto("/");
expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(17, 17, 17)");`);

/** The other roles, when the work is refused and stays so. */
export const CONCEDING = {
  appeal: () => ({ json: { stance: "concede" } }),
  arbiter: () => ({ json: { decision: "uphold", explanation: "It fails." } }),
  replanner: () => ({ json: { diagnosis: "Unclear.", question: "What now?" } }),
};
