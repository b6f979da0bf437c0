import { type ReactNode, useState } from "react";
import type { Attempt, Card, Run } from "../../../shared/protocol/run.ts";
import { plain } from "../../../shared/util/text.ts";
import { picturesIn } from "../../../shared/view/app.ts";
import { describeUsage, standingOf } from "../../../shared/view/describe.ts";
import { effectOfLastOrder, ordersFor } from "../../../shared/view/orders.ts";
import { CELL_SIGNS, cardOrders, cellOf, isWaitingForAPlan } from "../../../shared/view/standing.ts";
import { useCardDiff, useLive, useLog } from "../../rpc/live-hooks.ts";
import { Chip, Code, Facts, Failure, Link, Notice, Panel, Prose } from "../parts/basics.tsx";
import { Drawer, Tabs } from "../parts/controls.tsx";
import { OrderButton, TextOrder } from "../parts/orders.tsx";
import { Diff, Log } from "../parts/output.tsx";
import { inConsoleWords } from "../parts/wording.ts";
import { href } from "../route.ts";
import { evidenceFacts, listOf, VerdictList } from "./evidence.tsx";
import { OrderList } from "./order-list.tsx";
import { NoteButton } from "./orders.tsx";
import { Pictures } from "./pictures.tsx";
import { CELL_INK } from "./wall.tsx";

interface OfCard {
  run: Run;
  card: Card;
}

export function CardDrawer({ run, card, onClose }: OfCard & { onClose(): void }): ReactNode {
  const [view, setView] = useState<"details" | "diff" | "log">("details");
  const View = { details: Details, diff: CardDiff, log: CardLog }[view];
  const [cell, told] = [cellOf(card, run), ordersFor(run, card.id)];
  const status = (
    <p className={`${CELL_INK[cell]} font-medium`}>
      {CELL_SIGNS[cell]} {card.id} · {standingOf(run, card)}
    </p>
  );
  return (
    <Drawer label={`Card ${card.id}`} title={card.title} status={status} onClose={onClose}>
      <Stuck run={run} card={card} />
      {told.length > 0 && (
        <Panel title="What you said">
          <OrderList orders={told} />
        </Panel>
      )}
      <CardOrders run={run} card={card} />
      <Tabs names={["details", "diff", "log"]} chosen={view} onChoose={setView} />
      <View run={run} card={card} />
    </Drawer>
  );
}

function Stuck({ run, card }: OfCard): ReactNode {
  const { blocked_reason, replaced_by } = card;
  if (replaced_by.length > 0) {
    return (
      <Notice tone="quiet" title="The replanner split it, and it lives on in its parts.">
        <p className="flex gap-3">
          {replaced_by.map((part) => (
            <Link key={part} href={href("run", run.id, part)}>
              {part}
            </Link>
          ))}
        </p>
      </Notice>
    );
  }
  if (!blocked_reason) return null;
  const [headline = "", ...more] = blocked_reason.message.split("\n");
  return (
    <Notice
      tone={blocked_reason.code === "needs_input" || isWaitingForAPlan(card) ? "notable" : "bad"}
      title={blocked_reason.code === "needs_input" ? headline : inConsoleWords(headline)}
    >
      {more.length > 0 && <Log text={more.join("\n")} />}
      {cardOrders(run, card).includes("answer") && <AnswerForm run={run} card={card} />}
    </Notice>
  );
}

export function AnswerForm({ run, card }: OfCard): ReactNode {
  const live = useLive();
  return (
    <TextOrder
      label="Your answer"
      about={`${run.id} ${card.id}`}
      verb="Answer"
      order={(answer) => live.call("run/answer", { run: run.id, card: card.id, answer })}
    />
  );
}

