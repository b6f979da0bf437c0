import { useEffect, useSyncExternalStore } from "react";

const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function readKept<Value>(key: string, initial: Value): Value {
  const kept = sessionStorage.getItem(`kept ${key}`);
  return kept === null ? initial : (JSON.parse(kept) as Value);
}

export function writeKept<Value>(key: string, value: Value | undefined): void {
  if (value === undefined) sessionStorage.removeItem(`kept ${key}`);
  else sessionStorage.setItem(`kept ${key}`, JSON.stringify(value));
  for (const listener of listeners) listener();
}

/** State that outlasts its component, a reload and a look at another page, in this tab. Setting `undefined` forgets it. */
export function useKept<Value>(key: string, initial: Value): [Value, (value: Value | undefined) => void] {
  useSyncExternalStore(subscribe, () => sessionStorage.getItem(`kept ${key}`));
  return [readKept(key, initial), (value) => writeKept(key, value)];
}

const lastValues = new Map<string, unknown>();

/** The value or, while it is awaited, the last one under this key. So a list keeps its height, and the reader their place. */
export function useLast<Value>(key: string, value: Value | undefined): Value | undefined {
  useEffect(() => void (value !== undefined && lastValues.set(key, value)));
  return value ?? (lastValues.get(key) as Value | undefined);
}
