// What confined commands can reach. Every server is the test's own.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer as httpServer } from "node:http";
import { createServer, type Server } from "node:net";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { HEAD, SHOP } from "../support/fees.ts";
import { card, sharedWorld, WRITE_FILE, writeFiles } from "../support/world.ts";

const world = sharedWorld();

/** The daemon knows two more names than the machine does. Both lead to this machine. It is never root, as few users are. */
beforeAll(async () => {
  const hosts = world.file("hosts", "127.0.0.1 localhost\n0.0.0.0 db.example.test npm.example.test\n");
  const withNames = ["--dev-bind", "/", "/", "--ro-bind", hosts, "/etc/hosts", "foreman", "daemon", "start"];
  const asUser = ["--unshare-user", "--uid", String(process.getuid!() || 1000)];
  expect(await world.exec("bwrap", [...asUser, ...withNames])).toMatchObject({ exit: 0 });
});

const servers: Server[] = [];
afterAll(() => void servers.map((server) => server.close()));

async function listening<T extends Server>(server: T, at: object = { port: 0, host: "127.0.0.1" }) {
  servers.push(server);
  await once(server.listen(at), "listening");
  return (server.address() as { port: number }).port;
}

/** No HTTP: it answers only once the client has finished sending. */
const shouting = () =>
  createServer({ allowHalfOpen: true }, async (socket) => {
    let said = "";
    socket.on("error", () => {}).on("data", (data) => (said += data));
    socket.on("end", () => socket.end(said.toUpperCase()));
  });

const asking = (address: object) => `${HEAD}test("service", async () => {
  const socket = require("node:net").connect(${JSON.stringify(address)}).end("hello");
  assert.equal(await require("node:stream/consumers").text(socket), "HELLO");
});\n`;

const verify = async (cwd: string, gate = "node --test", env = {}) =>
  (await world.foreman(["verify", "--keep", "--gate", gate, "--sweep", "node --test"], { cwd, env })).verification;

const grantIn = (message: string) => /config\.yaml: (.*)/.exec(message)?.[1] ?? message;

test.each(["localhost", "127.0.0.1", "db.example.test"])(
  "a service at %s is refused with the line that grants it, and then speaks plain TCP",
  async (host) => {
    const port = await listening(shouting());
    const repo = world.repo({ "test/service.test.js": asking({ host, port }) });
    const line = grantIn((await verify(repo)).reasons[0].message);
    expect(line).toBe(`network: ["${host.replace("127.0.0.1", "localhost")}:${port}"]`);
    expect(await verify(writeFiles(repo, { ".foreman/config.yaml": line }))).toMatchObject({ passed: true });
  },
);

test("so is a socket", async () => {
  const path = `${world.folder({}, world.root)}/db.sock`;
  await listening(shouting(), { path });
  const repo = world.repo({ "test/service.test.js": asking({ path }) });
  const line = grantIn((await verify(repo)).reasons[0].message);
  expect(line).toBe(`network: ["${path}"]`);
  expect(await verify(writeFiles(repo, { ".foreman/config.yaml": line }))).toMatchObject({ passed: true });
});

test("Docker's socket is hidden, from set-up too, until `docker` is granted with the ports that it publishes", async () => {
  const path = `${world.folder()}/docker.sock`;
  await listening(shouting(), { path });
  const published = await listening(shouting());
  const env = { DOCKER_HOST: `unix://${path}` };
  const repo = world.repo({ "docker.js": asking({ path }), "test/port.test.js": asking({ port: published }) });
  writeFiles(repo, { ".foreman/config.yaml": "setup: node docker.js" });
  expect(grantIn((await verify(repo, "node --test", env)).reasons[0].message)).toBe("network: [docker]");
  writeFiles(repo, { ".foreman/config.yaml": "setup: node docker.js\nnetwork: [docker]" });
  expect(await verify(repo, 'node --test && test -n "$DOCKER_HOST"', env)).toMatchObject({ passed: true });
});

