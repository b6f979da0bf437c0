// The console's few building blocks. Text is only ever a child of an element, so it stays text.

import type { ComponentProps, ReactNode } from "react";
import { plain } from "../../../shared/util/text.ts";
import type { Tone } from "../../../shared/view/tone.ts";
import { inConsoleWords } from "./wording.ts";

interface Parent {
  children?: ReactNode;
}

export const INK: Record<Tone, string> = {
  good: "text-good",
  bad: "text-bad",
  notable: "text-notable",
  strong: "text-active",
  quiet: "text-quiet",
};

/** Looks the same on a link as on a button. */
export const BUTTON =
  "inline-block cursor-pointer whitespace-nowrap rounded-md border px-3 py-1.5 font-medium disabled:cursor-default disabled:opacity-45";
export const KINDS = {
  plain: "border-line bg-panel hover:bg-page",
  primary: "border-ink bg-ink text-panel hover:opacity-85",
  danger: "border-bad/50 bg-panel text-bad hover:bg-bad/10",
};

interface ButtonProps extends ComponentProps<"button"> {
  kind?: keyof typeof KINDS;
  /** A double click counts twice. */
  mayRepeat?: boolean;
}

/** The second half of a double click is ignored: the first may have moved another button under the pointer. */
export function Button({ kind = "plain", mayRepeat, onClick, ...props }: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={`${BUTTON} ${KINDS[kind]}`}
      onClick={(event) => (event.detail > 1 && !mayRepeat ? event.preventDefault() : onClick?.(event))}
      {...props}
    />
  );
}

export function Chip({ tone, title, children }: Parent & { tone: Tone; title?: string }): ReactNode {
  if (children === "") return null;
  return (
    <span
      title={title}
      className={`${INK[tone]} inline-block max-w-full shrink-0 truncate rounded-full align-bottom bg-current/12 px-2 py-0.5 font-medium text-xs`}
    >
      {children}
    </span>
  );
}

interface HeadingProps extends Parent {
  title: string;
  /** The pages above this one: each one's name and address. */
  above?: [name: string, address: string][];
  /** What this page is called below them. */
  here?: string;
  chips?: ReactNode;
}

export function Heading({ title, above = [], here, chips, children }: HeadingProps): ReactNode {
  const links = above.map(([name, address]) => (
    <Link key={address} href={address}>
      {name}
    </Link>
  ));
  const trail = (here ? [...links, here] : links).flatMap((part) => [" / ", part]).slice(1);
  return (
    <div className="flex flex-wrap items-end justify-between gap-3">
      <div className="min-w-0">
        {trail.length > 0 && <div className="mb-1 text-quiet">{trail}</div>}
        <div className="flex flex-wrap items-center gap-2">
          <h1 className="font-semibold text-2xl tracking-tight">{plain(title)}</h1>
          {chips}
        </div>
      </div>
      <div className="flex flex-wrap gap-2">{children}</div>
    </div>
  );
}

