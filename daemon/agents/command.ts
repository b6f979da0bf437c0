import { appendFileSync } from "node:fs";
import { shellWord } from "../../shared/util/text.ts";
import type { Launch } from "../host/children.ts";
import { readEnds, sizeOf } from "../host/files.ts";
import { Halt } from "../host/interruption.ts";
import { passMasked } from "../host/masked-output.ts";
import { describeDenials } from "../sandbox/denials.ts";
import type { Backend } from "./backend.ts";
import { handoffFile, promptOf, readHandoff } from "./handoff-file.ts";
import { needsOfCommand } from "./needs.ts";

/** Any shell command as the executor: the prompt on standard input, the work in the current folder. */
export function commandBackend(command: string): Backend {
  return {
    async work(assignment, { log, signal, meter }) {
      await meter.allow();
      const offset = await sizeOf(log.file);
      const prompt = await promptOf(assignment);
      const launch: Launch = {
        command: `exec 2>&1\n${command}`,
        cwd: assignment.folder,
        env: { ...assignment.env, FOREMAN_HANDOFF: handoffFile(assignment), FOREMAN_RUN_CHILD: "1" },
        talk({ stdin, stdout }) {
          stdin.end(prompt);
          passMasked(stdout, log.redact, (text) => appendFileSync(log.file, text));
        },
        outputFile: log.file,
        limitMs: assignment.limitMs,
        signal,
      };
      const needs = needsOfCommand(command, assignment.env);
      const exit = await assignment.sandbox.run(launch, { kind: "agent", needs, writable: [assignment.scratch] });
      // What it cost is not known, which is not the same as nothing.
      await meter.record({ model: "command", tokens: null });

      const said = await readEnds(log.file, 1200, offset);
      const program = command.trim().split(/\s/)[0] ?? "";
      if (exit.code === 127 && said.trim().split("\n").length === 1 && said.includes(`${program}: `)) {
        throw new Halt("fault", `The agent command ${shellWord(command)} cannot be started: ${said.trim()}`);
      }
      const ending = exit.timedOut ? "timed_out" : exit.code === 0 ? "finished" : "crashed";
      const denied = ending === "crashed" ? describeDenials(exit.denialsIn(said)) : "";
      const lastWords = ending === "crashed" ? `${said.trim()}\n(exit ${exit.code})${denied}` : said;
      return { ending, handoff: await readHandoff(assignment, lastWords) };
    },
  };
}
