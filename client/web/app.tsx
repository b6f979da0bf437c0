import { type ReactNode, useEffect, useState } from "react";
import { needsOf } from "../../shared/view/needs.ts";
import { useLiveState } from "../rpc/live-hooks.ts";
import { BacklogPage, TaskPage } from "./backlog/backlog.tsx";
import { ChunkPage } from "./backlog/chunk.tsx";
import { DispatchPage } from "./backlog/dispatch.tsx";
import { DispatchesPage } from "./backlog/dispatches.tsx";
import { HealthPage } from "./health.tsx";
import { Button, Chip, Empty } from "./parts/basics.tsx";
import { LateRefusals } from "./parts/late-refusals.tsx";
import { OfflineBanner } from "./parts/offline.tsx";
import { ReportPage } from "./report/page.tsx";
import { href, useRoute, useScrollMemory } from "./route.ts";
import { NewRunPage } from "./runs/new-run.tsx";
import { RunPage } from "./runs/run.tsx";
import { RunsPage } from "./runs/runs.tsx";
import { SessionPage } from "./sessions/session.tsx";
import { SessionsPage } from "./sessions/sessions.tsx";

/** Each with the first parts of the routes that belong to it. */
const SECTIONS = {
  Runs: ["runs", "", "run", "report", "new"],
  Backlog: ["backlog", "task", "chunk"],
  Dispatches: ["dispatches", "dispatch"],
  Sessions: ["sessions", "session"],
  Health: ["health"],
};

function pageFor([name = "", first = "", second]: string[]): ReactNode {
  const pages: Record<string, ReactNode> = {
    "": <RunsPage />,
    runs: <RunsPage />,
    new: <NewRunPage />,
    run: <RunPage key={first} id={first} cardId={second} />,
    report: <ReportPage key={first} id={first} />,
    backlog: <BacklogPage />,
    task: <TaskPage key={first} id={first} />,
    chunk: <ChunkPage key={`${first}/${second}`} taskId={first} id={second ?? ""} />,
    dispatches: <DispatchesPage />,
    dispatch: <DispatchPage key={first} id={first} />,
    sessions: <SessionsPage />,
    session: <SessionPage key={first} id={first} />,
    health: <HealthPage />,
  };
  return Object.hasOwn(pages, name) ? pages[name] : <Empty title="There is no such page." />;
}

export function App(): ReactNode {
  const route = useRoute();
  const { connection, runs, board } = useLiveState();
  const needs: Partial<Record<string, number>> = needsOf(runs ?? [], board);
  const total = Object.values(needs).reduce((sum: number, count = 0) => sum + count, 0);
  useEffect(() => {
    document.title = total > 0 ? `(${total}) Foreman` : "Foreman";
  }, [total]);
  // A card opens over its run's page.
  useScrollMemory(route.slice(0, route[0] === "run" ? 2 : undefined).join("/") || "runs");

  return (
    <>
      <header className="border-line border-b bg-panel">
        <div className="mx-auto flex max-w-7xl flex-wrap items-center gap-x-6 px-4">
          <a href={href()} className="flex items-center gap-2 py-3 font-semibold text-base">
            <span aria-hidden className="grid size-6 place-items-center rounded-md bg-good text-panel text-sm">
              ✓
            </span>
            Foreman
          </a>
          <nav className="order-last flex w-full flex-wrap justify-between sm:order-none sm:w-auto">
            {Object.entries(SECTIONS).map(([name, routes]) => (
              <a
                key={name}
                href={href(routes[0] ?? "")}
                aria-current={routes.includes(route[0] ?? "") ? "page" : undefined}
                className="-outline-offset-2 flex items-center gap-1 whitespace-nowrap border-transparent border-b-2 px-0.5 py-3.5 text-quiet hover:text-ink aria-[current]:border-ink aria-[current]:font-medium aria-[current]:text-ink sm:gap-1.5 sm:px-3"
              >
                {name}
                {Boolean(needs[name.toLowerCase()]) && (
                  <Chip tone="notable" title="These need you">
                    {needs[name.toLowerCase()]}
                  </Chip>
                )}
              </a>
            ))}
          </nav>
          <div className="ml-auto flex items-center gap-3">
            <span className={connection === "live" ? "text-good" : "text-bad"}>
              {connection === "live" ? "● Live" : "○ Offline"}
            </span>
            <ThemeButton />
          </div>
        </div>
      </header>
      <main className="mx-auto flex max-w-7xl flex-col gap-4 px-4 py-6">
        <OfflineBanner />
        <LateRefusals />
        <div className={`flex flex-col gap-4 ${connection === "live" ? "" : "opacity-60 grayscale"}`}>
          {runs && pageFor(route)}
        </div>
      </main>
    </>
  );
}

const THEMES = ["auto", "light", "dark"];

function ThemeButton(): ReactNode {
  const [theme, setTheme] = useState(localStorage.getItem("theme") ?? "auto");
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem("theme", theme);
  }, [theme]);
  return (
    <Button mayRepeat onClick={() => setTheme(THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length] ?? "auto")}>
      Theme: {theme}
    </Button>
  );
}
