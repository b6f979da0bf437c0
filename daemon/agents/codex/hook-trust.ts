import path from "node:path";
import * as z from "zod";
import { VERSION } from "../../../shared/package.ts";
import type { Env } from "../../../shared/util/env.ts";
import { parseJson } from "../../../shared/util/json.ts";
import { lineCutter } from "../../../shared/util/lines.ts";
import { shellWord } from "../../../shared/util/text.ts";
import { inTempFolder } from "../../host/files.ts";
import type { Host } from "../../host/host.ts";
import { findProgram } from "../launcher/lookup.ts";
import { codex } from "./agent.ts";

const ASK_LIMIT_MS = 20_000;

const HookList = z.object({
  result: z.object({ data: z.array(z.object({ hooks: z.array(z.looseObject({ trustStatus: z.string() })) })) }),
});

/** Whether Codex trusts the hook that runs this program. Only Codex can say: trust hangs on a hash of its own. */
export async function hookTrust(
  host: Host,
  hookProgram: string,
  env: Env,
  signal: AbortSignal,
): Promise<string | undefined> {
  const program = await findProgram(codex.program, env);
  if (!program) return undefined;
  let status: string | undefined;
  await inTempFolder(host.home.scratch, (cwd) =>
    host.children.run({
      command: `exec ${shellWord(program)} app-server`,
      cwd,
      env,
      outputFile: path.join(cwd, "errors"),
      limitMs: ASK_LIMIT_MS,
      signal,
      talk({ stdin, stdout }) {
        const send = (message: object): boolean => stdin.write(`${JSON.stringify(message)}\n`);
        const receive = (line: string): void => {
          const message = parseJson(line);
          const id = z.object({ id: z.number() }).safeParse(message).data?.id;
          if (id === 1) {
            send({ method: "initialized" });
            send({ id: 2, method: "hooks/list", params: { cwds: [cwd] } });
          }
          if (id !== 2) return;
          const hooks = HookList.safeParse(message).data?.result.data.flatMap((entry) => entry.hooks);
          status = hooks?.find((hook) => JSON.stringify(hook).includes(hookProgram))?.trustStatus;
          stdin.end();
        };
        stdout.on("data", lineCutter(receive));
        send({ id: 1, method: "initialize", params: { clientInfo: { name: "foreman", version: VERSION } } });
      },
    }),
  );
  return status;
}
