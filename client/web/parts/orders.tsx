// Ways to give an order. Each shows the daemon's refusal beside itself, and keeps what was typed.
import { type FormEvent, type ReactNode, useEffect, useState } from "react";
import { messageOf } from "../../../shared/protocol/errors.ts";
import { Button, Failure, type KINDS, Prose } from "./basics.tsx";
import { Dialog } from "./controls.tsx";
import { useKept } from "./kept.ts";
import { type Edits, type FieldSpec, type Typed, useFields } from "./order-fields.tsx";
import { type Ordering, useOrdering } from "./ordering.ts";

interface OrderButtonProps<Name extends string, Preview> {
  label: string;
  /** Tells it from other buttons with this label, for a screen reader and for what is half typed. */
  about?: string;
  kind?: keyof typeof KINDS;
  disabled?: boolean;
  /** With any of these three, a dialog asks first. */
  warning?: ReactNode;
  fields?: Record<Name, FieldSpec>;
  /** What the order would do. It cannot be confirmed before that is on show. */
  preview?: { ask(): Promise<Preview>; show(answer: Preview): ReactNode };
  /** `shown` is the preview that was confirmed. A text that it gives is shown until the dialog is closed. */
  order(typed: Typed<NoInfer<Name>>, edits: Edits<NoInfer<Name>>, shown: NoInfer<Preview>): Promise<unknown>;
}

export function OrderButton<Name extends string = never, Preview = undefined>(
  props: OrderButtonProps<Name, Preview>,
): ReactNode {
  const { label, about, kind, disabled, warning, fields, preview, order } = props;
  const ordering = useOrdering();
  const [isOpen, setOpen] = useState(false);
  const [result, setResult] = useState<string | null>(null);
  const asks = Boolean(warning || fields || preview);
  const send = (give: () => Promise<unknown>): Promise<boolean> =>
    ordering.give(async () => {
      const said = await give().catch((refusal: unknown) => {
        setOpen(true);
        throw refusal;
      });
      setResult(typeof said === "string" ? said : null);
      setOpen(typeof said === "string");
    });
  const sendAtOnce = (): Promise<boolean> => send(() => order({}, { changed: {}, expected: {} }, undefined as Preview));
  const close = (): void => {
    setOpen(false);
    setResult(null);
    ordering.forgetError();
  };
  return (
    <>
      <Button
        kind={kind}
        title={about}
        disabled={disabled || ordering.isOff}
        onClick={() => (asks ? setOpen(true) : sendAtOnce())}
      >
        {label}
        {ordering.isBusy && "…"}
      </Button>
      {isOpen && (
        <Dialog
          label={label}
          className="m-auto w-[34rem] max-w-[92vw] rounded-xl border border-line p-5"
          onClose={close}
        >
          <OrderForm {...props} asks={asks} ordering={ordering} result={result} send={send} close={close} />
        </Dialog>
      )}
    </>
  );
}

interface OrderFormProps<Name extends string, Preview> extends OrderButtonProps<Name, Preview> {
  asks: boolean;
  ordering: Ordering;
  result: string | null;
  send(give: () => Promise<unknown>): Promise<boolean>;
  close(): void;
}

/** It lasts as long as its dialog is open, so the next one starts with no preview and no ticked box. */
function OrderForm<Name extends string, Preview>(props: OrderFormProps<Name, Preview>): ReactNode {
  const { label, about = "", kind, warning, preview, order, asks, result, send, close } = props;
  const { isBusy, isOff, error } = props.ordering;
  const fields = useFields(`${label} ${about}`, props.fields);
  const foreseen = usePreview(preview?.ask, error);
  const isReady = !fields.hasClash && (!preview || foreseen.answer !== undefined);
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    // A form in a dialog may lie within another.
    event.stopPropagation();
    if (!isReady) return;
    void send(async () => {
      const said = await order(fields.typed, fields.edits, foreseen.answer as Preview);
      fields.forget();
      return said;
    });
  };
  return (
    <form className="flex flex-col gap-4" onSubmit={submit}>
      <h2 className="font-semibold text-lg">{label}</h2>
      {result === null ? (
        <>
          <Words of={warning} />
          {foreseen.answer !== undefined && <Words of={preview?.show(foreseen.answer)} />}
          {fields.inputs}
        </>
      ) : (
        <Prose text={result} />
      )}
      <div className="-m-5 sticky -bottom-5 mt-0 flex flex-col gap-3 bg-panel p-5 pt-2">
        <Failure error={error ?? foreseen.error} />
        {isOff && !isBusy && <Failure error="There is no connection to the daemon. What you have typed is kept." />}
        <div className="flex items-center justify-end gap-2">
          {isBusy && <span className="text-quiet">Working…</span>}
          <Button onClick={close}>Close</Button>
          {result === null && (
            <Button type="submit" kind={kind === "danger" ? kind : "primary"} disabled={isOff || !isReady}>
              {asks ? "Confirm" : "Try again"}
            </Button>
          )}
        </div>
      </div>
    </form>
  );
}

/** It is asked for again after a refusal, which may mean that it no longer held. */
function usePreview<Preview>(
  ask: (() => Promise<Preview>) | undefined,
  refusal: string | null,
): { answer?: Preview; error?: string } {
  const [state, setState] = useState<{ answer?: Preview; error?: string }>();
  // biome-ignore lint/correctness/useExhaustiveDependencies: `ask` is a new function at each drawing.
  useEffect(() => {
    if (!ask || (state && refusal === null)) return;
    setState({});
    ask().then(
      (answer) => setState({ answer }),
      (error: unknown) => setState({ error: messageOf(error) }),
    );
  }, [refusal]);
  return state ?? {};
}

function Words({ of: words }: { of: ReactNode }): ReactNode {
  return typeof words === "string" ? <Prose text={words} /> : words;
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
