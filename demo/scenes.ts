import { readFileSync } from "node:fs";
import path from "node:path";
import { PACKAGE_ROOT } from "../shared/package.ts";
import { oneLine } from "../shared/util/text.ts";
import { PLACEHOLDER_SUMMARY } from "../shared/view/run-view.ts";
import type { Scene, Script } from "./script.ts";
import { FULL } from "./scripts/full.ts";
import { MINI } from "./scripts/mini.ts";

const SCRIPTS: readonly Script[] = [MINI, FULL];

/** The bundled script whose checklist has these requirements, under these ids. */
export function scriptFor(requirements: ReadonlyMap<string, string>): Script | undefined {
  return SCRIPTS.find(({ checklist }) => {
    const items = readFileSync(path.join(PACKAGE_ROOT, "demo", checklist), "utf8").match(/(?<=^- \[ \] ).*/gm) ?? [];
    return [...requirements].every(([id, body]) => body.split("\n")[0] === items[Number(id.slice(1)) - 1]);
  });
}

/** The bundled scene of a card, known by its id and its title. */
export function sceneFor(id: string, title: string): Scene | undefined {
  return SCRIPTS.flatMap(({ scenes }) => scenes).find(({ card }) => card.id === id && card.title === title);
}

/** For any other checklist: a module and a test that stand in for the work, and say so. */
export function placeholder(id: string, requirement: string, body: string): Scene {
  const name = `req${requirement.slice(1).padStart(2, "0")}`;
  const [, kind, gate] = /^Gate given by the user \((keep|change)\): (.*)/ms.exec(body) ?? [];
  const test = `placeholders/${name}.test.mjs`;
  const text = JSON.stringify(`placeholder for ${requirement}, by ${id}`);
  const notice = `// Written by Foreman's scripted model. It does not carry out ${requirement}.\n`;
  return {
    card: {
      id,
      title: `Placeholder for ${oneLine(body.split("\n")[0] ?? "", 60)}`,
      covers: [requirement],
      kind: kind === "keep" ? "keep" : "change",
      acceptance_criteria: [`A placeholder for ${requirement} exists`],
      test_strategy: gate ?? `node --test ${test}`,
    },
    first: {
      summary: PLACEHOLDER_SUMMARY,
      files: {
        [`placeholders/${name}.mjs`]: `${notice}export function ${name}() {\n  return ${text};\n}\n`,
        [test]: `${notice}import assert from "node:assert/strict";
import test from "node:test";
import { ${name} } from "./${name}.mjs";

test("${requirement} has a placeholder", () => assert.equal(${name}(), ${text}));
`,
      },
    },
  };
}
