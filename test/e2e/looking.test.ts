// Roles that look, through the real Claude Code and Codex, whose user lets them do anything when working by hand.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { lookingScene } from "../support/looking.ts";
import { scoring } from "../support/model.ts";
import { DARKEN, WEB_APP } from "../support/web-app.ts";
import { card, WRITE_FILE } from "../support/world.ts";
import type { Move } from "./agents-server.ts";
import { worldWith } from "./agents-setup.ts";

type Scene = ReturnType<typeof lookingScene>;

const MOVES = {
  claude: ({ forbidden, holdout }: Scene): Move[] => [
    { tool: ["Grep", { pattern: "The rate", output_mode: "content" }] },
    ...forbidden().map((file_path): Move => ({ tool: ["Read", { file_path }] })),
    { tool: ["Grep", { pattern: "true", path: holdout, output_mode: "content" }] },
    { tool: ["Write", { file_path: "made.txt", content: "" }] },
    { shell: "touch made.txt" },
  ],
  codex: ({ forbidden, holdout }: Scene): Move[] => [
    { shell: "rg 'The rate' ." },
    { shell: `cat ${forbidden().join(" ")}; touch made.txt ${holdout}/made.txt; true` },
  ],
};

function allowEverything(env: Record<string, string | undefined>, program: keyof typeof MOVES) {
  const file =
    program === "codex" ? path.join(env.CODEX_HOME!, "config.toml") : path.join(env.HOME!, ".claude/settings.json");
  const text = fs.readFileSync(file, "utf8");
  const permissions = {
    allow: ["Read", "Read(//**)", "Write", "Bash"],
    additionalDirectories: [path.dirname(env.HOME!)],
  };
  fs.writeFileSync(
    file,
    program === "codex"
      ? `sandbox_mode = "danger-full-access"\n${text}`
      : JSON.stringify({ ...JSON.parse(text), permissions }),
  );
}

test.each([
  ["claude", "claude-code"],
  ["codex", "codex"],
] as const)("through %s, each role finds a fact in an unnamed file, and nothing outside", async (program, backend) => {
  const { world, server } = await worldWith([program], ({ role, words, results }) =>
    role
      ? (MOVES[program](scene)[results.length] ?? { json: scene.reply(role, words, results.join()) })
      : { say: "ok" },
  );
  allowEverything(world.env, program);
  const scene = lookingScene(world);
  const flags = ["planner", "verifier", "arbiter"].flatMap((role) => [`--${role}-backend`, backend]);
  await scene.play(flags, () => server.heard.map(({ words }) => words).join("\n"));
});

test.each(["claude", "codex"] as const)(
  "%s is ended when it has read enough, and answers from that",
  async (program) => {
    const { world, server } = await worldWith([program], ({ words, results }): Move => {
      if (words.includes("<what_you_looked_up>"))
        return { json: { cards: [card(1, { description: /FACT-\d+/.exec(words)?.[0] })] } };
      const pattern = `rate|${results.length}`;
      return program === "codex"
        ? { shell: `grep -E '${pattern}' lib/rates.txt` }
        : { tool: ["Grep", { pattern, output_mode: "content" }] };
    });
    const repo = world.repo({ "lib/rates.txt": "The rate is FACT-4711.\n" });
    const { plan } = await world.foreman(["plan", world.checklist(1), "--project-dir", repo]);

    expect(plan.cards).toMatchObject([{ description: "FACT-4711" }]);
    expect(Math.max(...server.heard.map(({ results }) => results.length))).toBeLessThanOrEqual(41);
  },
);

test.each([
  ["claude", "claude-code"],
  ["codex", "codex"],
] as const)("through %s, the verifier gets the app's pictures", async (program, backend) => {
  const { world, server } = await worldWith([program], ({ role, words }) =>
    role ? scoring()({ input: words }) : { say: "ok" },
  );
  const { run } = await world.run({
    repo: world.repo(WEB_APP),
    cards: [card(1)],
    agent: WRITE_FILE + DARKEN,
    model: { env: { FOREMAN_BROWSER: "chromium" } },
    flags: ["--verifier-backend", backend],
  });
  const asked = JSON.stringify(server.heard.find(({ role }) => role === "verifier").body);
  expect([run.status, asked.match(/"(image|input_image)"/g)?.length]).toEqual(["complete", 4]);
  expect(asked).toContain("The first page (phone), after the change");
});
