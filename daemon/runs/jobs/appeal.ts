import type { Dispute, Reason, Ruling } from "../../../shared/protocol/run.ts";
import { bullets } from "../../../shared/util/faults.ts";
import { isUnanswered } from "../../agents/asking.ts";
import { imagesOf } from "../../app/pictures.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { AttemptRecord, Finding, Proof } from "../../ledger/records.ts";
import { waiversOf } from "../../proof/findings.ts";
import { arbiterQuestion } from "../../roles/arbiter.ts";
import { appealQuestion, EVIDENCE_FILES } from "../../roles/executor.ts";
import { fenced } from "../scheduler/leases.ts";
import type { Ask, Case } from "./ask.ts";
import { withWork } from "./exhibits.ts";

export interface Hearing {
  findings: Finding[];
  proof: Proof;
  /** The arbiter rules even if the executor would concede. */
  isOwed: boolean;
}

const OWED = "This is the card's last attempt, and its executor cannot see these tests. Foreman appeals for it.";

/**
 * Lets the executor concede or dispute the findings, and says whether the arbiter overturned them all. An attempt has
 * one hearing, which a restart takes up where it was.
 */
export async function appeal(ledger: Ledger, ask: Ask, work: Case, hearing: Hearing): Promise<boolean> {
  const { attempt, lease } = work;
  const { findings, isOwed } = hearing;
  const stated = findings.map(inFull);
  const dispute =
    attempt.dispute ??
    (await hear(ask, work, stated)) ??
    (isOwed ? { findings: stated, argument: OWED, evidence: [] } : null);
  if (!dispute || !findings.every((finding) => isDisputed(dispute, finding))) return false;
  if (!attempt.dispute) await fenced(ledger, lease, (tx) => tx.attempts.dispute(lease.attempt, dispute));
  const ruling =
    attempt.ruling ??
    (await rule(ledger, ask, work, dispute, hearing).catch((error: unknown) =>
      // Nobody disputes the finding, so the run need not wait for a ruling.
      isUnanswered(error) && dispute.argument === OWED ? null : Promise.reject(error),
    ));
  if (ruling?.decision !== "overturn") return false;
  await fenced(ledger, lease, async (tx) => {
    const { waivers } = await tx.cards.get(lease.card);
    await tx.cards.update(lease.card, { waivers: [...new Set([...waivers, ...waiversOf(findings)])] });
  });
  return true;
}

export function isOverturned({ dispute, ruling }: AttemptRecord, finding: Finding): boolean {
  return dispute !== null && ruling?.decision === "overturn" && isDisputed(dispute, finding);
}

function isDisputed(dispute: Dispute, finding: Finding): boolean {
  const { code, message } = inFull(finding);
  return dispute.findings.some((disputed) => disputed.code === code && disputed.message === message);
}

/** A message names only the first few tests. The arbiter sees each one that its ruling would excuse. */
function inFull({ code, message, about }: Finding): Reason {
  const isComplete = about?.tests.every((test) => message.includes(test)) ?? true;
  return {
    code,
    message: isComplete ? message : `${message}\nIt is about these tests:\n${bullets(about?.tests ?? [])}`,
  };
}

/** An executor that cannot put its case has conceded. */
async function hear(ask: Ask, { subject, exhibits }: Case, findings: Reason[]): Promise<Dispute | null> {
  const normal = (file: string): string => file.replace(/^\.\//, "");
  const question = (work: string): ReturnType<typeof appealQuestion> => ({
    ...appealQuestion(subject, work, findings),
    async check({ stance, evidence }) {
      if (stance === "concede") return [];
      if (evidence.length === 0 || evidence.length > EVIDENCE_FILES)
        return [`A dispute names 1 to ${EVIDENCE_FILES} evidence files.`];
      const texts = await Promise.all(evidence.map((file) => exhibits.read(normal(file))));
      return evidence.flatMap((file, index) => (texts[index] === null ? `${file} is not a file of the work.` : []));
    },
  });
  const reply = await withWork(exhibits, (work) => ask("executor", question(work), exhibits.commit)).catch(
    (error: unknown) => {
      if (isUnanswered(error)) return null;
      throw error;
    },
  );
  return reply?.stance === "dispute"
    ? { findings, argument: reply.argument, evidence: reply.evidence.map(normal) }
    : null;
}

async function rule(
  ledger: Ledger,
  ask: Ask,
  { lease, subject, exhibits }: Case,
  dispute: Dispute,
  { proof, findings }: Hearing,
): Promise<Ruling> {
  const files = await Promise.all(
    dispute.evidence.map(async (path) => ({ path, text: (await exhibits.read(path)) ?? "" })),
  );
  const images = await imagesOf(findings.find(({ pictures }) => pictures)?.pictures ?? []);
  const { decision, explanation, clarification } = await withWork(exhibits, (work) =>
    ask("arbiter", { ...arbiterQuestion(subject, work, dispute, files, proof), images }, exhibits.commit),
  );
  const ruling: Ruling = { decision, reasoning: explanation, clarification };
  await fenced(ledger, lease, async (tx) => {
    await tx.attempts.rule(lease.attempt, ruling);
    if (ruling.decision === "overturn") return;
    const note = `The arbiter upheld a rejection: ${ruling.clarification || ruling.reasoning}`;
    await tx.cards.update(lease.card, { lost_appeal: true, notes: [...(await tx.cards.get(lease.card)).notes, note] });
  });
  return ruling;
}
