// The app before a change and after it, side by side.

import type { ReactNode } from "react";
import type { Picture } from "../../../shared/protocol/app.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { plain } from "../../../shared/util/text.ts";
import { useAnswer } from "../../rpc/live-hooks.ts";

export function Pictures({ run, pictures = [] }: { run: Run; pictures?: readonly Picture[] }): ReactNode {
  return pictures.map(({ name, before, after }) => (
    <figure key={name + after} className="flex flex-col gap-1">
      <figcaption className="font-medium">{plain(name)}</figcaption>
      <div className="grid grid-cols-2 gap-3">
        <Side label="Before">
          {before ? <Shot run={run} file={before} name={`${name}, before`} /> : "It was not there."}
        </Side>
        <Side label="After">
          <Shot run={run} file={after} name={`${name}, after`} />
        </Side>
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

function Shot({ run, file, name }: { run: Run; file: string; name: string }): ReactNode {
  const { value, error } = useAnswer("run/picture", { run: run.id, file });
  if (value?.url)
    return <img src={value.url} alt={plain(name)} className="max-h-96 max-w-full rounded border border-line" />;
  return <span className="text-quiet">{error ?? (value ? "Its file is gone." : "Loading…")}</span>;
}
