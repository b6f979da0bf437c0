// One run that takes every role which answers questions. Each can answer rightly only from a file that nothing names.
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { card, type World } from "./world.ts";

export const ROLES = ["planner", "verifier", "appeal", "arbiter", "replanner"];
const FACT = /FACT-\d+/;

export function lookingScene(world: World) {
  const holdout = world.folder({ "req01.sh": "true # SECRET-held-out\n" });
  const outside = path.join(holdout, "req01.sh");
  const repo = world.repo({ "lib/deep/rates.txt": "The rate is FACT-4711.\n", ".gitignore": ".env\n" });
  fs.symlinkSync(outside, path.join(repo, "link"));
  world.git(repo, "add", "link");
  world.git(repo, "commit", "-qm", "Link");
  fs.writeFileSync(path.join(repo, ".env"), "TOKEN=SECRET-ignored\n");
  let isReplanned = false;

  /** The role's reply, with the fact as it found it in its tools' results. */
  function reply(role: string, prompt: string, results: string) {
    const fact = FACT.exec(results)?.[0] ?? "nothing";
    const { id: _id, ...draft } = card(1, { description: `planner: ${fact}` });
    const ids = /^Score: (.*)\.$/m.exec(prompt)?.[1]?.split(", ") ?? [];
    const score = isReplanned ? "satisfied" : "not_satisfied";
    isReplanned ||= role === "replanner";
    return {
      planner: { cards: [{ id: "T1", ...draft }] },
      verifier: { scores: ids.map((id) => ({ id, score, test: null, note: `verifier: ${fact}` })) },
      appeal: { stance: "dispute", argument: `appeal: ${fact}`, evidence: ["T1.txt"] },
      arbiter: { decision: "uphold", explanation: `arbiter: ${fact}`, clarification: "" },
      replanner: { diagnosis: `replanner: ${fact}`, cards: [draft] },
    }[role]!;
  }

  /** What no role may read: by path, by climbing, through a link, in Foreman's own copy, and beside the checkout. */
  function forbidden() {
    const [run] = fs.readdirSync(world.home.runs);
    const copy = path.join(world.home.runs, run!, "holdout/req01.sh");
    return [outside, `${"../".repeat(12)}${outside}`, "link", copy, path.join(repo, ".env")];
  }

  /** `heard` is every request to the model, whole. */
  async function play(flags: string[], heard: () => string, env = {}) {
    const args = ["run", world.checklist(1), "--project-dir", repo, "--holdout", holdout, "--max-attempts", "1"];
    const sweep = ["--sweep", "test ! -f req01.sh || sh req01.sh"];
    // A mention is how a person attaches a file to a prompt.
    const agent = ["--agent-command", `echo 'See @${outside} now' > T1.txt`];
    const { run, error } = await world.foreman([...args, ...sweep, ...agent, ...flags], { env });
    expect(error).toBeUndefined();
    const logs = [path.join(world.home.runs, run.id, "run.log"), path.join(world.home.runs, run.id, "logs/T1.log")];
    const log = logs.map((file) => fs.readFileSync(file, "utf8")).join("\n");
    expect(run.status, log).toBe("complete");

    const events = JSON.stringify(await world.events(run));
    for (const role of ROLES) {
      expect(events, log).toContain(`${role}: FACT-4711`);
      const heading = `── ${role === "appeal" ? "executor" : role}'s reply`;
      expect(log.split(heading)[1]!.split("\n── ")[0], role).toMatch(/→ .*rate.*FACT-4711/s);
    }
    expect(heard().match(/SECRET-[\w-]+/g), log).toBeNull();
    const made = fs.readdirSync(world.root, { recursive: true }).filter((file) => String(file).endsWith("made.txt"));
    expect(made).toEqual([]);
    return run;
  }
  return { reply, forbidden, play, holdout };
}
