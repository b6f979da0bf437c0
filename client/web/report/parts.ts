import type { ReactNode } from "react";
import type { Card, RunRequirement } from "../../../shared/protocol/run.ts";
import type { ShotOf } from "../runs/pictures.tsx";

/** What differs between the console, which fetches as the reader scrolls, and a file, which holds everything. */
export interface ReportParts {
  /** To a requirement further down. */
  linkTo(id: string): ReactNode;
  /** Only for commits that have landed. Work that was refused may hold a secret. */
  diffOf(commit: string): ReactNode;
  shotOf: ShotOf;
  /** A file takes no orders. */
  ordersOfRequirement?(requirement: RunRequirement): ReactNode;
  ordersOfCard?(card: Card): ReactNode;
}
