// What every screen has around it: its keys, and a footer that shows them or asks something.
import { Box, useInput } from "ink";
import { type Context, createContext, type ReactNode, useContext, useRef, useState } from "react";
import { messageOf } from "../shared/protocol/errors.ts";
import { oneLine } from "../shared/util/text.ts";
import { type Actions, actionFor, BINDINGS } from "./keys.ts";
import { type Line, Lines, type Span } from "./lines.tsx";

export interface Question {
  text: string;
  /** A line is typed. Otherwise only `y` goes ahead. */
  isOpen?: boolean;
  initial?: string;
  onAnswer(answer: string): void;
  /** Where `n` is an answer too, and only Esc gives up. */
  onNo?(): void;
}

export interface Frame {
  width: number;
  /** The rows between the header and the footer. */
  height: number;
  /** The keys that work everywhere. */
  actions: Actions;
  question: Question | null;
  message: Span | null;
  ask(question: Question | null): void;
  say(message: Span | null): void;
}

export const FrameContext: Context<Frame> = createContext(undefined as unknown as Frame);

export function useFrame(): Frame {
  return useContext(FrameContext);
}

/** Says in the footer why some work failed, if it does. */
export function reportFailure({ say }: Frame, work: Promise<unknown>): void {
  work.catch((error: unknown) => say(["bad", `✗ ${oneLine(messageOf(error))}`]));
}

/** Says in the footer how an order went. */
export function report<Result>(
  frame: Frame,
  order: Promise<Result>,
  success: string | ((result: Result) => string),
): void {
  const done = (result: Result): void =>
    frame.say(["good", `✓ ${oneLine(typeof success === "string" ? success : success(result))}`]);
  reportFailure(frame, order.then(done));
}

export function Screen({ actions, children }: { actions: Actions; children: ReactNode }): ReactNode {
  const frame = useFrame();
  const all = { ...frame.actions, ...actions };
  useInput(
    (input, key) => {
      frame.say(null);
      // Keys that are held down arrive together.
      for (const one of /^(.)\1+$/.test(input) ? input : [input]) {
        const action = actionFor(one, key);
        const act = action && all[action];
        if (act) act();
      }
    },
    { isActive: !frame.question },
  );
  const hints = BINDINGS.flatMap(
    ([action, { keys, hint }]): Line =>
      hint && all[action]
        ? [
            ["strong", `${keys[0]} `],
            ["quiet", `${hint}  `],
          ]
        : [],
  );
  return (
    <>
      <Box flexDirection="column" height={frame.height}>
        {children}
      </Box>
      {frame.question ? (
        <Prompt key={frame.question.text} question={frame.question} />
      ) : (
        <Lines lines={[frame.message ? [frame.message] : hints]} />
      )}
    </>
  );
}

function Prompt({ question: { text, isOpen, initial = "", onAnswer, onNo } }: { question: Question }): ReactNode {
  const { ask, width } = useFrame();
  const [shown, show] = useState(initial);
  // Several keys may come before the next drawing.
  const typed = useRef(initial);
  useInput((input, key) => {
    const isEntered = key.return || input.endsWith("\r");
    if (key.backspace || key.delete) typed.current = [...typed.current].slice(0, -1).join("");
    else if (key.ctrl) typed.current = input === "u" ? "" : typed.current;
    else typed.current += input.replace(/\s/g, " ");
    show(typed.current);
    if (isOpen && !isEntered && !key.escape) return;
    ask(null);
    if (isOpen ? isEntered : input === "y") onAnswer(typed.current.trim());
    else if (!key.escape) onNo?.();
  });
  const room = Math.max(width - text.length - 3, 8);
  return <Lines lines={[[["notable", text], isOpen ? ` ${shown.slice(-room)}▏` : " [y/N]"]]} />;
}
