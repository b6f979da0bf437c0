// A card's commit carries its own claim, so that it can be proven again from Git alone.

import * as z from "zod";
import { Grade, ReasonCode } from "../../../shared/protocol/run.ts";
import { parseJson } from "../../../shared/util/json.ts";
import type { Repo } from "../../git/repo.ts";

const CommitClaim = z.object({
  card: z.string(),
  proof: Grade,
  gate: z.string(),
  kind: z.enum(["change", "keep"]),
  may_amend: z.array(z.string()),
  overturned: z.array(ReasonCode),
  /** The first release wrote none, and `overturned` stands for them there. */
  waivers: z.array(z.string()).optional(),
});
export type CommitClaim = z.infer<typeof CommitClaim>;

/** Linters of messages refuse long lines, and Git takes an indented one as part of the trailer above. */
const FOLDED = /.{1,48}\S(?=\S)(?=.{3})|.+/gsu;
const PLAIN = /^(?!["{ ])[ -~]{1,52}(?<! )$/;

export function trailersOf(runId: string, claim: CommitClaim): string[] {
  const values = {
    ...{ Run: [runId], Card: [claim.card], Proof: [claim.proof], Gate: [claim.gate] },
    ...{ Kind: claim.kind === "keep" ? ["keep"] : [], "May-Amend": claim.may_amend },
    ...{ Overturned: claim.overturned, Waiver: claim.waivers ?? [] },
  };
  const written = (value: string): string =>
    PLAIN.test(value) ? value : (JSON.stringify(value).match(FOLDED) ?? []).join("\n ");
  return Object.entries(values).flatMap(([name, all]) => all.map((value) => `Foreman-${name}: ${written(value)}`));
}

/** A card's message with another claim. */
export function withClaim(message: string, runId: string, claim: CommitClaim): string {
  const start = message.lastIndexOf("\nForeman-Run: ");
  const others = message.slice(start).replace(/\nForeman-[\w-]+:.*(\n .*)*/g, "");
  return `${message.slice(0, start)}\n${trailersOf(runId, claim).join("\n")}${others}`;
}

/** Null for a commit that Foreman did not make for a card. */
export function claimIn(message: string): CommitClaim | null {
  const start = message.lastIndexOf("\nForeman-Run: ");
  const lines = start < 0 ? [] : message.slice(start).replaceAll("\n ", "").split("\n");
  const all = (name: string): unknown[] =>
    lines
      .flatMap((line) => (line.startsWith(`Foreman-${name}: `) ? line.slice(`Foreman-${name}: `.length) : []))
      .map((value) => (/^["{]/.test(value) ? (parseJson(value) ?? value) : value));
  // The first release wrote it all as JSON.
  const [whole] = all("Claim");
  const claim = whole ?? {
    ...{ card: all("Card")[0], proof: all("Proof")[0], gate: all("Gate")[0], kind: all("Kind")[0] ?? "change" },
    ...{ may_amend: all("May-Amend"), overturned: all("Overturned"), waivers: all("Waiver") },
  };
  return CommitClaim.safeParse(claim).data ?? null;
}

/** One commit of a branch. */
export interface BranchCommit {
  commit: string;
  parents: string[];
  message: string;
  claim: CommitClaim | null;
}

/** Oldest first, with those that a merge brought in. */
export async function commitsBetween(repo: Repo, base: string, head: string): Promise<BranchCommit[]> {
  const flags = ["-z", "--reverse", "--topo-order", "--no-show-signature", "--format=%H %P%n%B"];
  return (await repo.git.fields(["log", ...flags, `${base}..${head}`])).map((text) => {
    const [commit = "", ...parents] = text.slice(0, text.indexOf("\n")).trim().split(" ");
    return { commit, parents, message: text.slice(text.indexOf("\n") + 1), claim: claimIn(text) };
  });
}
