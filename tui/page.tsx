// A screen about one thing: a heading, and one or more views to scroll through.
import { type ReactNode, useState } from "react";
import { toneOfDiffLine } from "../shared/view/describe.ts";
import { useCursor } from "./cursor.ts";
import { Screen, useFrame } from "./frame.tsx";
import type { Actions } from "./keys.ts";
import { type Line, Lines, rule, wrapped } from "./lines.tsx";

interface View {
  name: string;
  lines(): Line[];
  /** Starts at the end, and stays there as lines come. */
  follows?: boolean;
}

interface PageProps {
  heading: Line;
  views: View[];
  actions: Actions;
}

export function Page({ heading, views, actions }: PageProps): ReactNode {
  const [turn, setTurn] = useState(0);
  const view = views[turn % views.length] as View;
  const names =
    views.length > 1 ? views.map(({ name }) => (name === view.name ? `[${name}]` : name)).join("  ") : view.name;
  const pane = views.length > 1 && (() => setTurn((now) => now + 1));
  return <Scroller key={view.name} heading={heading} view={view} names={names} actions={{ pane, ...actions }} />;
}

function Scroller({
  heading,
  view,
  names,
  actions,
}: Omit<PageProps, "views"> & { view: View; names: string }): ReactNode {
  const { width, height } = useFrame();
  const room = height - 2;
  const lines = view.lines();
  const { index, actions: moves } = useCursor(Math.max(lines.length - room + 1, 1), room - 1, view.follows ? "end" : 0);
  const place = lines.length > room ? ` · ${index + 1}–${index + room} of ${lines.length}` : "";
  return (
    <Screen actions={{ ...moves, ...actions }}>
      <Lines lines={[heading, rule(names + place, width), ...lines.slice(index, index + room)]} height={height} />
    </Screen>
  );
}

/** With no change to show, it says why. */
export function diffLines(diff: string | undefined, error: string | null, width: number): Line[] {
  if (!diff) return wrapped(error ?? "No change yet.", width);
  return diff
    .replaceAll("\t", "  ")
    .trimEnd()
    .split("\n")
    .map((line) => {
      const tone = toneOfDiffLine(line);
      return [tone ? [tone, line] : line];
    });
}
