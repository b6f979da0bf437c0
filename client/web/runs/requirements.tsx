import { type ReactNode, useState } from "react";
import type { Run, RunRequirement } from "../../../shared/protocol/run.ts";
import { plain } from "../../../shared/util/text.ts";
import { picturesShown } from "../../../shared/view/app.ts";
import { standingOf } from "../../../shared/view/describe.ts";
import { effectOfLastOrder } from "../../../shared/view/orders.ts";
import { wholeText, withSection } from "../../../shared/view/requirement.ts";
import { cardsCovering, earlierWork } from "../../../shared/view/run-view.ts";
import { runOrders, stateOfRequirement, toneOfRequirement } from "../../../shared/view/standing.ts";
import { useAnswer, useLive } from "../../rpc/live-hooks.ts";
import { Chip, Failure, Inline, Link, Panel } from "../parts/basics.tsx";
import { Drawer } from "../parts/controls.tsx";
import type { FieldSpec } from "../parts/order-fields.tsx";
import { OrderButton } from "../parts/orders.tsx";
import { Diff } from "../parts/output.tsx";
import { href } from "../route.ts";
import { SyncButton } from "./orders.tsx";
import { Pictures } from "./pictures.tsx";

const WHY: FieldSpec = { label: "Why, for the report" };

export function Requirements({ run }: { run: Run }): ReactNode {
  const live = useLive();
  const allowed = runOrders(run);
  const [openId, open] = useState<string>();
  const opened = run.requirements.find(({ id }) => id === openId);
  const orders = (
    <div className="flex gap-2">
      {allowed.includes("sync") && <SyncButton run={run} />}
      {allowed.includes("add") && (
        <OrderButton
          label="Add"
          about={run.id}
          warning="It is planned against what has landed."
          fields={{
            text: { label: "The new requirement", type: "lines", isRequired: true },
            verify: { label: "Its gate, unless the planner is to choose one" },
            reason: WHY,
          }}
          order={(typed) => live.call("run/add", { run: run.id, ...typed })}
        />
      )}
    </div>
  );
  return (
    <Panel title="Requirements" aside={orders}>
      <ul className="flex max-h-[30rem] flex-col gap-2.5 overflow-auto">
        {run.requirements.map((item) => (
          <li key={item.id} className="flex items-start gap-3">
            <button
              type="button"
              className="min-w-8 shrink-0 cursor-pointer text-left text-active hover:underline"
              onClick={() => open(item.id)}
            >
              {item.id}
            </button>
            <span className={`flex-1 ${item.dropped ? "text-quiet" : ""}`}>
              <Inline text={withSection(item, run.requirements)} />
              {cardsCovering(run.cards, item.id).map(({ id }) => (
                <span key={id} className="text-xs [&>a]:inline-block">
                  {" "}
                  <Link href={href("run", run.id, id)}>{id}</Link>
                </span>
              ))}
            </span>
            <Chip tone={toneOfRequirement(item)}>{stateOfRequirement(item)}</Chip>
          </li>
        ))}
      </ul>
      {opened && <RequirementDrawer run={run} requirement={opened} onClose={() => open(undefined)} />}
    </Panel>
  );
}

function RequirementDrawer({
  run,
  requirement,
  onClose,
}: {
  run: Run;
  requirement: RunRequirement;
  onClose(): void;
}): ReactNode {
  const { id, text, dropped } = requirement;
  const status = <Chip tone={toneOfRequirement(requirement)}>{`${id} · ${stateOfRequirement(requirement)}`}</Chip>;
  return (
    <Drawer label={`Requirement ${id}`} title={text} status={status} onClose={onClose}>
      {dropped && <p>Why it was dropped: {plain(dropped.reason)}</p>}
      <RequirementOrders run={run} requirement={requirement} />
      {[...earlierWork(run.cards, id), ...cardsCovering(run.cards, id)].map((card) => (
        <p key={card.id}>
          <Link href={href("run", run.id, card.id)} onClick={onClose}>
            {card.id}
          </Link>{" "}
          {plain(card.title)} <span className="text-quiet">· {standingOf(run, card)}</span>
        </p>
      ))}
      <Pictures run={run} pictures={cardsCovering(run.cards, id).flatMap(picturesShown)} />
      {run.branch && <RunDiff run={run} of={id} />}
    </Drawer>
  );
}

export function RequirementOrders({ run, requirement }: { run: Run; requirement: RunRequirement }): ReactNode {
  const live = useLive();
  const about = `${run.id} ${requirement.id}`;
  const ofItem = { run: run.id, requirement: requirement.id };
  if (run.archived || requirement.dropped) return null;
  return (
    <div className="flex gap-2">
      <OrderButton
        label="Reword"
        about={about}
        warning="It loses its grade until the new words are proven."
        fields={{
          text: { label: "Its words", type: "lines", isRequired: true, initial: wholeText(requirement) },
          verify: { label: "A new gate, if it needs one" },
          reason: WHY,
        }}
        order={async ({ text = "", ...more }) =>
          effectOfLastOrder((await live.call("run/edit", { ...ofItem, text, ...more })).run)
        }
      />
      <OrderButton
        label="Drop"
        about={about}
        kind="danger"
        warning="Its open cards are archived. What has landed for it stays on the branch."
        fields={{ reason: { ...WHY, isRequired: true } }}
        order={({ reason = "" }) => live.call("run/drop", { ...ofItem, reason })}
      />
    </div>
  );
}

export function RunDiff({ run, of }: { run: Run; of?: string }): ReactNode {
  const { value, error } = useAnswer("run/diff", { run: run.id, of }, run.head_commit);
  return value ? <Diff text={value.diff} /> : <Failure error={error} />;
}