test("a sweep that fails for want of a grant stops the run, which goes on once that is given", async () => {
  const port = await listening(shouting());
  const repo = world.repo({ ...SHOP, "test/service.test.js": asking({ port }) });
  const { run } = await world.run({ repo, cards: [card(1)], agent: WRITE_FILE, flags: ["--sweep", "node --test"] });
  expect(run).toMatchObject({ status: "stopped", reason: { code: "sweep_failing" }, cards: [{ attempts: [] }] });

  writeFiles(repo, { ".foreman/config.yaml": grantIn(run.reason!.message) });
  expect((await world.foreman(["run", "resume", run.id])).run.status).toBe("complete");
});

test("a card cannot grant itself anything", async () => {
  const port = await listening(shouting());
  const script = world.file("ask.js", asking({ port }));
  const { run } = await world.run({
    cards: [card(1, { test_strategy: `test -f T1.txt && node ${script}` })],
    agent: `${WRITE_FILE}mkdir .foreman; echo 'network: [all]' > .foreman/config.yaml
foreman verify --keep --no-sandbox --gate 'test -f T1.txt && node ${script}' > verified.log`,
    flags: ["--max-attempts", "1"],
  });
  expect(run.status).toBe("blocked");
  expect(world.git(run.repo_path, "show", `refs/foreman/${run.id}/attempts/T1/1:verified.log`)).toContain(
    "ECONNREFUSED",
  );
  expect(JSON.stringify(await world.events(run))).toContain(`A connection to localhost:${port} was refused`);
});

test("a private registry serves set-up with its login, and npx in a test, but not the test itself", async () => {
  const source = world.folder({
    "package/package.json": '{"name": "greet", "version": "1.0.0", "bin": "greet.js"}',
    "package/greet.js": '#!/usr/bin/env node\nconsole.log("hi");\n',
  });
  const tarball = execFileSync("tar", ["-cz", "-C", source, "package"]);
  const heard: string[] = [];
  const port = await listening(
    httpServer(({ url, headers }, response) => {
      heard.push(`${url} ${headers.authorization ?? "anonymous"}`);
      const version = {
        name: "greet",
        version: "1.0.0",
        bin: { greet: "greet.js" },
        dist: { tarball: `${address}/greet.tgz` },
      };
      const packument = { name: "greet", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } };
      response.end(url === "/greet.tgz" ? tarball : JSON.stringify(packument));
    }),
  );
  const address = `http://npm.example.test:${port}`;
  const npmrc = `${world.env.HOME}/.npmrc`;
  fs.writeFileSync(npmrc, `registry=${address}/\n${address.slice(5)}/:_authToken=\${SHOP_NPM_TOKEN}\naudit=false\n`);
  onTestFinished(() => fs.rmSync(npmrc));
  const repo = world.repo({
    ".foreman/config.yaml": "setup: npm view greet version",
    "test/fetching.test.js": `${HEAD}test("fetches", async () => {
      assert.equal(require("node:child_process").execSync("npx --yes greet").toString(), "hi\\n");
      assert.equal(process.env.SHOP_NPM_TOKEN, "");
      await assert.rejects(fetch("${address}/by-the-test"));
    });`,
  });
  expect(await verify(repo, "node --test", { SHOP_NPM_TOKEN: "invented-4711" })).toMatchObject({ passed: true });
  expect(new Set(heard)).toEqual(new Set(["/greet Bearer invented-4711", "/greet anonymous", "/greet.tgz anonymous"]));
});

test("a port that the user's own server holds is free inside, so it makes no witness", async () => {
  const port = await listening(shouting());
  const repo = world.repo({
    "test/port.test.js": `${HEAD}test("listens", (_, done) => {
      const server = require("node:net").createServer().on("error", done).listen(${port}, "127.0.0.1", () => server.close(done));
    });`,
  });
  expect(await verify(repo)).toMatchObject({ passed: true });
});
