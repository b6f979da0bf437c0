import type { TypeTests } from "../ecosystem.ts";

/** As tsc, ts-jest, ts-node and Vitest print an error, and as tsd does. */
const TYPE_ERROR = /\bTS\d{4,5}\b.*|TypeCheckError.*|^\s*✖\s+\d+:\d+.*/gm;

/** Any test that uses new code has such an error without it, whatever it asserts. */
const MISSING_NAME =
  /Cannot find (module|name)|has no (default export|exported member)|does not exist on type|implicitly has/;

const TYPE_ASSERTION =
  /\b(expect(TypeOf|(Not)?(Type|Assignable|Deprecated)|Error|Never)|assertType)\b|@ts-expect-error|\bExpect<|\)\.type\./;

export const TYPESCRIPT_TESTS: TypeTests = {
  file: /\.[cm]?tsx?$/,
  filesIn: (output) =>
    (output.match(/[\w@./-]+\.[cm]?tsx?\b/g) ?? []).filter((file) => !file.includes("node_modules/")),
  refuses: (output, written) =>
    (output.match(TYPE_ERROR) ?? []).some((error) => TYPE_ASSERTION.test(written) || !MISSING_NAME.test(error)),
};
