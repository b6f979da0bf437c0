import type { ReactNode } from "react";
import type { Ask } from "../../rpc/live.ts";
import { useLive } from "../../rpc/live-hooks.ts";
import { Button, Failure, Panel } from "../parts/basics.tsx";
import { useKept } from "../parts/kept.ts";
import { useOrdering } from "../parts/ordering.ts";

const ISSUE = /^(#?\d+|[\w.-]+\/[\w.-]+#\d+|https?:\/\/\S+\/issues\/\d+\S*)$/;

interface DraftProps {
  /** The project and the planner, as the run's settings have them. */
  request: Pick<Ask<"checklist/draft">, "project_dir" | "options">;
  onDraft(checklist: string): void;
}

/** Has the planner write a checklist. It starts nothing. */
export function Draft({ request, onDraft }: DraftProps): ReactNode {
  const live = useLive();
  const { isBusy, isOff, error, give } = useOrdering();
  const [text, setText] = useKept("wish", "");
  const isIssue = ISSUE.test(text.trim());
  const draft = async (): Promise<void> =>
    onDraft((await live.call("checklist/draft", { ...request, ...(isIssue ? { issue: text } : { text }) })).draft.text);
  return (
    <Panel title="No checklist yet?">
      <textarea
        aria-label="What you want"
        rows={3}
        placeholder="Say what you want, paste a spec, or give an issue's number or address."
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <div className="flex items-center gap-3">
        <Button disabled={isOff || !text.trim()} onClick={() => void give(draft)}>
          {isBusy ? "Drafting…" : isIssue ? "Draft from the issue" : "Draft a checklist"}
        </Button>
        <span className="text-quiet">
          {request.project_dir
            ? "The planner reads the project, and writes a list for you to edit."
            : "For a new project. Name an existing one's folder, and the planner reads it first."}
        </span>
      </div>
      <Failure error={error} />
    </Panel>
  );
}
