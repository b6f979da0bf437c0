import { type ReactNode, useState } from "react";
import type { Requirement } from "../../../shared/protocol/checklist.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { count, plain } from "../../../shared/util/text.ts";
import { useAnswer, useLive } from "../../rpc/live-hooks.ts";
import { Bullets, Button, Chip, Code, Failure, Notice, Panel, Prose } from "../parts/basics.tsx";
import { Checkbox, TextField, useSettled } from "../parts/controls.tsx";
import { useLast } from "../parts/kept.ts";
import { OrderButton } from "../parts/orders.tsx";
import { type Draft, type DraftCard, faultsOfCard, idsIn, newCard, usePlanDraft, without } from "./plan-draft.ts";

export function ApproveButton({ run }: { run: Run }): ReactNode {
  const live = useLive();
  const { draft, file, change } = usePlanDraft(run);
  const edits = file ? " With your edits, the plan's gates and commands count as your own." : "";
  return (
    <OrderButton
      label="Approve the plan"
      kind="primary"
      disabled={!draft}
      warning={`Agents will start on ${count(draft?.cards.length ?? 0, "card")}.${edits}`}
      order={() => live.call("run/approve", { run: run.id, plan: file }).then(() => change())}
    />
  );
}

export function PlanEditor({ run }: { run: Run }): ReactNode {
  const { draft, requirements, file, isBehind, change } = usePlanDraft(run);
  const text = useSettled(file?.text);
  const checked = useAnswer("plan/check", text ? { run: run.id, plan: { text } } : null, run.orders?.length);
  const faults = useLast(`faults ${run.id}`, file ? checked.value?.faults : []) ?? [];
  const [openKey, open] = useState<number>();
  if (!draft) return null;
  const { cards } = draft;
  const setCards = (changed: DraftCard[]): void => change({ ...draft, cards: changed });
  const add = (): void => {
    const card = newCard(cards);
    setCards([...cards, card]);
    open(card.key);
  };
  const general = faults.filter((fault) => !cards.some((card, at) => faultsOfCard([fault], card, at).length > 0));
  const standing = file && (
    <div className="flex items-center gap-2">
      <Chip tone={faults.length > 0 ? "bad" : "notable"}>
        {faults.length > 0 ? count(faults.length, "fault") : "edited"}
      </Chip>
      <Button onClick={() => confirm("Discard your edits?") && change()}>Discard my edits</Button>
    </div>
  );
  return (
    <Panel title="Plan" aside={standing}>
      {isBehind && (
        <Notice tone="notable" title="The plan has changed since your first edit. Approving yours replaces it." />
      )}
      <Commands run={run} draft={draft} change={change} />
      <ol className="flex flex-col gap-2">
        {cards.map((card, at) => {
          const move = (to: number): void => setCards(cards.toSpliced(at, 1).toSpliced(to, 0, card));
          const isOpen = card.key === openKey;
          return (
            <li
              key={card.key}
              aria-label={`Card ${card.id}`}
              className="flex flex-col gap-2 rounded-lg border border-line p-3"
            >
              <div className="flex flex-wrap items-center gap-2">
                <span className="min-w-48 flex-1 font-medium">{plain(`${card.id} ${card.title}`)}</span>
                <Button onClick={() => open(isOpen ? undefined : card.key)}>{isOpen ? "Done" : "Edit"}</Button>
                <Button aria-label="Move up" disabled={at === 0} onClick={() => move(at - 1)}>
                  ↑
                </Button>
                <Button aria-label="Move down" disabled={at === cards.length - 1} onClick={() => move(at + 1)}>
                  ↓
                </Button>
                <Button kind="danger" onClick={() => setCards(without(cards, card))}>
                  Remove
                </Button>
              </div>
              <Covered card={card} requirements={requirements} />
              {isOpen ? (
                <CardFields card={card} onChange={(edit) => setCards(cards.with(at, { ...card, ...edit }))} />
              ) : (
                <CardTerms card={card} />
              )}
              <Failure error={faultsOfCard(faults, card, at).join("\n")} />
            </li>
          );
        })}
      </ol>
      <Failure error={checked.error ?? general.map((fault) => `- ${fault}`).join("\n")} />
      <div>
        <Button onClick={add}>Add a card</Button>
      </div>
    </Panel>
  );
}