export function CardOrders({ run, card }: OfCard): ReactNode {
  const live = useLive();
  const allowed = cardOrders(run, card);
  const [about, ofCard] = [`${run.id} ${card.id}`, { run: run.id, card: card.id }];
  const ending = card.phase ? "The attempt under way is ended. " : "";
  return (
    <div className="flex flex-wrap gap-2 empty:hidden">
      {allowed.includes("note") && <NoteButton run={run} card={card.id} />}
      {allowed.includes("retry") && (
        <OrderButton
          label="Retry"
          about={about}
          warning={`${ending}The card gets fresh attempts, and keeps its work.`}
          fields={{
            note: { label: "A hint for the executor, if you have one", type: "lines" },
            gate: { label: "Its gate", initial: card.test_strategy },
            tests: { label: "An existing test file that it may change" },
            model: { label: "Another model for this card" },
          }}
          order={({ gate: _, tests, ...more }, { changed }) =>
            live.call("run/retry", {
              ...ofCard,
              ...more,
              gate: changed.gate || undefined,
              may_amend: tests ? [tests] : [],
            })
          }
        />
      )}
      {allowed.includes("accept") && (
        <OrderButton
          label="Accept unproven"
          about={about}
          kind="danger"
          warning={`${ending}Its last work lands with the grade “accepted”, unless the rest of the proof finds more than you have been shown. That cannot be undone.`}
          fields={{ reason: { label: "Why", isRequired: true } }}
          order={({ reason = "" }) => live.call("run/accept", { ...ofCard, reason })}
        />
      )}
      {allowed.includes("redo") && (
        <OrderButton
          label="Redo"
          about={about}
          warning="A new card changes this one's work. Its tests must still pass."
          fields={{ note: { label: "What to change", type: "lines", isRequired: true } }}
          order={async ({ note = "" }) => effectOfLastOrder((await live.call("run/redo", { ...ofCard, note })).run)}
        />
      )}
      {(card.redoes || card.purpose === "review") && allowed.includes("retry") && !card.commit && (
        <OrderButton
          label={card.redoes ? "Drop the redo" : "Drop the card"}
          about={about}
          warning={`The work of ${card.redoes ?? "the other cards"} stays as it is.`}
          fields={{ reason: { label: "Why", isRequired: true } }}
          order={({ reason = "" }) => live.call("run/drop", { run: run.id, requirement: card.id, reason })}
        />
      )}
    </div>
  );
}

function Details({ run, card }: OfCard): ReactNode {
  const { evidence, test_strategy, covers, depends_on, acceptance_criteria, description, usage, commit } = card;
  return (
    <>
      <Prose text={description} />
      <Facts
        values={{
          Criteria: listOf(acceptance_criteria),
          Gate: test_strategy && <Code>{test_strategy}</Code>,
          Kind: card.kind === "keep" && "keep: no new behaviour, so no test has to fail first",
          "May amend": listOf(card.may_amend),
          Covers: covers.join(", "),
          After: depends_on.join(", "),
          Files: plain(card.files?.join(", ") ?? ""),
          Used: describeUsage(usage),
        }}
      />
      {evidence && (
        <Panel title="Proof">
          <Facts
            values={{
              Grade: card.proof ? standingOf(run, card) : "none",
              Commit: commit && <Code>{commit.slice(0, 10)}</Code>,
              ...evidenceFacts(evidence),
            }}
          />
          <Pictures run={run} pictures={picturesIn(evidence)} />
        </Panel>
      )}
      {card.attempts.toReversed().map((attempt) => (
        <AttemptPanel key={attempt.number} run={run} attempt={attempt} />
      ))}
    </>
  );
}

function AttemptPanel({ run, attempt }: { run: Run; attempt: Attempt }): ReactNode {
  const { number, outcome, summary, reasons, verdict, dispute, ruling } = attempt;
  const tone =
    outcome === "passed" ? "good" : outcome === null ? "strong" : outcome === "interrupted" ? "quiet" : "bad";
  return (
    <Panel title={`Attempt ${number}`} aside={<Chip tone={tone}>{outcome?.replace("_", " ") ?? "under way"}</Chip>}>
      {summary && <p className="text-quiet">The executor says: {plain(summary)}</p>}
      {reasons.map(({ code, message, pictures }) => (
        <div key={code + message} className="flex flex-col gap-1">
          <p className="font-medium text-bad">{code.replaceAll("_", " ")}</p>
          {message.includes("\n") ? <Log text={message} /> : <Prose text={message} />}
          <Pictures run={run} pictures={pictures} />
        </div>
      ))}
      {verdict && <VerdictList verdict={verdict} />}
      {dispute && (
        <Notice tone="notable" title="Dispute">
          <Prose text={dispute.argument} />
          <p className="text-quiet">Evidence: {plain(dispute.evidence.join(", "))}</p>
        </Notice>
      )}
      {ruling && (
        <Notice tone="notable" title={`Ruling: ${ruling.decision === "overturn" ? "overturned" : "upheld"}`}>
          <Prose text={`${ruling.reasoning}\n${ruling.clarification}`} />
        </Notice>
      )}
    </Panel>
  );
}

function CardDiff({ run, card }: OfCard): ReactNode {
  const { value, error } = useCardDiff(run, card);
  return value ? <Diff text={value.diff} /> : <Failure error={error} />;
}

function CardLog({ run, card }: OfCard): ReactNode {
  return <Log text={useLog(run.id, card.id)} />;
}
