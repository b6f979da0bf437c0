import type { Checklist, Requirement } from "../../../shared/protocol/checklist.ts";
import type { Gate } from "./gates.ts";
import { dedent, type Line } from "./lines.ts";
import type { Warnings } from "./warnings.ts";

/** Spec Kit's id and tags (`T012 [P] [US1]`), or a part's number, may come first. */
const MANUAL = /^(?:T\d+ (?:\[\w+\] )*|\d[\d.]* )?[*_]{0,3}(?:manual[*_]{0,3} ?:|\[manual\](?!\()|\(manual\))/i;

export function isManual(text: string): boolean {
  return MANUAL.test(text);
}

interface Item {
  text: string;
  details: (string | undefined)[];
  gate: Pick<Gate, "command" | "keep"> | undefined;
  manual: boolean;
}

/** What a layout has read so far. Each item takes its lines, and the lines that are left are the context. */
export class Reading {
  readonly #requirements: Omit<Requirement, "id">[] = [];
  readonly #skipped: Checklist["skipped"] = [];
  readonly #taken = new Set<Line>();

  constructor(
    readonly lines: Line[],
    readonly warnings: Warnings,
  ) {}

  require(head: Line, { text, details, gate, manual }: Item): void {
    const section = head.under?.heading?.title;
    this.#requirements.push({
      text,
      details: details.filter(Boolean).join("\n"),
      ...(section && { section }),
      verify: gate?.command ?? null,
      keep: gate?.keep ?? false,
      manual,
      line: head.number,
    });
  }

  skip(head: Line, text: string): void {
    this.#skipped.push({ text, line: head.number });
  }

  take(lines: Line[]): void {
    for (const line of lines) this.#taken.add(line);
  }

  isTaken(line: Line): boolean {
    return this.#taken.has(line);
  }

  /** Takes what is left of the lines numbered `first` to `last`. */
  takeRest(first: number, last: number): Line[] {
    const rest = this.lines.slice(first - 1, last).filter((line) => !this.#taken.has(line));
    this.take(rest);
    return rest;
  }

  left(): Line[] {
    return this.lines.filter((line) => !this.#taken.has(line));
  }

  checklist(): Checklist {
    return {
      context: dedent(this.left()),
      requirements: this.#requirements
        .toSorted((a, b) => a.line - b.line)
        .map((requirement, index) => ({ id: `R${index + 1}`, ...requirement })),
      skipped: this.#skipped.toSorted((a, b) => a.line - b.line),
      warnings: this.warnings.list(),
    };
  }
}
