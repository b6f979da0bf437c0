// A person adds, rewords and drops requirements. Each order gives the next checklist, and the cards follow from that.

import type { Requirement } from "../../../shared/protocol/checklist.ts";
import { ForemanError } from "../../../shared/protocol/errors.ts";
import type { Params } from "../../../shared/protocol/methods.ts";
import { count, indent } from "../../../shared/util/text.ts";
import { hasLanded, isOutdated } from "../../../shared/view/run-view.ts";
import type { Parts } from "../../ledger/parts.ts";
import type { RequirementRecord, RunRecord } from "../../ledger/records.ts";
import { readChecklist } from "../../planning/checklist/read.ts";
import { isSameWording, numberedAfter, reworded } from "../../planning/checklist/revise.ts";
import { differsOnlyInSpelling } from "../../planning/checklist/spelling.ts";
import { goOn, recordOrders } from "../orders.ts";
import { retire } from "../plan-edits.ts";
import { rulesOfPurpose } from "../state/purpose.ts";
import { reviseChecklist } from "./revise.ts";
import { giveOrder } from "./run.ts";

type Typed = Pick<Params<"run/edit">, "text" | "verify" | "check">;

/** Typed words are read as an item of a checklist would be: the first line is its text, and the rest its details. */
function itemIn({ text, verify, check }: Typed): Requirement {
  if (verify && check) throw new ForemanError("invalid_input", "Give either --verify or --check.");
  const [first, ...rest] = text.replace(/^(?:[-*+] +)?(?:\[ ?\] +)?/, "").split(/\r?\n/);
  const { requirements } = readChecklist(`- [ ] ${first}\n\n${indent(rest.join("\n"))}`);
  const [item] = requirements;
  if (!item || requirements.length > 1)
    throw new ForemanError("invalid_input", `That is ${count(requirements.length, "item")}. Give one, or a --file.`);
  const gate = verify ?? check;
  return gate ? { ...item, verify: gate, keep: check !== undefined } : item;
}

function wanted({ id: runId, checklist }: RunRecord, reference: string): RequirementRecord {
  const { requirements } = checklist;
  const found = requirements.find(({ id }) => id === `R${reference.replace(/^r?0*/i, "")}`);
  if (!found) {
    const known = `Its requirements are R1 to R${requirements.length}.`;
    throw new ForemanError("requirement_not_found", `${runId} has no requirement "${reference}". ${known}`);
  }
  if (!found.dropped) return found;
  throw new ForemanError("invalid_state", `${found.id} was dropped. To bring it back: foreman run add ${runId} TEXT`);
}

function replacing({ checklist }: RunRecord, next: RequirementRecord): RunRecord["checklist"] {
  return { ...checklist, requirements: checklist.requirements.map((old) => (old.id === next.id ? next : old)) };
}

export function add(services: Parts, runId: string, params: Params<"run/add">): Promise<void> {
  const { caller, text, checklist: file, verify, check, reason } = params;
  if ((text === undefined) === (file === undefined))
    throw new ForemanError("invalid_input", "Give either the requirement's words, or a checklist with --file.");
  if (file && (verify || check))
    throw new ForemanError("invalid_input", "In a checklist, each item's gate is a `verify:` line beneath it.");
  const read = file ? readChecklist(file.text) : null;
  // What is said around a file's items is about them alone. A heading is their section already.
  const context = read?.context.replace(/^#+ .*/gm, "").trim();
  const items = (read?.requirements ?? [itemIn({ text: text ?? "", verify, check })]).map((item) => ({
    ...item,
    details: [item.details, context].filter(Boolean).join("\n\n"),
  }));
  return giveOrder(services, runId, caller, async (run) => {
    const { requirements } = run.checklist;
    const twin = requirements.find(
      (old) => !old.dropped && items.some(({ text, section }) => text === old.text && section === old.section),
    );
    if (twin) {
      const advice = file ? `For an edited checklist: foreman run sync ${runId}` : "Reword it with `foreman run edit`.";
      throw new ForemanError("invalid_input", `${twin.id} says "${twin.text}" already. ${advice}`);
    }
    const added = numberedAfter(requirements, items).map((item) => ({ ...item, listed: null }));
    await reviseChecklist(
      services,
      run,
      { ...run.checklist, requirements: [...requirements, ...added] },
      { caller, reason },
    );
    for (const warning of read?.warnings ?? []) await services.ledger.notice(runId, warning);
  });
}

/** New words are all of the item, so its old details stay only where its text does. Its gate stays unless one is given. */
export function edit(services: Parts, runId: string, params: Params<"run/edit">): Promise<void> {
  const { caller, reason, relayed } = params;
  const typed = itemIn(params);
  return giveOrder(services, runId, caller, (run) => {
    const old = wanted(run, params.requirement);
    const { verify, keep } = typed.verify ? typed : old;
    const details = typed.details || (differsOnlyInSpelling(old.text, typed.text) ? old.details : "");
    const wording = { ...typed, details, verify, keep };
    if (isSameWording(old, wording)) throw new ForemanError("invalid_input", `${old.id} says just that already.`);
    return reviseChecklist(services, run, replacing(run, reworded(old, wording)), { caller, reason, relayed });
  });
}

export function drop(
  services: Parts,
  runId: string,
  { caller, requirement, reason, relayed }: Params<"run/drop">,
): Promise<void> {
  return giveOrder(services, runId, caller, async (run) => {
    const wasRedo = await services.ledger.transact(async (tx) => {
      const card = (await tx.cards.list(runId)).find(({ id }) => id.toLowerCase() === requirement.toLowerCase());
      if (!card || !rulesOfPurpose(card).isDroppable || hasLanded(card) || isOutdated(card)) return false;
      await retire(tx, card);
      await recordOrders(tx, runId, [{ kind: "drop", about: card.id, text: card.spec.title, reason }]);
      await goOn(tx, runId);
      return true;
    });
    if (wasRedo) return;
    await reviseChecklist(services, run, replacing(run, { ...wanted(run, requirement), dropped: { reason } }), {
      caller,
      relayed,
    });
  });
}
