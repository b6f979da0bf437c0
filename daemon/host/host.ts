import type { Home } from "../../shared/paths.ts";
import type { Children } from "./children.ts";
import type { Clock } from "./clock.ts";
import type { Log } from "./log.ts";
import type { Ports } from "./ports.ts";
import type { Turns } from "./turns.ts";

/** The machine, as everything above this folder uses it. There is one of each in a daemon. */
export interface Host {
  home: Home;
  clock: Clock;
  log: Log;
  children: Children;
  ports: Ports;
  turns: Turns;
}
