import { useSyncExternalStore } from "react";

export function href(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function go(...parts: string[]): void {
  location.hash = href(...parts);
}

function subscribe(onChange: () => void): () => void {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

/** The parts of the address after `#/`. Ids hold nothing that needs decoding. */
export function useRoute(): string[] {
  return useSyncExternalStore(subscribe, () => location.hash)
    .split("/")
    .slice(1);
}
