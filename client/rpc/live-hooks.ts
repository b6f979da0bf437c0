// React's view of `Live`, for the TUI and the console alike.
import {
  type Context,
  createContext,
  useContext,
  useEffect,
  useMemo,
  useRef,
  useState,
  useSyncExternalStore,
} from "react";
import { ForemanError, messageOf } from "../../shared/protocol/errors.ts";
import type { RunEvent } from "../../shared/protocol/events.ts";
import type { Method, Result } from "../../shared/protocol/methods.ts";
import type { Card, Run } from "../../shared/protocol/run.ts";
import type { RunningCommand } from "../../shared/protocol/running.ts";
import { plain } from "../../shared/util/text.ts";
import { readableOutput, readableRest } from "../../shared/view/agent-output.ts";
import { type News, newsOf } from "../../shared/view/news.ts";
import type { Ask, Live, LiveState } from "./live.ts";

const KEPT_NEWS = 1000;
const KEPT_LOG_CHARACTERS = 200_000;

export const LiveContext: Context<Live | null> = createContext<Live | null>(null);

export function useLive(): Live {
  const live = useContext(LiveContext);
  if (!live) throw new Error("A view was drawn outside LiveContext.");
  return live;
}

export function useLiveState(): LiveState {
  const live = useLive();
  return useSyncExternalStore(live.subscribe, live.state);
}

/** Unlike `useLiveState`, it draws nothing again for a run's events. A long page has hundreds of its users. */
function useConnection(): LiveState["connection"] {
  const live = useLive();
  return useSyncExternalStore(live.subscribe, () => live.state().connection);
}

export function useIsLive(): boolean {
  return useConnection() === "live";
}

export interface Answer<Value> {
  /** Null until the first answer to these parameters. */
  value: Value | null;
  error: string | null;
}

/** Asks again when `version` changes and after a reconnection, and keeps the last answer meanwhile. Null asks nothing. */
export function useAnswer<M extends Method>(
  method: M,
  params: Ask<M> | null,
  version: unknown = null,
): Answer<Result<M>> {
  const live = useLive();
  // A large answer may itself be why the daemon is silent, so it is not asked for again after that.
  const isConnected = ["live", "silent"].includes(useConnection());
  const question = JSON.stringify(params);
  const [answer, setAnswer] = useState<Answer<Result<M>> & { question: string }>();
  const askAgain = useRef(() => {});
  useEffect(() => {
    let isWanted = isConnected && question !== "null";
    let isAsking = false;
    let isDue = false;
    const settle = (value: Result<M> | null, error: string | null): void =>
      void (isWanted && setAnswer({ question, value, error }));
    // One call at a time, so that changes which come faster than the answers do not pile up in the daemon.
    askAgain.current = async () => {
      isDue = true;
      if (isAsking) return;
      isAsking = true;
      while (isDue && isWanted) {
        isDue = false;
        await live.call(method, JSON.parse(question), { mayWait: true }).then(
          (value) => settle(value, null),
          // The last answer stays on show, and the question is asked again on the next connection.
          (error) => ForemanError.from(error).code === "daemon_unreachable" || settle(null, messageOf(error)),
        );
      }
      isAsking = false;
    };
    return () => {
      isWanted = false;
    };
  }, [live, method, question, isConnected]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each of these is a reason to ask.
  useEffect(() => void askAgain.current(), [live, method, question, isConnected, version]);
  return answer?.question === question ? answer : { value: null, error: null };
}

/** What a card has landed, and its last work that has not. */
export function useCardDiff(run: Run, card: Card): Answer<Result<"card/diff">> {
  return useAnswer("card/diff", { run: run.id, card: card.id }, `${card.commit} ${card.attempts.at(-1)?.commit}`);
}

/** Changes whenever a task's review may have. */
export function useReviewVersion(): string {
  const { runs, board } = useLiveState();
  const ofRuns = runs?.map(({ status, head_commit }) => status + head_commit);
  return `${board.sessionsVersion} ${board.dispatches.map(({ updated_at }) => updated_at)} ${ofRuns}`;
}

export interface FeedItem extends News {
  seq: number;
  ts: string;
  card_id: string | null;
}

/** A run's latest news, oldest first. */
export function useFeed(run: Run): FeedItem[] {
  const live = useLive();
  const { id } = run;
  const [heard, setHeard] = useState<{ id: string; events: RunEvent[] }>();
  useEffect(() => {
    const events: RunEvent[] = [];
    let seq = 0;
    let isWanted = true;
    const draw = (): void => void (isWanted && setHeard({ id, events: [...events] }));
    const stop = live.follow({
      start: (client, subscription) => client.call("events/subscribe", { subscription, run: id, after_seq: seq }),
      hear(notice) {
        if (!("event" in notice)) return;
        seq = notice.event.seq;
        const known = live.state().runs?.find((one) => one.id === id);
        if (known && !newsOf(known, notice.event)) return;
        if (events.push(notice.event) > KEPT_NEWS) events.shift();
        live.nextFrame(draw);
      },
    });
    return () => {
      isWanted = false;
      stop();
    };
  }, [live, id]);
  return useMemo(
    () =>
      (heard?.id === id ? heard.events : []).flatMap((event) => {
        const news = newsOf(run, event);
        return news
          ? { ...news, seq: event.seq, ts: event.ts, card_id: "card_id" in event ? event.card_id : null }
          : [];
      }),
    [heard, id, run],
  );
}

/** A run's commands that are taking a while: the stalled ones, and then the oldest first. */
export function useRunning(id: string): RunningCommand[] {
  const live = useLive();
  const isLive = useIsLive();
  const [heard, setHeard] = useState<{ id: string; commands: RunningCommand[] }>();
  useEffect(
    () =>
      live.follow({
        start: (client, subscription) => client.call("running/subscribe", { subscription, run: id }),
        hear: (notice) => "commands" in notice && setHeard({ id, commands: notice.commands }),
      }),
    [live, id],
  );
  return isLive && heard?.id === id ? heard.commands.toSorted((a, b) => Number(b.stalled) - Number(a.stalled)) : [];
}

/** The end of a card's log or, with no card, the gist of a dispatched agent's output. It holds no escape code. */
export function useLog(id: string, card?: string): string {
  const live = useLive();
  const source = `${id} ${card}`;
  const [log, setLog] = useState<{ source: string; text: string }>();
  useEffect(() => {
    let offset = 0;
    let text = "";
    let unfinished = "";
    let isWanted = true;
    const draw = (): void => void (isWanted && setLog({ source, text: plain(text + readableRest(unfinished)) }));
    const stop = live.follow({
      start: (client, subscription) =>
        card
          ? client.call("log/subscribe", { subscription, run: id, card, offset })
          : client.call("dispatch/follow", { subscription, run: id, offset }),
      hear(page) {
        if (!("text" in page)) return;
        const fresh = unfinished + page.text;
        const end = card ? fresh.length : fresh.lastIndexOf("\n") + 1;
        offset = page.offset;
        unfinished = fresh.slice(end);
        text = (text + (card ? fresh : readableOutput(fresh.slice(0, end)))).slice(-KEPT_LOG_CHARACTERS);
        live.nextFrame(draw);
      },
    });
    return () => {
      isWanted = false;
      stop();
    };
  }, [live, id, card, source]);
  return log?.source === source ? log.text : "";
}
