// The fields of an order's dialog, and what has been typed into them.

import { type ReactNode, useState } from "react";
import { Button, Notice } from "./basics.tsx";
import { Checkbox, Select, TextField } from "./controls.tsx";
import { useKept } from "./kept.ts";
import { Listing } from "./output.tsx";

export interface FieldSpec {
  label: string;
  /** One line unless given. A ticked box gives "yes". */
  type?: "lines" | "box";
  isRequired?: boolean;
  /** What it holds now. The field follows this until it is typed in. */
  initial?: string;
  placeholder?: string;
  choices?: readonly string[];
}

/** What the fields hold, trimmed. A field that is empty is absent. */
export type Typed<Name extends string> = Partial<Record<Name, string>>;

/** The fields that the person has changed: their new texts, and what they held when the typing began. */
export interface Edits<Name extends string> {
  changed: Typed<Name>;
  expected: Typed<Name>;
}

export interface Fields<Name extends string> {
  inputs: ReactNode;
  typed: Typed<Name>;
  edits: Edits<Name>;
  /** Someone else has changed a field too, and the person has yet to choose. */
  hasClash: boolean;
  forget(): void;
}

type Draft<Name extends string> = Partial<Record<Name, { text: string; from: string }>>;

/** Texts are kept in this tab under `key`. A ticked box is consent to one order, and goes with the dialog. */
export function useFields<Name extends string>(key: string, fields?: Record<Name, FieldSpec>): Fields<Name> {
  const [texts, keepTexts] = useKept<Draft<Name>>(`fields ${key}`, {});
  const [boxes, setBoxes] = useState<Draft<Name>>({});
  const result: Fields<Name> = {
    inputs: null,
    typed: {},
    edits: { changed: {}, expected: {} },
    hasClash: false,
    forget: () => keepTexts(undefined),
  };
  result.inputs = (Object.entries<FieldSpec>(fields ?? {}) as [Name, FieldSpec][]).map(([name, spec]) => {
    const { initial = "" } = spec;
    const [draft, setDraft] = spec.type === "box" ? [boxes, setBoxes] : [texts, keepTexts];
    const { text, from } = draft[name] ?? { text: initial, from: initial };
    const isChanged = text.trim() !== initial.trim();
    const isClash = isChanged && from.trim() !== initial.trim();
    const set = (entry: Draft<Name>[Name]): void => setDraft({ ...draft, [name]: entry });

    if (text.trim()) result.typed[name] = text.trim();
    if (isChanged) {
      result.edits.changed[name] = text.trim();
      result.edits.expected[name] = from;
    }
    result.hasClash ||= isClash;
    return (
      <div key={name} className="flex flex-col gap-2">
        <Input
          spec={spec}
          value={text}
          onChange={(now) => set(now === initial ? undefined : { text: now, from: isChanged ? from : initial })}
        />
        {isClash && (
          <Notice tone="notable" title="This has changed elsewhere since you began to type. It now says:">
            <Listing text={initial || "(nothing)"} />
            <div className="flex flex-wrap gap-2">
              <Button onClick={() => set(undefined)}>Take that</Button>
              <Button onClick={() => set({ text, from: initial })}>Replace it with mine</Button>
            </div>
          </Notice>
        )}
      </div>
    );
  });
  return result;
}

function Input({ spec, value, onChange }: { spec: FieldSpec; value: string; onChange(text: string): void }): ReactNode {
  const { label, type, isRequired: required, placeholder, choices } = spec;
  if (type === "box")
    return (
      <Checkbox checked={value !== ""} onChange={(isTicked) => onChange(isTicked ? "yes" : "")}>
        {label}
      </Checkbox>
    );
  if (choices)
    return (
      <Select label={label} value={value} onChange={onChange} options={["", ...choices]} names={{ "": placeholder }} />
    );
  return (
    <TextField
      label={label}
      required={required}
      placeholder={placeholder}
      value={value}
      onChange={onChange}
      hasLines={type === "lines"}
    />
  );
}
