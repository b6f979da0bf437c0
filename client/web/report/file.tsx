// The report as one file that can be sent to someone. It holds its styles, diffs and pictures, and no script.

import PQueue from "p-queue";
import type { ReactNode } from "react";
import type { Method, Result } from "../../../shared/protocol/methods.ts";
import { plain } from "../../../shared/util/text.ts";
import { picturesShown } from "../../../shared/view/app.ts";
import type { Ask } from "../../rpc/live.ts";
import { Heading, Link } from "../parts/basics.tsx";
import { Diff } from "../parts/output.tsx";
import { Shot } from "../runs/pictures.tsx";
import type { ReportParts } from "./parts.ts";
import { Report } from "./report.tsx";

export type Call = <M extends Method>(method: M, params: Ask<M>) => Promise<Result<M>>;

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/** `toMarkup` gives the HTML of what React draws. */
export async function reportFile(
  call: Call,
  runId: string,
  css: string,
  toMarkup: (page: ReactNode) => string,
): Promise<string> {
  const { run } = await call("run/read", { run: runId });
  const { account } = await call("run/account", { run: run.id });
  const diffs = new Map<string, string>();
  const urls = new Map<string, string | null>();
  const fetchDiff = async (commit: string): Promise<void> => {
    diffs.set(commit, (await call("run/commit", { run: run.id, commit })).diff);
  };
  const fetchPicture = async (file: string): Promise<void> => {
    urls.set(file, (await call("run/picture", { run: run.id, file })).url);
  };
  const commits = Object.values(account.cards).flatMap((card) => card.commits);
  const pictures = new Set(
    run.cards.flatMap(picturesShown).flatMap(({ before, after }) => (before ? [before, after] : after)),
  );
  await new PQueue({ concurrency: 4 }).addAll([
    ...commits.map(
      ({ id }) =>
        () =>
          fetchDiff(id),
    ),
    ...[...pictures].map((file) => () => fetchPicture(file)),
  ]);

  const parts: ReportParts = {
    linkTo: (id) => <Link href={`#${id}`}>{id}</Link>,
    diffOf: (commit) => <Diff text={diffs.get(commit) ?? ""} />,
    shotOf: (file, name) => <Shot url={urls.get(file)} name={name} />,
  };
  const body = toMarkup(
    <main className="mx-auto flex max-w-5xl flex-col gap-4 px-4 py-6">
      <Heading title={run.title} here={`A Foreman run that is ${run.status.replace("_", " ")}`} />
      <Report run={run} account={account} parts={parts} />
    </main>,
  );
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${toMarkup(plain(run.title))}</title>
<style>${css}</style>
</head>
<body>${body}</body>
</html>
`;
}
