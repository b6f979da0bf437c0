// The app before a change and after it, side by side.

import type { ReactNode } from "react";
import type { Picture } from "../../../shared/protocol/app.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { plain } from "../../../shared/util/text.ts";
import { useAnswer } from "../../rpc/live-hooks.ts";

/** Draws one file's picture. */
export type ShotOf = (file: string, name: string) => ReactNode;

export function Pictures({ run, pictures }: { run: Run; pictures?: readonly Picture[] }): ReactNode {
  return <PicturePairs pictures={pictures} shotOf={(file, name) => <LiveShot run={run} file={file} name={name} />} />;
}

export function PicturePairs({ pictures = [], shotOf }: { pictures?: readonly Picture[]; shotOf: ShotOf }): ReactNode {
  return pictures.map(({ name, before, after }) => (
    <figure key={name + after} className="flex flex-col gap-1">
      <figcaption className="font-medium">{plain(name)}</figcaption>
      <div className="grid grid-cols-2 gap-3">
        <Side label="Before">{before ? shotOf(before, `${name}, before`) : "It was not there."}</Side>
        <Side label="After">{shotOf(after, `${name}, after`)}</Side>
      </div>
    </figure>
  ));
}

function Side({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col items-start gap-1">
      <span className="text-quiet text-xs">{label}</span>
      {children}
    </div>
  );
}

export function LiveShot({ run, file, name }: { run: Run; file: string; name: string }): ReactNode {
  const { value, error } = useAnswer("run/picture", { run: run.id, file });
  return value ? <Shot url={value.url} name={name} /> : <span className="text-quiet">{error ?? "Loading…"}</span>;
}

export function Shot({ url, name }: { url: string | null | undefined; name: string }): ReactNode {
  if (!url) return <span className="text-quiet">Its file is gone.</span>;
  return <img src={url} alt={plain(name)} className="max-h-96 max-w-full rounded border border-line" />;
}
