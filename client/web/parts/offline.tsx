import type { FormEvent, ReactNode } from "react";
import type { LiveState } from "../../rpc/live.ts";
import { useLiveState } from "../../rpc/live-hooks.ts";
import { OLD_TOKEN } from "../connection.ts";
import { Button, Inline, Notice } from "./basics.tsx";

const TITLES: Record<Exclude<LiveState["connection"], "live">, string> = {
  connecting: "There is no connection yet.",
  silent: "The daemon does not answer.",
  lost: "The connection is lost. Reconnecting…",
  stopped: "The daemon was stopped. Waiting for it to start again.",
};

/** Stays at the top of whatever scrolls around it. */
export function OfflineBanner(): ReactNode {
  const { connection, trouble, runs } = useLiveState();
  if (connection === "live" || !(runs || trouble)) return null;
  const isRefused = trouble === OLD_TOKEN;
  return (
    <div className="sticky top-2 z-10 rounded-lg bg-panel shadow-md">
      <Notice tone="bad" title={isRefused ? OLD_TOKEN : TITLES[connection]}>
        <p>
          What you see is out of date, and actions are off. What you have typed is kept.{" "}
          {connection !== "stopped" && !isRefused && <Inline text={trouble ?? ""} />}
        </p>
        {isRefused && <NewToken />}
      </Notice>
    </div>
  );
}

function NewToken(): ReactNode {
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const text = String(new FormData(event.currentTarget).get("token")).trim();
    location.search = String(new URLSearchParams({ token: URL.parse(text)?.searchParams.get("token") ?? text }));
  };
  return (
    <form className="flex gap-2" onSubmit={submit}>
      <input
        name="token"
        required
        autoComplete="off"
        aria-label="The new token"
        placeholder="Paste the address that foreman ui printed last, or the token"
      />
      <Button type="submit">Connect</Button>
    </form>
  );
}
