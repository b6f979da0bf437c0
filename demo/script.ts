import type { CardSpec } from "../shared/protocol/plan.ts";

/** One try at a card: the files that the scripted executor writes, and what it then says. */
export interface Take {
  /** A folder below demo/work, laid out like the project; or the files themselves. */
  files: string | Record<string, string>;
  /** Folders of earlier takes. A test file that they have too is continued: their parts come first, in this order. */
  continues?: string[];
  summary: string;
  /** It hands over without running the gate. */
  hasty?: boolean;
}

/** A card, and the part that each role plays on it. */
export interface Scene {
  card: Pick<CardSpec, "id" | "title" | "covers" | "acceptance_criteria" | "test_strategy"> & Partial<CardSpec>;
  first: Take;
  /** After a rejection or a conflict. Without it, `first` is played again. */
  again?: Take;
  /** The verifier wrongly objects to one criterion, the executor disputes that, and the arbiter overturns it. */
  appeal?: { criterion: string; objection: string; argument: string; evidence: string[]; ruling: string };
  walkthrough?: string;
  /** What the walkthrough finds in the first take. Where none has run, the verifier objects to this text in the diff. */
  flaw?: { criterion: string; text: string; objection: string };
  /** The planner's gate is bad, and the replanner repairs it. */
  repair?: { diagnosis: string; gate: string };
}

export interface Script {
  /** The checklist's file name in demo/. */
  checklist: string;
  scenes: Scene[];
}
