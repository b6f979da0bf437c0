import { expect, test } from "vitest";
import { detectApp, walkthroughFolderIn } from "../../daemon/ecosystems/apps.ts";
import { projectFiles } from "../proof/site.ts";

const manifest = (scripts, more = {}) => JSON.stringify({ scripts, ...more });
const EXPRESS = { dependencies: { express: "5" } };
const DJANGO = 'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")';
const FRONT_END = {
  "web/package.json": manifest({ dev: "vite" }),
  "web/index.html": "",
  "web/vite.config.ts": "proxy: { '/api': { target: 'http://localhost:5001' } }",
};

test.each([
  [
    "a file that listens",
    { "package.json": manifest({ start: "node ." }), "index.js": "app.listen(80)" },
    "npm run start",
  ],
  ["a server's framework", { "package.json": manifest({ start: "node dist/main" }, EXPRESS) }, "npm run start"],
  [
    "the development server first",
    { "package.json": manifest({ start: "next start", dev: "cross-env A=1 next dev" }), "pnpm-lock.yaml": "" },
    "pnpm run dev",
  ],
  [
    "a preview, after its build",
    { "package.json": manifest({ build: "vite build", preview: "vite preview" }), "index.html": "" },
    "npm run build && npm run preview",
  ],
  ["Django", { "manage.py": DJANGO, Procfile: "web: gunicorn shop.wsgi" }, /^python3 manage.py runserver/],
  ["Flask", { "requirements.txt": "", "app.py": "app = Flask(__name__)" }, /^python3 -m flask --app app:app run/],
  ["Flask, as its settings name it", { "setup.py": "", ".flaskenv": "FLASK_APP=blog.py\r\n" }, /--app blog.py run/],
  ["FastAPI", { "pyproject.toml": "", "src/shop/main.py": "api = FastAPI()" }, /uvicorn shop.main:api/],
  ["a Procfile", { Procfile: "worker: work\r\nweb: ./serve --port $PORT\r\n" }, "./serve --port $PORT"],
  [
    "a front end, and the API on the port that it calls",
    { ...FRONT_END, "api/requirements.txt": "", "api/main.py": "app = FastAPI()" },
    /^unset PORT; \(cd .\/api && export PORT=5001 && python3 -m uvicorn .*\) & \(cd .\/web && npm run dev\) & wait$/,
  ],
  [
    "one script that starts both",
    {
      ...FRONT_END,
      "api/package.json": manifest({ dev: "node --watch index.js" }, EXPRESS),
      "package.json": manifest(
        { dev: "concurrently 'npm run dev -w api' 'npm run dev -w web'" },
        { workspaces: ["api", "web"] },
      ),
    },
    "unset PORT; npm run dev",
  ],
])("it finds %s", async (_, files, start) => {
  expect((await detectApp(projectFiles(files)))?.start).toEqual(
    typeof start === "string" ? start : expect.stringMatching(start),
  );
});

test.each([
  ["a watcher", { "package.json": manifest({ dev: "tsc --watch", start: "vitest" }) }],
  ["a command-line tool", { "package.json": manifest({ start: "node cli.js" }), "cli.js": "console.log(1)" }],
  ["a library that Vite builds", { "package.json": manifest({ dev: "vite" }) }],
  ["a plugin", { "package.json": manifest({ start: "node index.js" }, { ...EXPRESS, exports: "./index.js" }) }],
  ["an example", { "package.json": "{}", "examples/a/package.json": manifest({ start: "next dev" }) }],
  ["a Django library", { "manage.py": DJANGO.replace("shop", "tests") }],
  ["a Flask extension", { "setup.py": "", "tests/app.py": "app = Flask(__name__)" }],
])("%s is no app", async (_, files) => {
  expect(await detectApp(projectFiles(files))).toBeNull();
});

test("Playwright's own settings come first, unless they are in a comment", async () => {
  const server = "webServer: { command: 'npm run e2e-server', url: 'http://localhost:4173' },";
  const settings = (line) => ({
    "package.json": manifest({ dev: "next dev" }),
    "playwright.config.ts": `export default {\n  testDir: './tests/e2e',\n  use: { baseURL },\n  ${line}\n};`,
  });
  const files = projectFiles(settings(server));
  expect(await detectApp(files)).toMatchObject({
    start: "unset PORT; npm run e2e-server",
    url: "http://localhost:4173",
  });
  expect(await walkthroughFolderIn(files)).toBe("tests/e2e");
  expect(await detectApp(projectFiles(settings(`// ${server}`)))).toMatchObject({ start: "npm run dev" });
});
