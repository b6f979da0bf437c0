// The report in the console, where its reader can act on it.

import { type ReactNode, useEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import type { Run } from "../../../shared/protocol/run.ts";
import { cardOrders, runOrders } from "../../../shared/view/standing.ts";
import { useAnswer, useLive, useLiveState } from "../../rpc/live-hooks.ts";
import { fetchGuarded, save } from "../connection.ts";
import { Button, Empty, Failure, Heading } from "../parts/basics.tsx";
import { OrderButton } from "../parts/orders.tsx";
import { Diff } from "../parts/output.tsx";
import { href } from "../route.ts";
import { AnswerForm, CardDrawer, CardOrders } from "../runs/card.tsx";
import { MergeButton, RebaseButton } from "../runs/orders.tsx";
import { LiveShot } from "../runs/pictures.tsx";
import { RequirementOrders } from "../runs/requirements.tsx";
import { RunChips } from "../runs/runs.tsx";
import { reportFile } from "./file.tsx";
import type { ReportParts } from "./parts.ts";
import { Report } from "./report.tsx";

export function ReportPage({ id }: { id: string }): ReactNode {
  const run = useLiveState().runs?.find((known) => known.id.startsWith(id));
  return run ? <LiveReport run={run} /> : <Empty title="There is no such run." />;
}

function LiveReport({ run }: { run: Run }): ReactNode {
  const version = [run.status, run.head_commit, run.orders?.length, ...run.cards.map(({ status }) => status)].join();
  const { value, error } = useAnswer("run/account", { run: run.id }, version);
  const [openId, open] = useState<string>();
  const opened = run.cards.find(({ id }) => id === openId);
  const parts: ReportParts = {
    // The address's hash is the route, so a link cannot be an anchor.
    linkTo: (id) => (
      <button
        type="button"
        className="cursor-pointer text-active hover:underline"
        onClick={() => document.getElementById(id)?.scrollIntoView()}
      >
        {id}
      </button>
    ),
    diffOf: (commit) => (
      <WhenNear>
        <CommitDiff run={run} commit={commit} />
      </WhenNear>
    ),
    shotOf: (file, name) => (
      <WhenNear>
        <LiveShot run={run} file={file} name={name} />
      </WhenNear>
    ),
    ordersOfRequirement: (requirement) => <RequirementOrders run={run} requirement={requirement} />,
    ordersOfCard: (card) => (
      <>
        {cardOrders(run, card).includes("answer") && <AnswerForm run={run} card={card} />}
        <div className="flex flex-wrap gap-2">
          <CardOrders run={run} card={card} />
          <Button onClick={() => open(card.id)}>Attempts and log</Button>
        </div>
      </>
    ),
  };
  const above: [string, string][] = [
    ["Runs", href()],
    [run.id, href("run", run.id)],
  ];
  return (
    <div className="mx-auto flex w-full max-w-5xl flex-col gap-4">
      <Heading title={run.title} above={above} here="Report" chips={<RunChips run={run} />}>
        <SaveButton run={run} />
        <Merging run={run} />
      </Heading>
      <Failure error={error} />
      {!value && !error && <p className="text-quiet">Gathering the evidence…</p>}
      {value && <Report run={run} account={value.account} parts={parts} />}
      {value && (
        <div className="flex flex-wrap justify-end gap-2">
          <Merging run={run} />
        </div>
      )}
      {opened && <CardDrawer key={opened.id} run={run} card={opened} onClose={() => open(undefined)} />}
    </div>
  );
}

function Merging({ run }: { run: Run }): ReactNode {
  const allowed = runOrders(run);
  return (
    <>
      {allowed.includes("rebase") && <RebaseButton run={run} />}
      {allowed.includes("merge") && <MergeButton run={run} />}
    </>
  );
}

function CommitDiff({ run, commit }: { run: Run; commit: string }): ReactNode {
  const { value, error } = useAnswer("run/commit", { run: run.id, commit });
  return value ? <Diff text={value.diff} /> : <Failure error={error} />;
}

/** Draws its children once the reader comes within a few screens of their requirement. */
function WhenNear({ children }: { children: ReactNode }): ReactNode {
  const place = useRef<HTMLSpanElement>(null);
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    // What is inside a section that the browser has not laid out has no place yet.
    const section = place.current?.closest("section");
    if (!section) return;
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setNear(true),
      { rootMargin: "200% 0px" },
    );
    observer.observe(section);
    return () => observer.disconnect();
  }, []);
  return isNear ? children : <span ref={place} />;
}

function SaveButton({ run }: { run: Run }): ReactNode {
  const live = useLive();
  const order = async (): Promise<void> => {
    const css = await (await fetchGuarded("/console.css")).text();
    const html = await reportFile(
      (method, params) => live.call(method, params, { mayWait: true }),
      run.id,
      css,
      toMarkup,
    );
    save(new Blob([html], { type: "text/html" }), `${run.id}.html`);
  };
  return <OrderButton label="Save as a file" order={order} />;
}

function toMarkup(page: ReactNode): string {
  const holder = document.createElement("div");
  const root = createRoot(holder);
  flushSync(() => root.render(page));
  const markup = holder.innerHTML;
  root.unmount();
  return markup;
}
