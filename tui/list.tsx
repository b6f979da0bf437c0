// A tab that lists things, and opens one.
import { type ReactNode, useState } from "react";
import { useCursor, type useSearch } from "./cursor.ts";
import { Screen, useFrame } from "./frame.tsx";
import type { Actions } from "./keys.ts";
import { aligned, type Line, Lines, pointed, rule } from "./lines.tsx";

export interface TabProps {
  /** Shown in the tab's place, while the tab keeps its state. */
  cover: ReactNode;
}

export function Empty({ lines }: { lines: readonly string[] }): ReactNode {
  return (
    <Screen actions={{}}>
      <Lines lines={[[], ...lines.map((line) => [`  ${line}`])]} />
    </Screen>
  );
}

export interface Row {
  id: string;
  cells: Line;
  page(back: () => void): ReactNode;
}

interface ListProps extends TabProps {
  title: string;
  rows: readonly Row[];
  search: ReturnType<typeof useSearch>;
  /** Said when there is no row. */
  advice: string;
  above?: readonly Line[];
  actions?: Actions;
}

export function List({ title, rows, search, advice, above = [], actions, cover }: ListProps): ReactNode {
  const { width, height } = useFrame();
  const room = Math.max(height - above.length - 1, 1);
  const cursor = useCursor(rows.length, room);
  const [openId, open] = useState<string>();
  const opened = rows.find(({ id }) => id === openId);
  if (cover) return cover;
  if (opened) return opened.page(() => open(undefined));

  const heading = [
    title,
    search.text && `"${search.text}"`,
    rows.length > room && `${cursor.index + 1} of ${rows.length}`,
  ];
  const lines = pointed(aligned(rows.map(({ cells }) => cells)), cursor.index, room);
  const row = rows[cursor.index];
  return (
    <Screen actions={{ ...cursor.actions, ...search.actions, ...actions, open: row && (() => open(row.id)) }}>
      <Lines
        height={height}
        lines={[
          ...above,
          rule(heading.filter(Boolean).join(" · "), width, true),
          ...(row ? lines : [[], [`  ${search.text ? "Nothing matches." : advice}`]]),
        ]}
      />
    </Screen>
  );
}
