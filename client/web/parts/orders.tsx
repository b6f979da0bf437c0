// Ways to give an order. Each shows the daemon's refusal beside itself, and keeps what was typed.
import { type FormEvent, type ReactNode, useRef, useState } from "react";
import { messageOf } from "../../../shared/protocol/errors.ts";
import { useIsLive } from "../../rpc/live-hooks.ts";
import { Button, Failure, type KINDS, Prose } from "./basics.tsx";
import { Checkbox, Dialog, Select, TextField } from "./controls.tsx";
import { useKept } from "./kept.ts";

export interface Ordering {
  isBusy: boolean;
  /** It is busy, or there is no daemon to take an order. */
  isOff: boolean;
  error: string | null;
  /** Says whether it went well. One that is given while the last is under way is not sent. */
  give(order: () => Promise<unknown>): Promise<boolean>;
}

export function useOrdering(): Ordering {
  const isLive = useIsLive();
  const [state, setState] = useState({ isBusy: false, error: null as string | null });
  // A second click can come before the next drawing.
  const isSent = useRef(false);
  const give = async (order: () => Promise<unknown>): Promise<boolean> => {
    if (isSent.current) return false;
    isSent.current = true;
    setState({ isBusy: true, error: null });
    const error = await order().then(() => null, messageOf);
    isSent.current = false;
    setState({ isBusy: false, error });
    return error === null;
  };
  return { ...state, isOff: state.isBusy || !isLive, give };
}

export interface FieldSpec {
  label: string;
  /** One line unless given. A ticked box gives "yes". */
  type?: "lines" | "box";
  isRequired?: boolean;
  initial?: string;
  placeholder?: string;
  choices?: readonly string[];
}

/** What was typed, trimmed. A field that was left empty is absent. */
type Typed<Name extends string> = Partial<Record<Name, string>>;

interface OrderButtonProps<Name extends string> {
  label: string;
  /** Tells it from other buttons with this label, for a screen reader and for what is half typed. */
  about?: string;
  kind?: keyof typeof KINDS;
  disabled?: boolean;
  /** With either of these, a dialog asks first. */
  warning?: ReactNode;
  fields?: Record<Name, FieldSpec>;
  /** A text that it gives is shown until the dialog is closed. */
  order(typed: Typed<NoInfer<Name>>): Promise<unknown>;
}

export function OrderButton<Name extends string = never>(props: OrderButtonProps<Name>): ReactNode {
  const { label, about = "", kind, disabled, warning, fields, order } = props;
  const { isBusy, isOff, error, give } = useOrdering();
  const [isOpen, setOpen] = useState(false);
  const [result, setResult] = useState<string | null>(null);
  const [draft, keep] = useKept<Typed<Name>>(`${label} ${about}`, {});
  const specs = Object.entries<FieldSpec>(fields ?? {}) as [Name, FieldSpec][];
  const asks = Boolean(warning || fields);
  const textOf = (name: Name, { initial = "" }: FieldSpec): string => draft[name] ?? initial;
  const send = (): Promise<boolean> =>
    give(async () => {
      const typed = specs.map(([name, spec]) => [name, textOf(name, spec).trim()]).filter(([, text]) => text);
      const said = await order(Object.fromEntries(typed)).catch((refusal: unknown) => {
        setOpen(true);
        throw refusal;
      });
      keep(undefined);
      setResult(typeof said === "string" ? said : null);
      setOpen(typeof said === "string");
    });
  const close = (): void => {
    setOpen(false);
    setResult(null);
  };
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    // A form in a dialog may lie within another.
    event.stopPropagation();
    void send();
  };
  return (
    <>
      <Button
        kind={kind}
        title={about || undefined}
        disabled={disabled || isOff}
        onClick={() => (asks ? setOpen(true) : send())}
      >
        {label}
        {isBusy && "…"}
      </Button>
      {isOpen && (
        <Dialog
          label={label}
          className="m-auto w-[34rem] max-w-[92vw] rounded-xl border border-line p-5"
          onClose={close}
        >
          <form className="flex flex-col gap-4" onSubmit={submit}>
            <h2 className="font-semibold text-lg">{label}</h2>
            {result === null ? <Warning of={warning} /> : <Prose text={result} />}
            {result === null &&
              specs.map(([name, spec]) => (
                <Input
                  key={name}
                  spec={spec}
                  value={textOf(name, spec)}
                  onChange={(text) => keep({ ...draft, [name]: text })}
                />
              ))}
            <div className="-m-5 sticky -bottom-5 mt-0 flex flex-col gap-3 bg-panel p-5 pt-2">
              <Failure error={error} />
              {isOff && !isBusy && (
                <Failure error="There is no connection to the daemon. What you have typed is kept." />
              )}
              <div className="flex items-center justify-end gap-2">
                {isBusy && <span className="text-quiet">Working…</span>}
                <Button onClick={close}>Close</Button>
                {result === null && (
                  <Button type="submit" kind={kind === "danger" ? kind : "primary"} disabled={isOff}>
                    {asks ? "Confirm" : "Try again"}
                  </Button>
                )}
              </div>
            </div>
          </form>
        </Dialog>
      )}
    </>
  );
}

function Warning({ of: warning }: { of: ReactNode }): ReactNode {
  return typeof warning === "string" ? <Prose text={warning} /> : warning;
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

interface TextOrderProps {
  label: string;
  /** What the text is for, so that each half-typed one is kept apart. */
  about: string;
  verb: string;
  order(text: string): Promise<unknown>;
}

/** One text, and a button that sends it. */
export function TextOrder({ label, about, verb, order }: TextOrderProps): ReactNode {
  const { isOff, error, give } = useOrdering();
  const [text, keep] = useKept(`${label} ${about}`, "");
  const submit = async (event: FormEvent): Promise<void> => {
    event.preventDefault();
    if (await give(() => order(text))) keep(undefined);
  };
  return (
    <form className="flex flex-col gap-2" onSubmit={submit}>
      <div className="flex items-start gap-2">
        <textarea
          aria-label={label}
          placeholder={label}
          rows={1}
          className="field-sizing-content min-w-0"
          value={text}
          onChange={(event) => keep(event.target.value)}
        />
        <Button type="submit" disabled={isOff || !text.trim()}>
          {verb}
        </Button>
      </div>
      <Failure error={error} />
    </form>
  );
}
