import { expect } from "vitest";
import type { Run } from "../../shared/protocol/run.ts";
import { type Script, scoring, scriptedModel } from "../support/model.ts";
import { card, ownWorld, type RunSpec, WRITE_FILE, writeFiles } from "../support/world.ts";
import { HOST, type Job, ScriptedGitHub } from "./github-server.ts";

export const SOON = { timeout: 240_000, interval: 200 };
export const GREEN: Job[] = [{ name: "test", conclusion: "SUCCESS" }];
export const red = (log: string, step = "Run the tests"): Job[] => [{ name: "test", conclusion: "FAILURE", step, log }];
export const perCard = (scripts: Record<string, string>) =>
  `case $FOREMAN_CARD_ID in\n${Object.entries(scripts)
    .map(([id, script]) => `${id})\n${script}\n;;`)
    .join("\n")}\nesac`;

interface Setting extends Partial<RunSpec> {
  files?: Record<string, string>;
  script?: Script;
  isFork?: boolean;
}

/** A finished run, whose repository is on the scripted GitHub. */
export async function setUp({ files, script, isFork, ...spec }: Setting = {}, world = ownWorld()) {
  const github = await new ScriptedGitHub(world).listen();
  github.ci = () => GREEN;
  const model = script && (await scriptedModel({ verifier: scoring(), ...script }));
  const env = { ...github.env, ...model?.env, FOREMAN_POLL_INTERVAL: "1s" };
  const repo = world.repo(files);
  world.git(repo, "remote", "add", isFork ? "upstream" : "origin", `git@${HOST}:acme/shop.git`);
  if (isFork) world.git(repo, "remote", "add", "origin", `git@${HOST}:dev/shop.git`);
  world.git(repo, "push", "-q", github.folderOf(), "trunk");
  const { run } = await world.run({ repo, cards: [card(1)], agent: WRITE_FILE, model, ...spec, env });

  const foreman = (...args: string[]) => world.foreman(args, { env });
  const now = async (): Promise<Run> => (await foreman("run", "show", run.id)).run;
  return {
    world,
    github,
    model,
    run,
    foreman,
    now,
    waitsFor: (what: RegExp) => world.until(run, ({ pull_request }) => what.test(pull_request?.waiting_for ?? "")),
    ends: () => world.until(run, ({ pull_request }) => pull_request && pull_request.state !== "following"),
    onForge: (revision: string, file: string) => world.git(github.folderOf(), "show", `${revision}:${file}`),
    /** Somebody else's commit. */
    push(branch: string, changed: Record<string, string>) {
      const clone = world.folder();
      world.git(clone, "clone", "-q", "--branch", branch, github.folderOf(), ".");
      writeFiles(clone, changed);
      world.git(clone, "add", "-A");
      world.git(
        clone,
        "commit",
        "-q",
        "--author",
        "Maintainer <maintainer@example.test>",
        "-m",
        `Change ${Object.keys(changed)}`,
      );
      world.git(clone, "push", "-q");
      return world.git(clone, "rev-parse", "HEAD");
    },
    /** Until GitHub has been asked twice more, so that one whole look lies between. */
    async looks() {
      const asked = () => github.requests.filter((request) => request.endsWith("graphql")).length;
      await expect.poll(asked, SOON).toBeGreaterThan(asked() + 1);
    },
  };
}
