// npm run bench [-- NAME…]. Prints a Markdown table, and exits 1 if a figure misses its target.
import { cpus } from "node:os";
import { type Benchmark, type Figure, Lab } from "./lab.ts";
import { planTokens } from "./plan-tokens.ts";
import { remoteWorkers, takeover } from "./remote.ts";
import { card, command, idle, largeRepo, latency, manyCards, workers } from "./runs.ts";
import { ccusage, hook, importOf, listings } from "./supervisor.ts";
import { SHAPES, timeShape } from "./throughput.ts";
import { writeCapturedSession, writeSession } from "./transcripts.ts";

const BENCHMARKS: Record<string, Benchmark> = {
  command,
  card,
  "large-repo": largeRepo,
  "many-cards": manyCards,
  workers,
  ...Object.fromEntries(Object.entries(SHAPES).map(([name, shape]) => [name, (lab: Lab) => timeShape(lab, shape)])),
  "plan-tokens": planTokens,
  "remote-workers": remoteWorkers,
  takeover,
  latency,
  idle,
  hook,
  import: importOf("as Claude Code writes it", writeCapturedSession),
  "import-dense": importOf("nothing but tool calls", writeSession),
  listings,
  ccusage,
};

function holds({ value, target }: Figure): boolean {
  return !target || ("most" in target ? value <= target.most : value >= target.least);
}

function row(figure: Figure): string {
  const { name, value, unit, target, detail = "" } = figure;
  const bound = target ? ("most" in target ? `at most ${target.most}` : `at least ${target.least}`) : "";
  return `| ${name} | ${value.toFixed(value < 20 ? 2 : 0)} ${unit} | ${bound}${holds(figure) ? "" : ": missed"} | ${detail} |`;
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0]?.model}\n`);
console.log("| Measure | Figure | Target | Readings |\n|---|---|---|---|");
for (const name of names) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`There is no benchmark "${name}". There are: ${Object.keys(BENCHMARKS).join(", ")}.`);
  const lab = new Lab();
  try {
    for (const figure of await benchmark(lab)) {
      console.log(row(figure));
      if (!holds(figure)) process.exitCode = 1;
    }
  } finally {
    lab.close();
  }
}
