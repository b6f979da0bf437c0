import { chmodSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { chooseRuntimes, runtimeNotes, withRuntimes } from "../../daemon/ecosystems/runtimes.ts";
import { folder, must, projectFiles } from "../proof/site.ts";

const INSTALLED = ["12.1.0", "12.9.0", "14.2.0"];
const programOf = (version) => `.nvm/versions/node/v${version}/bin/node`;
const HOME = folder(
  Object.fromEntries(INSTALLED.map((version) => [programOf(version), `#!/bin/sh\necho v${version}`])),
);
for (const version of INSTALLED) chmodSync(path.join(HOME, programOf(version)), 0o755);
const env = { HOME, PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin` };
const engines = (node) => ({ "package.json": JSON.stringify({ engines: { node } }) });

test.each([
  [{ ".nvmrc": "12\n" }, "v12.9.0"],
  [{ ".nvmrc": "\uFEFFv12.1.0\r\n" }, "v12.1.0"],
  [{ ".nvmrc": "lts/fermium" }, "v14.2.0"],
  [{ ".tool-versions": "ruby 3.3.0\nnodejs 14.2.0\n" }, "v14.2.0"],
  [engines("<13"), "v12.9.0"],
  [{ ...engines("<13"), ".node-version": "14" }, "v14.2.0"],
  [engines(">=12"), process.version],
  [{ ".nvmrc": "node" }, process.version],
])("commands get the version that %j asks for", async (files, version) => {
  const choices = await chooseRuntimes(projectFiles(files), ".", env);
  expect(await must("/", "node --version", await withRuntimes(env, choices, folder()))).toBe(version);
  expect(choices.flatMap(({ runtime, note }) => (runtime.name === "Node" && note) || [])).toEqual([]);
});

test.each([
  ["12.5.0", "12.9.0"],
  ["99", process.versions.node],
])("Node %s is not installed, which is said with the version in its place", async (asked, given) => {
  expect(await runtimeNotes(projectFiles({ ".nvmrc": asked }), ".", env)).toEqual([
    `.nvmrc asks for Node ${asked}, which is not installed, so commands get Node ${given}.`,
  ]);
});
