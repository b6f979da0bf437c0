import { useState } from "react";
import { useFrame } from "./frame.tsx";
import type { Actions } from "./keys.ts";

export interface Cursor {
  index: number;
  moveTo(index: number): void;
  moveBy(steps: number): () => void;
  actions: Actions;
}

/** A position among `length` things. One that starts at the end stays there as they grow, until it is moved. */
export function useCursor(length: number, page: number, start: number | "end" = 0): Cursor {
  const startsAtEnd = start === "end";
  const [wanted, want] = useState(startsAtEnd ? Number.POSITIVE_INFINITY : start);
  const within = (index: number): number => Math.max(Math.min(index, length - 1), 0);
  const settled = (index: number): number =>
    startsAtEnd && index >= length - 1 ? Number.POSITIVE_INFINITY : within(index);
  const moveBy = (steps: number) => (): void => want((now) => settled(within(now) + steps));
  const actions = {
    up: moveBy(-1),
    down: moveBy(1),
    pageUp: moveBy(-page),
    pageDown: moveBy(page),
    top: moveBy(-length),
    bottom: moveBy(length),
  };
  return { index: within(wanted), moveTo: want, moveBy, actions };
}

export function useSearch(): { text: string; matches(words: string): boolean; actions: Actions } {
  const { ask } = useFrame();
  const [text, setText] = useState("");
  return {
    text,
    matches: (words) => words.toLowerCase().includes(text.toLowerCase()),
    actions: {
      search: () => ask({ text: "Search:", isOpen: true, onAnswer: setText }),
      back: text !== "" && (() => setText("")),
    },
  };
}
