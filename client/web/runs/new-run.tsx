import { type FormEvent, type ReactNode, useState } from "react";
import { count } from "../../../shared/util/text.ts";
import { withSection } from "../../../shared/view/requirement.ts";
import { useAnswer, useLive } from "../../rpc/live-hooks.ts";
import { Button, Chip, Code, Columns, Failure, Heading, Inline, Notice, Panel } from "../parts/basics.tsx";
import { useSettled } from "../parts/controls.tsx";
import { readKept, useKept } from "../parts/kept.ts";
import { useOrdering } from "../parts/ordering.ts";
import { inConsoleWords } from "../parts/wording.ts";
import { go, href } from "../route.ts";
import { Draft } from "./draft.tsx";
import { FIRST_SETTINGS, requestFrom, Settings } from "./settings.tsx";

const EXAMPLE =
  "- [ ] An order of 0 items gets HTTP 400\n- [ ] GET /orders takes ?status=paid\n      verify: node --test test/orders.test.js";

const NO_CONSENT = { isConfirmed: false, takesDirty: false };

export function NewRunPage(): ReactNode {
  const live = useLive();
  const { isOff, error, give } = useOrdering();
  const [text, write] = useKept("checklist", "");
  const [kept, keepSettings] = useKept("run settings", FIRST_SETTINGS);
  // Consent is for one run in one folder, so it is not kept with the rest.
  const [consent, setConsent] = useState(NO_CONSENT);
  const settings = { ...FIRST_SETTINGS, ...kept, ...consent };
  const changeSettings = (change: Partial<typeof settings>): void => {
    const { isConfirmed, takesDirty, ...others } = { ...settings, ...change };
    setConsent("folder" in change ? NO_CONSENT : { isConfirmed, takesDirty });
    keepSettings({ ...others, ...NO_CONSENT });
  };
  const templates = useAnswer("checklist/templates", {}).value?.templates ?? [];
  // The person may have typed on while the planner worked, and neither text is to be lost.
  const adoptDraft = (draft: string): void => {
    const typed = readKept("checklist", "").trimEnd();
    write(
      typed && !confirm("Replace what you have typed? Cancel puts the draft below it.")
        ? `${typed}\n\n${draft}`
        : draft,
    );
  };
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    const force_dirty = settings.takesDirty && settings.folder.trim() !== "";
    void give(async () =>
      go("run", (await live.call("run/start", { checklist: { text }, ...requestFrom(settings), force_dirty })).run.id),
    );
  };
  const isOwnText = text.trim() !== "" && !templates.some((template) => template.text === text);
  const offers = templates.map(({ name, text }) => (
    <Button key={name} onClick={() => (!isOwnText || confirm("Replace what you have typed?")) && write(text)}>
      {name.replace(/^requirements_|\.md$/g, "")}
    </Button>
  ));
  return (
    <form className="flex flex-col gap-4" onSubmit={submit}>
      <Heading title="New run" above={[["Runs", href()]]} />
      <Columns
        main={
          <>
            <Panel
              title="Checklist"
              aside={<div className="flex items-center gap-2 text-quiet">Templates {offers}</div>}
            >
              <textarea
                aria-label="Checklist"
                rows={12}
                spellCheck={false}
                placeholder={EXAMPLE}
                className="font-mono text-xs leading-5"
                value={text}
                onChange={(event) => write(event.target.value)}
              />
            </Panel>
            <Draft request={requestFrom(settings)} onDraft={adoptDraft} />
            <Preview text={useSettled(text)} />
          </>
        }
        side={
          <>
            <Settings value={settings} onChange={changeSettings} />
            <Failure error={error} />
            <Button
              type="submit"
              kind="primary"
              disabled={isOff || !text.trim() || (settings.folder.trim() !== "" && !settings.isConfirmed)}
            >
              Start the run
            </Button>
          </>
        }
      />
    </form>
  );
}

function Preview({ text }: { text: string }): ReactNode {
  const { value, error } = useAnswer("checklist/read", text.trim() ? { checklist: { text } } : null);
  const { requirements = [], warnings = [], skipped = [] } = value?.checklist ?? {};
  const tally =
    value && `${count(requirements.length, "requirement")}${skipped.length > 0 ? `, ${skipped.length} skipped` : ""}`;
  return (
    <Panel title="What Foreman reads" aside={<span className="text-quiet">{tally}</span>}>
      {!text.trim() && <p className="text-quiet">Write one requirement a line, or pick a template.</p>}
      {[error ?? [], warnings].flat().map((warning) => (
        <Notice key={warning} tone="notable" title={inConsoleWords(warning)} />
      ))}
      <ol className="flex max-h-96 flex-col gap-2 overflow-auto">
        {requirements.map(({ id, verify, manual, keep, details, ...item }) => (
          <li key={id} className="flex gap-3">
            <span className="min-w-8 shrink-0 text-quiet">{id}</span>
            <span>
              <Inline text={withSection(item, requirements)} /> {verify && <Code>{verify}</Code>}{" "}
              {manual && <Chip tone="notable">for a person</Chip>}
              {keep && <Chip tone="notable">keep</Chip>}
              <span className="block whitespace-pre-wrap text-quiet">
                <Inline text={details} />
              </span>
            </span>
          </li>
        ))}
      </ol>
    </Panel>
  );
}
