/** Joins a test's name to its suites' names. */
export const SUITE_SEPARATOR = " > ";

/** The name under which a failure is listed that belongs to no test: a crash, a failed hook, a bad exit code. */
export const OUTSIDE_TESTS = "(outside any test)";

/** The name of a witness that the type checker runs: all that its file says of types. */
export const TYPE_TEST = "(types)";
