import { useLayoutEffect, useSyncExternalStore } from "react";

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

const scrolls = new Map<string, number>();
history.scrollRestoration = "manual";

/** A page opens where it was left, and at its top the first time. */
export function useScrollMemory(page: string): void {
  useLayoutEffect(() => {
    scrollTo(0, scrolls.get(page) ?? 0);
    const note = (): void => void scrolls.set(page, scrollY);
    addEventListener("scroll", note);
    return () => removeEventListener("scroll", note);
  }, [page]);
}
