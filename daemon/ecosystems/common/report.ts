export type TestStatus = "passed" | "failed" | "skipped";

/** One test. Within a report, `file` and `name` together identify it. */
export interface TestResult {
  /** Relative to the repo root. */
  file: string | null;
  /** With its suites, and the same in every worktree and run. Namesakes in a file end in ` #2`, ` #3`, … */
  name: string;
  status: TestStatus;
  /** A failure's assertion, in a few lines. */
  message: string | null;
  /** It is `skipped` only because its process was told to exit with 0 before it finished. */
  cutShort?: true;
}

/** A test file that failed to import or compile: for Go a package's folder, for Cargo the target's file. */
export interface Unloadable {
  file: string;
  message: string;
}

/** What one command's runners reported. An unloadable file has no entry in `tests`. */
export interface TestReport {
  /** Their names. `junit` is any runner that writes JUnit XML. */
  runners: string[];
  tests: TestResult[];
  unloadable: Unloadable[];
}

/** One link of a test script's chain, such as `xo` in `xo && ava && tsd`. */
export interface ScriptStep {
  kind: "lint" | "types" | "tests";
  /** Its program and arguments. */
  name: string;
  /** Relative to the repo root. */
  folder: string;
  code: number;
  /** Empty for tests, which print as they go. */
  output: string;
  /** Those in the whole output of a step that failed. */
  diagnostics?: Diagnostic[];
}

/** One complaint of a compiler, a type checker or a linter. */
export interface Diagnostic {
  /** Relative to the repo root. Empty for the count of errors that a tool gives at its end. */
  file: string;
  /** Where it is printed, as in `:12:5`. */
  place: string;
  message: string;
  isWarning?: true;
}