export function Panel({ title, aside, children }: Parent & { title: string; aside?: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col gap-3 rounded-xl border border-line bg-panel p-4">
      <div className="flex flex-wrap items-center justify-between gap-2">
        <h2 className="font-semibold">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Columns({ main, side }: { main: ReactNode; side: ReactNode }): ReactNode {
  return (
    <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[3fr_2fr]">
      <div className="flex min-w-0 flex-col gap-4">{main}</div>
      <div className="flex min-w-0 flex-col gap-4">{side}</div>
    </div>
  );
}

export function Notice({ tone, title, children }: Parent & { tone: Tone; title: string }): ReactNode {
  return (
    <div
      role={tone === "bad" ? "alert" : "status"}
      className={`${INK[tone]} rounded-lg border border-current/30 bg-current/8 px-4 py-3`}
    >
      <p className="whitespace-pre-wrap font-medium">
        <Inline text={title} />
      </p>
      {children && <div className="mt-1 flex flex-col gap-2 text-ink">{children}</div>}
    </div>
  );
}

export function Failure({ error }: { error: string | null | undefined }): ReactNode {
  return error ? <Notice tone="bad" title={inConsoleWords(error)} /> : null;
}

export function Empty({ title, children }: Parent & { title: string }): ReactNode {
  return (
    <div className="flex flex-col items-center gap-3 rounded-xl border border-line border-dashed px-6 py-14 text-center text-quiet">
      <p className="font-medium text-base text-ink">{title}</p>
      {children}
    </div>
  );
}

export function Stats({ values }: { values: Record<string, [value: string, note?: string]> }): ReactNode {
  return (
    <dl className="grid grid-cols-2 gap-4 md:grid-cols-4">
      {Object.entries(values).map(([label, [value, note]]) => (
        <div key={label} className="rounded-xl border border-line bg-panel px-4 py-3">
          <dt className="text-quiet">{label}</dt>
          <dd className="font-semibold text-xl tabular-nums">{value}</dd>
          {note && <dd className="text-quiet text-xs">{note}</dd>}
        </div>
      ))}
    </dl>
  );
}

export function Facts({ values }: { values: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="grid grid-cols-1 gap-x-4 sm:grid-cols-[auto_minmax(0,1fr)] sm:gap-y-1.5">
      {Object.entries(values).flatMap(([label, value]) =>
        value
          ? [
              <dt key={label} className="whitespace-nowrap text-quiet">
                {label}
              </dt>,
              <dd key={`${label}:`} className="max-sm:mb-1.5">
                {value}
              </dd>,
            ]
          : [],
      )}
    </dl>
  );
}

export function Prose({ text, empty }: { text: string | null | undefined; empty?: string }): ReactNode {
  if (!text?.trim()) return empty ? <p className="text-quiet">{empty}</p> : null;
  return (
    <p className="whitespace-pre-wrap">
      <Inline text={text.trim()} />
    </p>
  );
}

/** Text in which what stands between backticks is set as code. */
export function Inline({ text }: { text: string }): ReactNode {
  const draw = (part: string, index: number): ReactNode =>
    index % 2 === 0 ? (
      part
    ) : (
      <code key={index} className="rounded bg-ink/7 px-1 font-mono text-xs">
        {part}
      </code>
    );
  return plain(text)
    .split(/`([^`\n]+)`/)
    .map(draw);
}

export function Code({ children }: { children: string }): ReactNode {
  return (
    <code className="select-all whitespace-pre-wrap rounded bg-ink/7 px-1.5 py-0.5 font-mono text-ink text-xs">
      {plain(children)}
    </code>
  );
}

export function Bullets({ items }: { items: readonly string[] }): ReactNode {
  return (
    <ul className="list-disc pl-4">
      {[...new Set(items)].map((item) => (
        <li key={item}>
          <Inline text={item} />
        </li>
      ))}
    </ul>
  );
}

export function Link(props: ComponentProps<"a">): ReactNode {
  return <a className="text-active hover:underline" {...props} />;
}

export function Rows({ children }: Parent): ReactNode {
  return (
    <ul className="divide-y divide-line overflow-hidden rounded-xl border border-line bg-panel empty:hidden">
      {children}
    </ul>
  );
}

/** A row that leads somewhere: what it is on the left, and how it stands on the right. */
export function Row({
  to,
  title,
  detail,
  children,
}: Parent & { to: string; title: string; detail: ReactNode }): ReactNode {
  return (
    <li>
      <a href={to} className="-outline-offset-2 flex flex-wrap items-center gap-x-4 gap-y-1 px-4 py-3 hover:bg-page">
        <span className="min-w-48 flex-1">
          <span className="line-clamp-1 font-medium">{plain(title)}</span>
          <span className="line-clamp-1 text-quiet text-xs">{detail}</span>
        </span>
        {children}
      </a>
    </li>
  );
}
