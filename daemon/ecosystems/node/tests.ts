import path from "node:path";
import { shellWord } from "../../../shared/util/text.ts";
import { simpleCommands } from "../../host/shell-words.ts";
import { asArguments, wordsAfter } from "../common/commands.ts";
import type { ProjectFiles } from "../common/files.ts";
import { readManifest, textIn } from "../common/files.ts";
import { itemsAfter } from "../common/test-text.ts";
import type { Tests } from "../ecosystem.ts";
import { MIXED_PACKAGE, packageRunnerPart } from "./package-json.ts";
import { TYPESCRIPT_TESTS } from "./type-tests.ts";

const SCRIPT = "{js,jsx,cjs,mjs,ts,tsx,cts,mts}";

const SCRIPT_TOKEN = /\/\/.*|\/\*[\s\S]*?\*\/|(["'])(?:\\.|(?!\1).)*\1|`(?:\\[\s\S]|[^`\\])*`|[\w.]+|\S/g;
const SCRIPT_FILE = /\.[cm]?[jt]sx?$/;
const NODE_RUNNER = /^(vitest|jest|_?mocha|ava|tap)$/;
const NAME_FLAG = /^(--test-(name-pattern|only)|--testNamePattern|--tags-?[fF]ilter|--f?grep|--match)(=|$)/;

export const NODE_TESTS: Tests = {
  files: [`{test,tests,test-*,test_*,*{.,-,_}{test,spec},*.{test-d,spec-d,tst,e2e,e2e-spec,cy}}.${SCRIPT}`],
  runnerFiles: [
    `{jest,vitest,playwright,cypress,ava,karma}{.,-}{,*.}{config,conf,setup,teardown,workspace,projects}{,.*}.{json,${SCRIPT}}`,
    `{setupTests,setup{-,.}{tests,jest,vitest},test{-,.}setup,global{-s,S}etup,global{-t,T}eardown}.${SCRIPT}`,
    `{test,tests,__tests__}/{,**/}{setup,register}{,{-,.}*}.${SCRIPT}`,
    "{.mocharc*,mocha.opts,.taprc}",
  ],
  runnerParts: [
    ["{bunfig.toml,node.config.json}", (text) => text],
    [`vite.config.${SCRIPT}`, (text) => (/\b(vi)?test\b/.test(text) ? text : "")],
    [".npmrc", (text) => text.match(/^\s*(script-shell|node-options)\b.*/gm)],
    ["package.json", packageRunnerPart],
  ],
  inline: {
    file: SCRIPT_FILE,
    piecesOf: (text) => itemsAfter(/^import\.meta\.vitest\b/, text.match(SCRIPT_TOKEN) ?? []),
  },
  programs: ["jest", "mocha", "ava", "tap", "cucumber", "cypress"],
  selectsByName(words) {
    const ofRunner = wordsAfter(words, /(^|\/)(vitest|jest|_?mocha|ava|tap|bun|npm|pnpm|yarn|playwright)(\.m?js)?$/);
    return (
      words.some((word) => NAME_FLAG.test(word)) ||
      ofRunner.some((word) => /^-[tgfm](=|$)|^--only$|\.[cm]?[jt]sx?:[\d,-]+$/.test(word))
    );
  },
  async gateFor(files, tests, sweep) {
    if (!tests.every((file) => SCRIPT_FILE.test(file))) return null;
    const texts = await Promise.all(tests.map((file) => textIn(files, file)));
    if (texts.every((text) => text.includes("@playwright/test"))) return `playwright test ${asArguments(tests)}`;
    const runner = (await nodeRunner(files)) ?? (sweep ? null : "node --test");
    return runner && `${runner} ${asArguments(tests)}`;
  },
  mixedManifest: MIXED_PACKAGE,
  types: TYPESCRIPT_TESTS,
};

/** The runner's call in the test script, with its options and without the files that it names. */
async function nodeRunner(files: ProjectFiles): Promise<string | null> {
  const script = await readManifest(files, "package.json", (text) => String(JSON.parse(text).scripts?.test ?? ""));
  for (const command of simpleCommands(script ?? "")) {
    const at = command.findIndex(
      (word, index) =>
        NODE_RUNNER.test(word) ||
        (/^(node|tsx|bun)$/.test(word) && command.slice(index).some((arg) => /^(--)?test$/.test(arg))),
    );
    if (at < 0) continue;
    const call = command.slice(at);
    const isValue = (index: number): boolean =>
      /^(-r|-c|--(require|import|loader|config|file|dir|root))$/.test(call[index - 1] ?? "");
    const namesTests = (word: string): boolean =>
      !word.startsWith("-") &&
      (word.includes("*") || files.paths.some((file) => `${file}/`.startsWith(path.join(word, "/"))));
    const isVerb = (index: number): boolean => index === 0 || (index === 1 && call[0] === "bun");
    return call
      .filter((word, index) => isVerb(index) || isValue(index) || !namesTests(word))
      .map(shellWord)
      .join(" ");
  }
  return null;
}
