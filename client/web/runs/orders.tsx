// What a person can order of a run as a whole.

import type { ReactNode } from "react";
import type { RunOptions } from "../../../shared/protocol/options.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { describeMerge } from "../../../shared/view/orders.ts";
import { runOrders } from "../../../shared/view/standing.ts";
import { useAnswer, useLive } from "../../rpc/live-hooks.ts";
import { download } from "../connection.ts";
import { Code, Prose } from "../parts/basics.tsx";
import { OrderButton } from "../parts/orders.tsx";
import { OrderList } from "./order-list.tsx";
import { ApproveButton } from "./plan-editor.tsx";

export function RunOrders({ run }: { run: Run }): ReactNode {
  const live = useLive();
  const allowed = runOrders(run);
  const ofRun = { run: run.id };
  return (
    <>
      {allowed.includes("approve") && <ApproveButton run={run} />}
      {allowed.includes("resume") && <ResumeButtons run={run} />}
      {allowed.includes("stop") && <OrderButton label="Stop" order={() => live.call("run/stop", ofRun)} />}
      {allowed.includes("cancel") && (
        <OrderButton
          label="Cancel"
          kind="danger"
          warning="The attempts under way are ended now. Their work is kept, and the run can be resumed."
          order={() => live.call("run/cancel", ofRun)}
        />
      )}
      {allowed.includes("note") && <NoteButton run={run} />}
      {allowed.includes("rebase") && <RebaseButton run={run} />}
      {allowed.includes("merge") && <MergeButton run={run} />}
      {run.head_commit !== run.base_commit && (
        <OrderButton label="Download zip" order={() => download(`/api/runs/${run.id}/download`, `${run.id}.zip`)} />
      )}
      {allowed.includes("archive") && (
        <OrderButton
          label="Archive"
          warning="An archived run cannot be resumed. Its branch and its record stay."
          order={() => live.call("run/archive", ofRun)}
        />
      )}
    </>
  );
}

function ResumeButtons({ run }: { run: Run }): ReactNode {
  const live = useLive();
  const backends = useAnswer("daemon/config", {}).value?.config.backends ?? [];
  const isSpent = run.reason?.code === "budget_spent";
  const commandOf = (kind: string): string => run.commands?.find((one) => one.kind === kind)?.command ?? "none";
  const higher = isSpent && { isRequired: true, initial: String(Math.ceil(run.ceiling.usd * 2)) };
  return (
    <>
      {!isSpent && <OrderButton label="Resume" kind="primary" order={() => live.call("run/resume", { run: run.id })} />}
      <OrderButton
        label="Resume with…"
        about={run.id}
        kind={isSpent ? "primary" : "plain"}
        warning={`What you leave empty stays as it is. Now it runs with ${run.cast}.`}
        fields={{
          budget: { label: "Budget, in dollars", placeholder: run.ceiling.usd.toFixed(2), ...higher },
          setup: { label: "Set-up", placeholder: commandOf("setup") },
          sweep: { label: "Sweep", placeholder: commandOf("sweep") },
          backend: { label: "Backend", choices: backends, placeholder: "The same" },
          planner_model: { label: "Planner's model" },
          executor_model: { label: "Executor's model" },
          verifier_model: { label: "Verifier's model" },
          model: { label: "Another executor's model for the blocked cards alone" },
        }}
        order={({ model, ...options }) =>
          live.call("run/resume", { run: run.id, model, options: options as RunOptions })
        }
      />
    </>
  );
}

export function NoteButton({ run, card }: { run: Run; card?: string }): ReactNode {
  const live = useLive();
  return (
    <OrderButton
      label="Give a note"
      about={card ? `${run.id} ${card}` : run.id}
      warning={`Every later prompt of ${card ?? "this run"} carries it, and it outranks the plan.`}
      fields={{
        text: { label: "Your note", type: "lines", isRequired: true },
        now: { label: "Restart what is under way, with its work kept", type: "box" },
      }}
      order={({ text = "", now }) => live.call("run/note", { run: run.id, card, text, now: Boolean(now) })}
    />
  );
}

export function RebaseButton({ run }: { run: Run }): ReactNode {
  const live = useLive();
  return (
    <OrderButton
      label="Rebase"
      about={run.id}
      warning="Each commit is replayed and proven again, and a conflict goes to the executor. The branch moves only if all of that succeeds."
      fields={{ onto: { label: "Onto", placeholder: "The branch that the run started from" } }}
      order={async ({ onto }) =>
        (await live.call("run/rebase", { run: run.id, onto })).run.rebase ?? "It stands there already."
      }
    />
  );
}

export function MergeButton({ run }: { run: Run }): ReactNode {
  const live = useLive();
  return (
    <OrderButton
      label="Merge"
      about={run.id}
      kind={run.status === "complete" && run.merged?.commit !== run.head_commit ? "primary" : "plain"}
      preview={{
        ask: async () => {
          const { merge } = await live.call("run/merge", { run: run.id, dry_run: true });
          if (merge.reasons[0]) throw new Error(`${merge.reasons[0].message} Rebase it first.`);
          return merge;
        },
        show: ({ merged, into }) => (
          <p>
            {merged ? "It is already in " : "Once the merged tree has passed the gates and the sweep, it goes into "}
            <Code>{into}</Code>. Nothing is pushed.
          </p>
        ),
      }}
      fields={{
        tick: { label: "Tick what is done in the checklist", type: "box" },
        clear: { label: "Remove the run's branch and its private refs", type: "box" },
      }}
      order={async ({ tick, clear }, _edits, { into }) => {
        const request = { run: run.id, into, tick: Boolean(tick), clear: Boolean(clear) };
        const { run: now, merge } = await live.call("run/merge", request);
        if (!merge.merged) throw new Error(describeMerge(now, merge));
        return describeMerge(now, merge);
      }}
    />
  );
}

export function SyncButton({ run }: { run: Run }): ReactNode {
  const live = useLive();
  return (
    <OrderButton
      label="Sync"
      preview={{
        ask: () => live.call("run/sync", { run: run.id, dry_run: true }),
        show: ({ changes, warnings }) => (
          <div className="flex flex-col gap-2">
            <Prose
              text={`${run.checklist_file} has ${changes.length > 0 ? "these edits" : "nothing new"}.\n${warnings.join("\n")}`}
            />
            <OrderList orders={changes} />
          </div>
        ),
      }}
      order={() => live.call("run/sync", { run: run.id })}
    />
  );
}
