// One requirement of a report: its grade, and each card's evidence for it.

import type { ReactNode } from "react";
import type { CardAccount, RunAccount } from "../../../shared/protocol/report.ts";
import type { Card, Run, RunRequirement } from "../../../shared/protocol/run.ts";
import { count, plain } from "../../../shared/util/text.ts";
import { picturesShown } from "../../../shared/view/app.ts";
import { describeAttempts, describeUsage, standingOf } from "../../../shared/view/describe.ts";
import { cardsCovering, earlierWork } from "../../../shared/view/run-view.ts";
import { MEANINGS, stateOfRequirement, toneOfRequirement } from "../../../shared/view/standing.ts";
import { Chip, Code, Facts, Inline, Prose } from "../parts/basics.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Listing } from "../parts/output.tsx";
import { evidenceFacts, listOf, VerdictList } from "../runs/evidence.tsx";
import { PicturePairs } from "../runs/pictures.tsx";
import type { ReportParts } from "./parts.ts";

interface SectionProps {
  run: Run;
  requirement: RunRequirement;
  account: RunAccount;
  parts: ReportParts;
}

/** The browser lays out only the sections that are near the screen, which keeps a long report quick. */
const SECTION =
  "flex min-w-0 scroll-mt-4 flex-col gap-3 rounded-xl border border-line bg-panel p-4 [contain-intrinsic-size:auto_40rem] [content-visibility:auto]";

export function RequirementSection({ run, requirement, account, parts }: SectionProps): ReactNode {
  const { id, text, details, section, dropped, by_exit_code } = requirement;
  const state = stateOfRequirement(requirement);
  const cards = cardsCovering(run.cards, id);
  const earlier = earlierWork(run.cards, id);
  const draw = (card: Card): ReactNode => {
    // A card that serves several requirements is shown in full under the first.
    const home = run.requirements.find((one) => card.covers.includes(one.id))?.id ?? id;
    return (
      <article key={card.id} aria-label={`Card ${card.id}`} className="flex flex-col gap-3 border-line border-t pt-3">
        <h3>
          <span className="font-medium">{card.id}</span> {card.title !== text && <Inline text={card.title} />}{" "}
          <span className="text-quiet">· {standingOf(run, card)}</span>
        </h3>
        {home === id ? (
          <CardEvidence card={card} work={account.cards[card.id]} parts={parts} />
        ) : (
          <p className="text-quiet">Its evidence is under {parts.linkTo(home)}.</p>
        )}
      </article>
    );
  };
  return (
    <section id={id} aria-label={`Requirement ${id}`} className={SECTION}>
      <div className="flex flex-wrap items-start justify-between gap-2">
        <div className="min-w-48 flex-1">
          {section && section !== run.title && <p className="text-quiet text-xs">{plain(section)}</p>}
          <h2 className="font-semibold text-base">
            <span className="text-quiet">{id}</span> <Inline text={text} />
          </h2>
          <p className="mt-1 text-quiet">
            <Chip tone={state === "open" ? "bad" : toneOfRequirement(requirement)}>
              {state === "open" ? "not done" : `${state}${by_exit_code ? " (exit code)" : ""}`}
            </Chip>{" "}
            {MEANINGS[state]} {plain(dropped?.reason ?? "")}
          </p>
        </div>
        {parts.ordersOfRequirement?.(requirement)}
      </div>
      <Markdown text={details} />
      {cards.length === 0 && !dropped && <p className="text-quiet">No card was planned.</p>}
      {cards.map(draw)}
      {earlier.length > 0 && (
        <p className="font-medium text-notable">
          {dropped
            ? "This landed before it was dropped, and is still on the branch:"
            : "This landed for its earlier words, and proves nothing of these:"}
        </p>
      )}
      {earlier.map(draw)}
    </section>
  );
}

function CardEvidence({ card, work, parts }: { card: Card; work?: CardAccount; parts: ReportParts }): ReactNode {
  const { evidence, attempts, blocked_reason, test_strategy, usage } = card;
  const verdict = attempts.findLast((attempt) => attempt.verdict)?.verdict;
  const appeals = attempts.flatMap(({ ruling }) =>
    ruling ? `${ruling.decision === "overturn" ? "Won" : "Lost"}: ${ruling.reasoning}` : [],
  );
  return (
    <>
      {blocked_reason && <BlockedBy message={blocked_reason.message} />}
      <Facts
        values={{
          Gate: test_strategy && <Code>{test_strategy}</Code>,
          ...(evidence && evidenceFacts(evidence)),
          "The verifier": verdict && <VerdictList verdict={verdict} />,
          Appeals: listOf(appeals),
          "The executor": work?.summary && <Markdown text={work.summary} />,
          "It warns": listOf(work?.gotchas),
          "With you": listOf(work?.exchanges),
          Cost: `${describeUsage(usage)}; ${describeAttempts(card)}`,
        }}
      />
      <PicturePairs pictures={picturesShown(card)} shotOf={parts.shotOf} />
      {work?.commits.map(({ id, subject, files }) => (
        <div key={id} className="flex flex-col gap-1.5">
          <p>
            <Code>{id.slice(0, 7)}</Code> <Inline text={subject} />{" "}
            <span className="text-quiet">· {count(files.length, "file")}</span>
          </p>
          {parts.diffOf(id)}
        </div>
      ))}
      {parts.ordersOfCard?.(card)}
    </>
  );
}

function BlockedBy({ message }: { message: string }): ReactNode {
  const [headline, ...more] = message.split("\n");
  return (
    <>
      <div className="font-medium text-bad">
        <Prose text={headline} />
      </div>
      {more.length > 0 && <Listing text={more.join("\n")} />}
    </>
  );
}
