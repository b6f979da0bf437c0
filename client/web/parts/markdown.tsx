// What agents and people write in Markdown. HTML in it stays text, and nothing in it is fetched.

import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { plain } from "../../../shared/util/text.ts";
import { Link } from "./basics.tsx";

/** Any other address names a file or an anchor, which this page does not have. */
function OutwardLink({ href = "", children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!/^https?:/i.test(href)) return children;
  return (
    <Link href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </Link>
  );
}

const COMPONENTS: Components = {
  a: OutwardLink,
  img: ({ src, alt }) => <OutwardLink href={String(src)}>{alt || "A picture"}</OutwardLink>,
};

export const Markdown: (props: { text: string | null | undefined; empty?: string }) => ReactNode = memo(
  ({ text, empty }: { text: string | null | undefined; empty?: string }) => {
    if (!text?.trim()) return empty ? <p className="text-quiet">{empty}</p> : null;
    return (
      <div className="markdown">
        <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
          {plain(text)}
        </ReactMarkdown>
      </div>
    );
  },
);
