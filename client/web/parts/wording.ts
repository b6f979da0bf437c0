// The daemon words its advice for the command line. The console has fields and buttons for the same things.

/** By a parameter's name, which with dashes is also its flag. */
const FIELDS: Partial<Record<string, string>> = {
  budget: "Budget",
  workers: "Workers",
  backend: "Backend",
  agent_command: "The agent's command",
  planner_model: "Planner's model",
  executor_model: "Executor's model",
  verifier_model: "Verifier's model",
  arbiter_model: "Arbiter's model",
  mock: "Demo mode",
  mock_delay: "Pace",
  setup: "Set-up",
  sweep: "Sweep",
  project_dir: "Folder",
  package: "Package",
  force_dirty: "Include uncommitted work",
  onto: "Onto",
  verify: "Gate",
  gate: "Gate",
  test_strategy: "Gate",
  acceptance_criteria: "Criteria",
  may_amend: "May amend",
  id: "Id",
  task: "Id",
  chunk: "Id",
  new_id: "Id",
  title: "Title",
  covers: "Covers",
  depends_on: "After",
  reason: "Why",
  message: "Why",
  text: "Text",
  answer: "Answer",
  note: "Note",
  ref: "TASK/CHUNK",
};

const BUTTONS: Partial<Record<string, string>> = {
  "run note": "Give a note",
  "run redo": "Redo",
  "run accept": "Accept unproven",
  "run retry": "Retry",
  "run edit": "Reword",
  "run rebase": "Rebase",
  "run resume": "Resume",
  "chunk edit": "Edit",
  "dispatch commit": "Commit loose work",
  "dispatch rebase": "Rebase",
  "dispatch stop": "Stop",
};

const PHRASES: [RegExp, string][] = [
  [
    /^- Use no model: .*/m,
    "- Use no model: tick “Only gates”, choose a custom command, and give each item a `verify:` line.",
  ],
  [/, or `foreman demo`/, ""],
  [/`foreman draft --file FILE`/, "“Draft a checklist”"],
  [/set it aside with --force|pass --force/, "tick the box"],
  [/\nrun_\S+ got as far as .*/, ""],
  [/Then: foreman dispatch launch .*/, "Then try again."],
  [/, or fail it with --status failed.*/, ", or finish it as failed."],
  [/ See `foreman \w+ list[^`]*`\./, ""],
  [/\n`foreman chunk ready .*/, ""],
  [/\bacceptance_criteria\b/g, "criteria"],
  [/ \(test_strategy\)/g, ""],
];

/** Lines after the first that are no list or field may be a program's output, and stay as they are. */
export function inConsoleWords(message: string): string {
  const text = PHRASES.reduce((now, [phrase, words]) => now.replace(phrase, words), message);
  const line = (one: string, index: number): string =>
    (index === 0 || one.startsWith("- ") ? withoutFlags(withoutCommands(one)) : one).replace(
      /^(?:options\.)?(\w+)(?:\[\d+\])?: (?=must|is |Too |Invalid )/,
      (all, name: string) => (FIELDS[name] ? `“${FIELDS[name]}” ` : all),
    );
  return text.split("\n").map(line).join("\n");
}

function withoutCommands(line: string): string {
  return line
    .replace(/`foreman (\w+ \w+)[^`]*`/g, (all, name: string) => (BUTTONS[name] ? `“${BUTTONS[name]}”` : all))
    .replace(/: foreman (\w+ \w+) .*/, (all, name: string) => (BUTTONS[name] ? `: press “${BUTTONS[name]}”.` : all));
}

/** What stands in backticks or quotes is somebody's own text. */
function withoutFlags(line: string): string {
  return line.replace(/`[^`]*`|"[^"]*"|(?<!\S)--([a-z][a-z-]*)/g, (all, flag = "") => {
    const field = FIELDS[flag.replaceAll("-", "_")];
    return field ? `“${field}”` : all;
  });
}
