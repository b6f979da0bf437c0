import path from "node:path";
import { userHomeOf } from "../../sandbox/site.ts";
import { type Agent, modelFlag } from "../launcher/agent.ts";
import { harmlessKeys } from "../launcher/keys.ts";
import { findProgram, probe } from "../launcher/lookup.ts";
import { needsOf } from "../needs.ts";
import { talkToHermes } from "./events.ts";
import { oneShot } from "./one-shot.ts";

const PROGRAM = "hermes";

/** It has no switch for its login shell, but what one command exports holds for the next. */
const RESTORE_PATH = `Your shell's profile replaces this project's PATH. Before any other command, run: export PATH="$FOREMAN_PATH"`;

export const hermes: Agent = {
  label: "Hermes",
  program: PROGRAM,
  remedies: {
    install: "Install it from https://github.com/NousResearch/hermes-agent.",
    login: "Run `hermes model` to choose a provider and log in.",
  },
  env: ({ PATH = "" }) => ({ FOREMAN_PATH: PATH }),
  keysFrom: harmlessKeys,
  needs(env) {
    const folder = env.HERMES_HOME || path.join(userHomeOf(env), ".hermes");
    return needsOf({ folder, settings: [path.join(folder, "config.yaml")] });
  },

  async work(input) {
    const prompt = `${input.prompt}\n${RESTORE_PATH}\n`;
    // Its last release on PyPI has no stream of events.
    const program = await findProgram(PROGRAM, input.env);
    const help = program ? await probe(program, ["chat", "--help"], input.env) : null;
    if (!help?.output.includes("stream-json")) return oneShot({ ...input, prompt });
    return {
      args: ["chat", "--query-file", "-", "--format", "stream-json", "--yolo", ...modelFlag(input.model)],
      talk: talkToHermes(prompt),
    };
  },
};