const COMMANDS = [
  ["setup", "Set-up"],
  ["sweep", "Sweep: the tests that must keep passing"],
  ["extra_setup", "After the set-up"],
  ["extra_sweep", "After the sweep"],
] as const;

function Commands({ run, draft, change }: { run: Run; draft: Draft; change(draft: Draft): void }): ReactNode {
  const field = ([name, label]: (typeof COMMANDS)[number]): ReactNode => {
    const known = run.commands?.find(({ kind }) => kind === name);
    // The run's own settings beat a plan.
    const isFixed = known?.source === "flag" || known?.source === "config";
    const value = isFixed ? known.command : (draft[name] ?? known?.command ?? "");
    return (
      <TextField
        key={name}
        label={isFixed ? `${label} (from the run's settings)` : label}
        value={value}
        disabled={isFixed}
        placeholder="none"
        onChange={(command) => change({ ...draft, [name]: command })}
      />
    );
  };
  return <div className="grid gap-3 md:grid-cols-2">{COMMANDS.map(field)}</div>;
}

function Covered({ card, requirements }: { card: DraftCard; requirements: Requirement[] }): ReactNode {
  const ids = idsIn(card.covers.toUpperCase());
  return requirements
    .filter(({ id }) => ids.includes(id))
    .map(({ id, text, details }) => (
      <div key={id} className="max-h-48 overflow-auto border-line border-l-2 pl-3 text-quiet">
        <Prose text={`${id}: ${text}\n${details}`} />
      </div>
    ));
}

function CardTerms({ card }: { card: DraftCard }): ReactNode {
  const { depends_on, files = [], may_amend } = card;
  const filled = (lines: string[]): string[] => [...new Set(lines)].filter((line) => line.trim());
  const terms = [depends_on && `after ${depends_on}`, filled(files).length > 0 && `in ${filled(files).join(", ")}`];
  return (
    <>
      <Prose text={card.description} />
      <Bullets items={filled(card.acceptance_criteria)} />
      <p className="flex flex-wrap items-center gap-2 text-quiet">
        <Code>{card.test_strategy || "no gate"}</Code>
        {plain(terms.filter(Boolean).join(" · "))}
        {card.kind === "keep" && <Chip tone="notable">keep: no test has to fail first</Chip>}
        {filled(may_amend).map((tests) => (
          <Chip key={tests} tone="notable">
            {plain(`may amend ${tests}`)}
          </Chip>
        ))}
      </p>
    </>
  );
}

function CardFields({ card, onChange }: { card: DraftCard; onChange(edit: Partial<DraftCard>): void }): ReactNode {
  const text = (
    label: string,
    name: "id" | "title" | "description" | "covers" | "depends_on" | "test_strategy" | "question",
  ): ReactNode => (
    <TextField
      label={label}
      hasLines={name === "description"}
      value={card[name] ?? ""}
      onChange={(typed) => onChange({ [name]: typed })}
    />
  );
  const lines = (label: string, name: "acceptance_criteria" | "may_amend" | "files" | "assumptions"): ReactNode => (
    <TextField
      label={`${label}, one a line`}
      hasLines
      value={card[name]?.join("\n") ?? ""}
      onChange={(typed) => onChange({ [name]: typed.split("\n") })}
    />
  );
  return (
    <div className="grid gap-3 md:grid-cols-2">
      {text("Id", "id")}
      {text("Title", "title")}
      {text("Description", "description")}
      {lines("Criteria", "acceptance_criteria")}
      {text("Covers: requirements, such as R1, R2", "covers")}
      {text("After: the cards that it waits for", "depends_on")}
      {text("Gate", "test_strategy")}
      {text("A question to settle before it starts", "question")}
      {lines("May amend: existing tests", "may_amend")}
      {lines("Files", "files")}
      {lines("Assumptions", "assumptions")}
      <Checkbox checked={card.kind === "keep"} onChange={(keeps) => onChange({ kind: keeps ? "keep" : "change" })}>
        Keep <span className="text-quiet">· no new behaviour, so no test has to fail first</span>
      </Checkbox>
    </div>
  );
}
