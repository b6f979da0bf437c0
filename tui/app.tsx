import { useApp, useStdout } from "ink";
import { type ReactNode, useEffect, useState } from "react";
import type { LiveState } from "../client/rpc/live.ts";
import { useLiveState } from "../client/rpc/live-hooks.ts";
import { needsOf } from "../shared/view/needs.ts";
import { BacklogTab } from "./backlog.tsx";
import { DispatchesTab } from "./dispatches.tsx";
import { type Frame, FrameContext, type Question, Screen, useFrame } from "./frame.tsx";
import { BINDINGS } from "./keys.ts";
import { aligned, type Line, Lines, type Span } from "./lines.tsx";
import { RunsTab } from "./runs.tsx";
import { SessionsTab } from "./sessions.tsx";

const TABS = { runs: RunsTab, backlog: BacklogTab, dispatches: DispatchesTab, sessions: SessionsTab };
type Tab = keyof typeof TABS;

const CONNECTIONS: Record<LiveState["connection"], Span> = {
  connecting: ["quiet", "○ connecting"],
  live: ["good", "● live"],
  silent: ["bad", "○ no answer; out of date"],
  lost: ["bad", "○ reconnecting…"],
  stopped: ["notable", "○ daemon stopped; waiting"],
};

function useSize(): { columns: number; rows: number } {
  const { stdout } = useStdout();
  const [, redraw] = useState(0);
  useEffect(() => {
    const onResize = (): void => redraw((count) => count + 1);
    stdout.on("resize", onResize);
    return () => void stdout.off("resize", onResize);
  }, [stdout]);
  return { columns: stdout.columns || 80, rows: stdout.rows || 24 };
}

export function App(): ReactNode {
  const { exit } = useApp();
  const { columns, rows } = useSize();
  const state = useLiveState();
  const [tab, setTab] = useState<Tab>("runs");
  const [isHelping, setHelping] = useState(false);
  const [question, ask] = useState<Question | null>(null);
  const [message, say] = useState<Span | null>(null);

  const goTo = (name: Tab) => (): void => {
    setTab(name);
    setHelping(false);
  };
  const tabs = Object.fromEntries((Object.keys(TABS) as Tab[]).map((name) => [name, goTo(name)]));
  const actions = { ...tabs, help: () => setHelping(!isHelping), quit: () => exit() };
  const trouble = state.trouble ? (["bad", state.trouble] as const) : null;
  // The last row stays free: Ink redraws the whole terminal for output that fills it.
  const frame: Frame = {
    width: columns,
    height: Math.max(rows - 3, 8),
    actions,
    question,
    message: message ?? trouble,
    ask,
    say,
  };
  const Shown = TABS[tab];
  return (
    <FrameContext value={frame}>
      <Lines lines={[header(state, tab, columns)]} />
      <Shown cover={isHelping ? <Help onBack={() => setHelping(false)} /> : null} />
    </FrameContext>
  );
}

/** A tab's name carries the number of things in it that need a person. */
function header({ runs, board, connection }: LiveState, current: Tab, width: number): Line {
  const needs = { ...needsOf(runs ?? [], board), sessions: 0 };
  const names = (Object.keys(TABS) as Tab[]).flatMap((tab, index): Span[] => {
    const name = `${index + 1} ${tab[0]?.toUpperCase()}${tab.slice(1)}`;
    return [
      tab === current ? ["strong", `[${name}]`] : ["quiet", ` ${name} `],
      ["notable", needs[tab] > 0 ? `!${needs[tab]}` : ""],
    ];
  });
  const used = [...names, CONNECTIONS[connection]].reduce((sum, span) => sum + (span[1]?.length ?? 0), 0);
  return [...names, " ".repeat(Math.max(width - used, 1)), CONNECTIONS[connection]];
}

function Help({ onBack }: { onBack(): void }): ReactNode {
  const { height } = useFrame();
  const cells = BINDINGS.map(([, { keys, help }]): Line => [["strong", keys.join(" ")], help]);
  const half = Math.ceil(cells.length / 2);
  const lines = aligned(cells.slice(0, half).map((left, index) => [...left, ...(cells[half + index] ?? [])]));
  return (
    <Screen actions={{ back: onBack }}>
      <Lines lines={[[], ...lines]} height={height} />
    </Screen>
  );
}
