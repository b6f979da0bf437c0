// The parts of a form.

import { type ClipboardEvent, type ComponentProps, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { plain } from "../../../shared/util/text.ts";
import { Button } from "./basics.tsx";
import { OfflineBanner } from "./offline.tsx";

/** The browser keeps the focus inside, and closes it on Esc. */
export function Dialog({
  label,
  className,
  onClose,
  children,
}: {
  label: string;
  className: string;
  onClose(): void;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      aria-label={label}
      closedby="any"
      className={className}
      onClose={(event) => event.target === dialog.current && onClose()}
    >
      {children}
    </dialog>
  );
}

interface DrawerProps {
  label: string;
  title: string;
  status: ReactNode;
  onClose(): void;
  children: ReactNode;
}

export function Drawer({ label, title, status, onClose, children }: DrawerProps): ReactNode {
  return (
    <Dialog
      label={label}
      onClose={onClose}
      className="ml-auto h-dvh max-h-none w-[48rem] max-w-full border-line border-l"
    >
      <div className="flex flex-col gap-4 p-5">
        <OfflineBanner />
        <div className="flex items-start justify-between gap-4">
          <div>
            {status}
            <h2 className="font-semibold text-xl tracking-tight">{plain(title)}</h2>
          </div>
          <Button onClick={onClose}>Close</Button>
        </div>
        {children}
      </div>
    </Dialog>
  );
}

function Field({ label, children }: { label: string; children(id: string): ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <label htmlFor={id} className="text-quiet text-xs">
        {label}
      </label>
      {children(id)}
    </div>
  );
}

interface TextFieldProps
  extends Pick<
    ComponentProps<"input">,
    "required" | "placeholder" | "disabled" | "type" | "min" | "step" | "pattern" | "title"
  > {
  label: string;
  value: string;
  hasLines?: boolean;
  onChange(text: string): void;
}

export function TextField({ label, hasLines, onChange, ...props }: TextFieldProps): ReactNode {
  // An input would drop the line ends of its text. Once it has had any, it stays as it is, and keeps the focus.
  const hadLines = useRef(false);
  hadLines.current ||= props.value.includes("\n");
  const Element = hasLines || hadLines.current ? "textarea" : "input";
  const className = Element === "textarea" ? "field-sizing-content max-h-80 min-h-16" : undefined;
  // It would drop those of a pasted text too.
  const onPaste = (event: ClipboardEvent<HTMLInputElement & HTMLTextAreaElement>): void => {
    const pasted = event.clipboardData.getData("text").trim();
    if (Element === "textarea" || props.type || !pasted.includes("\n")) return;
    event.preventDefault();
    const { value, selectionStart, selectionEnd } = event.currentTarget;
    onChange(value.slice(0, selectionStart) + pasted + value.slice(selectionEnd));
  };
  return (
    <Field label={label}>
      {(id) => (
        <Element
          id={id}
          className={className}
          {...props}
          onPaste={onPaste}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

interface SelectProps<Value> {
  label: string;
  value: Value;
  options: readonly Value[];
  names?: Partial<Record<string, string>>;
  disabled?: boolean;
  onChange(value: NoInfer<Value>): void;
}

export function Select<Value extends string>({
  label,
  value,
  options,
  names = {},
  disabled,
  onChange,
}: SelectProps<Value>): ReactNode {
  return (
    <Field label={label}>
      {(id) => (
        <select id={id} value={value} disabled={disabled} onChange={(event) => onChange(event.target.value as Value)}>
          {options.map((option) => (
            <option key={option} value={option}>
              {names[option] ?? option.replace("_", " ")}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Checkbox({
  checked,
  onChange,
  children,
}: {
  checked: boolean;
  onChange(checked: boolean): void;
  children: ReactNode;
}): ReactNode {
  return (
    <label className="flex gap-2">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      <span>{children}</span>
    </label>
  );
}

export function Tabs<Name extends string>({
  names,
  chosen,
  onChoose,
}: {
  names: readonly Name[];
  chosen: Name;
  onChoose(name: NoInfer<Name>): void;
}): ReactNode {
  return (
    <div className="flex w-fit flex-wrap rounded-lg bg-ink/6 p-0.5">
      {names.map((name) => (
        <button
          key={name}
          type="button"
          aria-pressed={name === chosen}
          onClick={() => onChoose(name)}
          className="cursor-pointer rounded-md px-3 py-1 text-quiet capitalize aria-pressed:bg-panel aria-pressed:font-medium aria-pressed:text-ink aria-pressed:shadow-sm"
        >
          {name}
        </button>
      ))}
    </div>
  );
}

/** A value, once it has stopped changing for a moment. */
export function useSettled<Value>(value: Value): Value {
  const [settled, settle] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => settle(value), 200);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
