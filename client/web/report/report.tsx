// A run's report, to be read from top to bottom. The console and the saved file draw this same page.

import { Fragment, type ReactNode } from "react";
import type { Concern, RunAccount } from "../../../shared/protocol/report.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { some } from "../../../shared/util/text.ts";
import { describeCost, describeMerged, describeTally, describeTokens } from "../../../shared/view/describe.ts";
import { ordersToReport } from "../../../shared/view/orders.ts";
import { Code, Facts, Inline, Notice, Panel, Prose } from "../parts/basics.tsx";
import { commandFacts, Figures } from "../runs/figures.tsx";
import { OrderList } from "../runs/order-list.tsx";
import type { ReportParts } from "./parts.ts";
import { RequirementSection } from "./requirement.tsx";

interface ReportProps {
  run: Run;
  account: RunAccount;
  parts: ReportParts;
}

export function Report({ run, account, parts }: ReportProps): ReactNode {
  const orders = ordersToReport(run);
  return (
    <>
      {run.mock && (
        <Notice
          tone="notable"
          title="The model was scripted. The files, tests and commits are real, but no real model wrote or judged them."
        />
      )}
      <Figures run={run} />
      <Panel title="Look at these first" aside={<span className="text-quiet">{describeTally(run)}</span>}>
        <Prose text={run.reason?.message} />
        <Prose text={run.branch_note} />
        {account.concerns.length === 0 && !run.reason && (
          <p className="text-quiet">Foreman has nothing to point out.</p>
        )}
        <ul className="flex flex-col gap-1.5 empty:hidden">
          {account.concerns.map((concern, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a concern has no id, and no state.
            <ConcernLine key={index} concern={concern} parts={parts} />
          ))}
        </ul>
      </Panel>
      {orders.length > 0 && (
        <Panel title="Changed since the start">
          <OrderList orders={orders} />
        </Panel>
      )}
      {run.requirements.map((requirement) => (
        <RequirementSection key={requirement.id} run={run} requirement={requirement} account={account} parts={parts} />
      ))}
      <Panel title="About the run">
        <Facts
          values={{
            Run: `${run.id}, ${describeMerged(run) ?? run.status.replace("_", " ")}`,
            Branch: run.branch && <Code>{run.branch}</Code>,
            Commits: run.head_commit && `${run.base_commit?.slice(0, 7)}..${run.head_commit.slice(0, 7)}`,
            Roles: run.cast,
            ...costByRole(run),
            ...commandFacts(run),
          }}
        />
      </Panel>
    </>
  );
}

function ConcernLine({ concern, parts }: { concern: Concern; parts: ReportParts }): ReactNode {
  const { label, requirements, text, names } = concern;
  const detail = names ? some(names, 12) : text;
  return (
    <li>
      <span className={`font-medium ${label === "Not done" ? "text-bad" : "text-notable"}`}>{label}</span>
      {requirements.map((id) => (
        <Fragment key={id}> {parts.linkTo(id)}</Fragment>
      ))}
      {detail && <Inline text={`: ${detail}`} />}
    </li>
  );
}

function costByRole({ usage_by_role }: Run): Record<string, string> {
  const used = Object.entries(usage_by_role).filter(([, usage]) => usage.input_tokens > 0);
  return Object.fromEntries(
    used.map(([role, usage]) => [
      `The ${role}`,
      `${describeTokens(usage.input_tokens)} tokens in, ${describeTokens(usage.output_tokens)} out, ${describeCost(usage)}`,
    ]),
  );
}
