import { useEffect, useRef, useState } from "react";
import { messageOf } from "../../../shared/protocol/errors.ts";
import { useIsLive } from "../../rpc/live-hooks.ts";
import { href } from "../route.ts";
import { keepLateRefusal } from "./late-refusals.tsx";

export interface Ordering {
  isBusy: boolean;
  /** It is busy, or there is no daemon to take an order. */
  isOff: boolean;
  error: string | null;
  /** Says whether it went well. One that is given while the last is under way is not sent. */
  give(order: () => Promise<unknown>): Promise<boolean>;
  forgetError(): void;
}

export function useOrdering(): Ordering {
  const isLive = useIsLive();
  const [state, setState] = useState({ isBusy: false, error: null as string | null });
  // A second click can come before the next drawing.
  const isSent = useRef(false);
  const isOnScreen = useRef(false);
  useEffect(() => {
    isOnScreen.current = true;
    return () => {
      isOnScreen.current = false;
    };
  }, []);
  const give = async (order: () => Promise<unknown>): Promise<boolean> => {
    if (isSent.current) return false;
    isSent.current = true;
    setState({ isBusy: true, error: null });
    const page = location.hash || href();
    const error = await order().then(() => null, messageOf);
    if (error !== null && !isOnScreen.current) keepLateRefusal({ error, page });
    isSent.current = false;
    setState({ isBusy: false, error });
    return error === null;
  };
  const forgetError = (): void => setState((now) => ({ ...now, error: null }));
  return { ...state, isOff: state.isBusy || !isLive, give, forgetError };
}
