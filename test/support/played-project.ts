// A project whose executor and tests are played. The gate `node --test test/X` runs one test, which passes while `src/X`
// is there. Witnesses are looked for by the real code.
import { checkHeldGates } from "../../daemon/proof/checks/held-gates.ts";
import { handoffSaying } from "../../shared/protocol/handoff.ts";
import { type Files, PlayedGit } from "./played-git.ts";

export const gateFor = (id: string) => `node --test test/${id}`;
const subjectOf = (gate: string) => gate.split("/")[1];

/** The names of the tests that pass in a tree. */
export const passingIn = (files: Files) =>
  Object.keys(files).flatMap((file) =>
    files[file.replace(/^test/, "src")] === "code" && file.startsWith("test/") ? `${file}: works` : [],
  );

function resultOf(files: Files, command: string) {
  const own = Object.keys(files).filter((file) =>
    command === "sweep" ? file.startsWith("test/") : file === `test/${subjectOf(command)}`,
  );
  const statusOf = (file: string) => (passingIn(files).includes(`${file}: works`) ? "passed" : "failed");
  const tests = own.map((file) => ({ file, name: "works", status: statusOf(file), message: null }));
  const code = tests.some(({ status }) => status === "failed") ? 1 : 0;
  return { command, code, timedOut: false, durationMs: 0, output: "", report: { runners: [], tests, unloadable: [] } };
}

export class PlayedProject extends PlayedGit {
  /** The trees that passed a sweep, and the size of each batch. */
  swept = new Set<string>();
  batches: number[] = [];
  /** What each attempt's executor was told. */
  briefs = new Map<string, string>();
  /** The commit of earlier work that it was given. */
  carried = new Map<string, string | undefined>();

  /** `natures` say what the work of T1, T2, … does to the others. */
  constructor(private natures: string[]) {
    super();
  }

  natureOf = (id: string) => this.natures[Number(id.slice(1)) - 1];
  contentOf = (commit: string) => JSON.stringify(Object.entries(this.filesOf(commit)).sort());
  cardsIn = (commit: string) =>
    Object.keys(this.filesOf(commit)).flatMap((file) => /^work\/(.*)/.exec(file)?.[1] ?? []);

  #work(base: string, { card_id: id, number }, gate: string) {
    const files = { ...this.filesOf(base), [`work/${id}`]: String(number) };
    const subject = subjectOf(gate);
    const victim = Object.keys(files).find((file) => file.startsWith("test/") && file !== `test/${subject}`);
    if (subject) Object.assign(files, { [`src/${subject}`]: "code", [`test/${subject}`]: "test" });
    const nature = this.natureOf(id);
    if (nature === "clashes") files.shared = id;
    if (nature === "hides a witness" && victim) files[victim] = "hidden";
    if (nature === "breaks a witness" && victim) delete files[victim.replace("test", "src")];
    return this.add(files, [base]);
  }

  /** A hidden test is in no report, but its file passes. */
  #run = (commit: string, command: string) => {
    const files = this.filesOf(commit);
    const result = resultOf(files, command);
    for (const test of result.report.tests) if (files[test.file] === "hidden") test.name = "another";
    return result;
  };

  passesAt = (commit: string, label: string) =>
    this.#run(commit, "sweep").report.tests.some(
      (test) => `${test.file}: ${test.name}` === label && test.status === "passed",
    );

  /** Work that breaks it once is mended by any later attempt. */
  #breaksSweep(commit: string, id: string) {
    const isFirstWork = this.filesOf(commit)[`work/${id}`] === "1";
    return this.natureOf(id) === "breaks the sweep" || (this.natureOf(id) === "breaks the sweep once" && isFirstWork);
  }

  #held(order) {
    const runner = {
      repo: this.repo,
      runSteadyGate: async (commit, gate) => this.#run(commit, gate),
      baseline: async (commit, gate) => this.#run(commit, gate),
    };
    return checkHeldGates(runner as never, order, [this.#run(order.commit, "sweep")] as never, {} as never);
  }

  /** `goesWell` takes the time that a piece of work takes, and says whether it succeeds. */
  worker = (goesWell: (job?) => Promise<boolean>) => ({
    execute: async ({ base, attempt, brief, claim, carry }) => {
      this.carried.set(`${attempt.card_id} ${attempt.number}`, carry?.commit);
      this.briefs.set(`${attempt.card_id} ${attempt.number}`, brief);
      const ending = (await goesWell()) ? "finished" : "crashed";
      const commit = this.#work(base, attempt, claim.gate);
      return { submission: { base_commit: base, commit, ending, handoff: handoffSaying("") } };
    },
    sweepAhead: (_, job) => goesWell(job),
    prove: async ({ commit, gate, kind }) => {
      const passed = [`test/${subjectOf(gate)}: works`].filter((label) => this.passesAt(commit, label));
      const fails = !(await goesWell()) || (subjectOf(gate) && passed.length === 0);
      const witnesses = kind === "change" ? passed : [];
      return {
        findings: fails ? [{ code: "gate_failed", message: "The gate fails.", failing: [gate] }] : [],
        claim: { kind, gate },
        grade: kind === "change" ? "proven" : "checked",
        witnesses,
        passed,
        amended_tests: [],
        note: "",
      };
    },
    vet: () => goesWell().then(() => null),
    sweep: async ({ base, commit, members, held: gates = [], accepted = [] }, job) => {
      this.batches.push(members.length);
      await goesWell(job);
      const added = this.cardsIn(commit).filter((id) => !this.cardsIn(base).includes(id));
      const failing = added.filter((id) => this.#breaksSweep(commit, id) && !accepted.includes(id));
      if (failing.length > 0) return { findings: [{ code: "regression", message: "Red.", failing }], flaky_tests: [] };
      this.swept.add(this.contentOf(commit));
      const amendable = members.flatMap(({ claim }) => claim.amendable ?? []);
      const held = await this.#held({ base, commit, namedAt: base, gates, amendable, accepted });
      const removal = (id: string) => ({ code: "tests_amended", message: id, about: { tests: [], waiver: id } });
      const findings = [
        ...added.filter((id) => this.natureOf(id) === "removes a test").map(removal),
        ...held.failures.flatMap(({ finding, excuse }) => (excuse ? [] : finding)),
      ];
      return { findings, flaky_tests: [], held };
    },
    checkTree: async (order) => {
      await goesWell();
      const held = await this.#held(order);
      const finding = held.failures.find(({ excuse }) => !excuse)?.finding;
      const since = this.select([order.commit, `^${order.base}`]);
      const commit = since.findLast((id) => finding?.failing?.some((label) => this.passesAt(`${id}^`, label)));
      return { ...held, failingBefore: [], cause: order.traces && commit ? { commit, finding } : null };
    },
  });
}
