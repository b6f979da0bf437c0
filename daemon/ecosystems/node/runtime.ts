import type { Runtime } from "../common/runtime.ts";
import { firstVersionIn } from "../common/runtime.ts";
import { valueAt } from "../common/tables.ts";

/** What `lts/<name>` stands for in a file of nvm's. */
const RELEASE_NAMES: Record<string, string> = {
  erbium: "12",
  fermium: "14",
  gallium: "16",
  hydrogen: "18",
  iron: "20",
  jod: "22",
  krypton: "24",
};

function versionInFile(text: string): string | undefined {
  return RELEASE_NAMES[/^\s*lts\/(\w+)/i.exec(text)?.[1]?.toLowerCase() ?? ""] ?? firstVersionIn(text);
}

export const NODE_RUNTIME: Runtime = {
  name: "Node",
  programs: ["node"],
  versionArguments: ["-p", "process.versions.node + ' ' + process.execPath"],
  managerNames: ["node", "nodejs"],
  wishes: [
    [".nvmrc", versionInFile],
    [".node-version", versionInFile],
    ["package.json", (text) => valueAt(JSON.parse(text), "volta.node")],
    ["package.json", (text) => valueAt(JSON.parse(text), "engines.node")],
  ],
  homes: ({ NVM_DIR = ".nvm", FNM_DIR = ".local/share/fnm", VOLTA_HOME = ".volta", N_PREFIX = "/usr/local" }) => [
    [`${NVM_DIR}/versions/node`, "bin"],
    [`${FNM_DIR}/node-versions`, "installation/bin"],
    ["Library/Application Support/fnm/node-versions", "installation/bin"],
    [`${VOLTA_HOME}/tools/image/node`, "bin"],
    [`${N_PREFIX}/n/versions/node`, "bin"],
    [".nodenv/versions", "bin"],
  ],
  lineLength: 1,
};
