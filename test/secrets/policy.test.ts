// Every secret here is invented.
import { PassThrough } from "node:stream";
import { finished } from "node:stream/promises";
import { expect, test } from "vitest";
import { passMasked } from "../../daemon/host/masked-output.ts";
import { secretsInFile } from "../../daemon/secrets/known.ts";
import { redactor } from "../../daemon/secrets/mask.ts";
import { namesWithKeys } from "../../daemon/secrets/scan.ts";
import { redactorFor } from "../../daemon/secrets/unknown-text.ts";
import { isWithheld } from "../../daemon/secrets/variables.ts";

const GITHUB = `ghp_${"wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"}`;

test.each(
  "GITHUB_TOKEN PGPASSWORD MYSQL_PWD AWS_ACCESS_KEY_ID AWS_PROFILE DATABASE_URL PGHOST REDIS_HOST SSH_AUTH_SOCK KUBECONFIG SENTRY_DSN stripeApiKey DB_NAME".split(
    " ",
  ),
)("%s is withheld", (name) => expect(isWithheld(name, "x")).toBe(true));

test.each(
  "PATH PWD TZ NODE_ENV GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM MAX_TOKENS GIT_CONFIG_KEY_0 JAVA_HOME XAUTHORITY PGO_DIR KEYBOARD HTTPS_PROXY HOSTNAME".split(
    " ",
  ),
)("%s is passed on", (name) => expect(isWithheld(name, "x")).toBe(false));

test("a value gives a service or a key away, whatever its variable is called", async () => {
  const values = ["redis://localhost", "jdbc:mysql://db/shop", "https://dev:pw@example.test", "https://example.test"];
  expect(values.map((value) => isWithheld("SHOP", value))).toEqual([true, true, true, false]);
  expect(await namesWithKeys({ SHOP: GITHUB, COMMIT: "0123456789abcdef0123456789abcdef01234567" })).toEqual(["SHOP"]);
});

test("secrets are masked as they are, in JSON and in a URL, and ordinary words are not", () => {
  const redact = redactor({
    SHOP_TOKEN: 'a"9/Zq-4711',
    DATABASE_URL: "postgres://shop:k3ep-0ut-77@db/live",
    PGPASSWORD: "postgres",
    JWT_SECRET: "test-secret",
    KEY_FILE: "/etc/shop/key.pem",
  });
  expect(redact('a"9/Zq-4711 "a\\"9/Zq-4711" a%229%2FZq-4711 k3ep-0ut-77')).toBe(
    '[SHOP_TOKEN] "[SHOP_TOKEN]" [SHOP_TOKEN] [DATABASE_URL]',
  );
  expect(redact("postgres test-secret /etc/shop/key.pem")).toBe("postgres test-secret /etc/shop/key.pem");
});

test.each([
  [
    ".env",
    'PORT=3000\r\nexport SHOP_PASSWORD="zq 4711 x" # mine\r\nSHOP=9f8e7d6c5b4a39281706f5e4d3\r\n',
    ["zq 4711 x", "9f8e7d6c5b4a39281706f5e4d3"],
  ],
  ["account.json", '{"project": "shop-production", "clientSecret": "zq-4711-x"}', ["zq-4711-x"]],
  ["config/database.yml", "production:\n  host: db.example.test\n  password: zq-4711-x\n", ["zq-4711-x"]],
])("the secrets in %s", (file, text, values) => {
  expect(new Set(secretsInFile(file, text).map(({ value }) => value))).toEqual(new Set(values));
});

test("in a transcript, secrets are known by their names and shapes, and code stays as it is", async () => {
  const key = `-----BEGIN RSA PRIVATE KEY-----\n${"MIIEow1".repeat(12)}\n-----END RSA PRIVATE KEY-----`;
  const code = 'API_KEY=process.env.KEY; TOKEN=$(cat token.txt); const SECRET = load("secret-name-1");';
  const texts = [`Use ${GITHUB}.`, "HOME=/home/dev\nSHOP_TOKEN=zq-4711-x\n", "curl -u zq-4711-x", key, code];
  expect(texts.map(await redactorFor(texts, []))).toEqual([
    "Use [secret: github].",
    "HOME=/home/dev\nSHOP_TOKEN=[SHOP_TOKEN]\n",
    "curl -u [SHOP_TOKEN]",
    expect.not.stringContaining("MIIEow1"),
    code,
  ]);
});

test("a secret that comes in pieces is masked, also in a line that never ends", async () => {
  const output = new PassThrough();
  let written = "";
  passMasked(output, redactor({ SHOP_TOKEN: "zq-4711-x" }), (text) => {
    written += text;
  });
  for (const piece of ["one zq-47", "11-x\n", `${".".repeat(2 ** 20)}zq-4`, "711-x"]) output.write(piece);
  await finished(output.end());
  await new Promise(setImmediate);
  expect(written.replace(/\.+/, " ")).toBe("one [SHOP_TOKEN]\n [SHOP_TOKEN]");
});
