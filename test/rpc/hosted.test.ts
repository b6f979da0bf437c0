import fs from "node:fs";
import { get } from "node:http";
import { expect, test } from "vitest";
import { installIn } from "../support/installation.ts";
import { card, ownWorld, WRITE_FILE } from "../support/world.ts";

async function hosted() {
  const [server, laptop] = [
    ownWorld({ FOREMAN_TOKEN: "invented-token", WHOSE: "server" }),
    ownWorld({ WHOSE: "laptop" }),
  ];
  const start = async (port = "0", [command, ...first] = ["foremand"]) => {
    const args = [...first, "--listen", `127.0.0.1:${port}`, "--allow-host", "https://Foreman.example.test/"];
    const daemon = server.spawn(command!, args, { env: { FOREMAN_ALLOWED_HOSTS: "a.example.test, b.example.test" } });
    return (await daemon.printed(/ws:\/\/127\.0\.0\.1:(\d+)\/rpc.*is serving/s))[1]!;
  };
  const port = await start();
  Object.assign(laptop.env, { FOREMAN_URL: `http://127.0.0.1:${port}`, FOREMAN_TOKEN: "invented-token" });
  return { server, laptop, port, start };
}

test("the CLI runs a checklist on a hosted daemon, with that one's environment, and follows it across a crash", async () => {
  const { server, laptop, port, start } = await hosted();
  const latch = server.latch();
  const agent = `echo $WHOSE > T1.txt; [ $FOREMAN_ATTEMPT != 1 ] || ${latch.shell}`;
  const following = laptop.run({ repo: server.repo(), cards: [card(1)], agent });
  await latch.reached();
  await server.crashDaemon();
  await start(port);
  const { exit, run } = await following;
  expect([exit, server.landed(run, "T1.txt")]).toEqual([0, "server"]);

  const zip = `${laptop.folder()}/result.zip`;
  await laptop.foreman(["run", "export", "last", "-o", zip]);
  expect(fs.readFileSync(zip, "latin1")).toMatch(/^PK.*T1\.txt/s);
  expect(fs.existsSync(laptop.home.root)).toBe(false);
});

test("a run that is started just after an upgrade is followed on the hosted daemon's successor", async () => {
  const { server, laptop, port, start } = await hosted();
  const installed = installIn(server.folder());
  await server.foreman(["daemon", "stop"]);
  await start(port, ["node", installed.foremand]);
  const before = await server.connect();
  installed.upgrade();
  const { exit, error } = await laptop.run({ repo: server.repo(), cards: [card(1)], agent: WRITE_FILE });
  expect([exit, error]).toEqual([0, undefined]);
  expect(await before.client.closed).toEqual({ onPurpose: true });
});

test("only /health needs neither a token nor a known name, and each refusal says what to do", async () => {
  const { laptop, port } = await hosted();
  const status = (path: string, host: string, token = "invented-token") =>
    new Promise((resolve) =>
      get({ host: "127.0.0.1", port, path, headers: { host, authorization: `Bearer ${token}` } }, (response) =>
        resolve(response.resume().statusCode),
      ),
    );
  expect([await status("/health", "other.test", ""), await status("/api/runs", "other.test")]).toEqual([200, 403]);
  for (const host of ["foreman.example.test", "b.example.test:443"])
    expect([await status("/api/runs", host), await status("/api/runs", host, "wrong")]).toEqual([200, 401]);

  const error = async (args: string[], env = {}) => (await laptop.foreman(args, { env })).error?.message;
  expect(await error(["run", "list"], { FOREMAN_URL: `ws://127.0.0.1:${port}/rpc` })).toBeUndefined();
  expect(await error(["run", "list"], { FOREMAN_TOKEN: "wrong" })).toContain("refuses the token");
  expect(await error(["run", "list"], { FOREMAN_TOKEN: "" })).toContain("set FOREMAN_TOKEN");
  expect(await error(["run", "list"], { FOREMAN_URL: `localhost:${port}` })).toContain("must start with");
  for (const args of [["verify", "--gate", "true"], ["daemon", "stop"], ["install"]])
    expect(await error(args)).toContain("Unset FOREMAN_URL");
  expect((await laptop.foreman(["daemon", "status"])).daemon.running).toBe(true);
  expect(fs.existsSync(laptop.home.root)).toBe(false);
});
