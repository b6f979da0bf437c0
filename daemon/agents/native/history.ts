import { clip } from "../../../shared/util/text.ts";
import { estimatePrompt, estimateTokens, imagesIn, type Reply, type Turn } from "../../models/conversation.ts";
import type { Assignment } from "../backend.ts";
import { compose } from "../prompt-text.ts";

const DROPPED = "[Old output was dropped to save room. Call the tool again if you need it.]";
const FORGOTTEN = "Your earliest steps were dropped to save room. The files still hold what you wrote.";
const LEAST_RESULT_CHARACTERS = 600;

type Answer = Exclude<Turn, Reply>;

/** A reply and what answered it. They leave the history together: providers refuse a call without its result. */
interface Exchange {
  reply: Reply;
  answers: Answer[];
}

/**
 * The executor's conversation, kept within a budget of tokens. The brief and the latest exchange always stay. Between
 * trims it only grows at its end, so each request starts with the last one, which the provider has cached.
 */
export class History {
  readonly #opening: Answer[];
  readonly #kept: Answer[] = [];
  #exchanges: Exchange[] = [];

  constructor(
    private readonly start: Pick<Assignment, "brief" | "reference" | "images">,
    private budget: number,
  ) {
    const { brief, reference = "", images } = start;
    this.#opening = [
      { role: "user", text: compose(brief, estimateTokens(reference) < budget / 3 && reference), images },
    ];
  }

  get turns(): Turn[] {
    const later: Turn[] = this.#exchanges.flatMap(({ reply, answers }) => [reply, ...answers]);
    return [...this.#opening, ...this.#kept.filter((turn) => !later.includes(turn)), ...later];
  }

  add(reply: Reply, answers: Answer[]): void {
    // Every request carries them again, and providers limit their number.
    if (answers.some((turn) => imagesIn(turn).length > 0)) this.#dropImages();
    this.#exchanges.push({ reply, answers });
    if (sizeOf(this.turns) > this.budget) this.#trim();
  }

  /** Tells the model something, after all that it has seen. */
  note(text: string): void {
    (this.#exchanges.at(-1)?.answers ?? this.#opening).push({ role: "user", text });
  }

  /** The same for what a person says, which moves up to the brief when its exchange is dropped. */
  keep(text: string): void {
    const turn: Answer = { role: "user", text };
    this.#exchanges.at(-1)?.answers.push(turn);
    this.#kept.push(turn);
  }

  /** After a provider has said that the conversation is too long. Says whether anything could go. */
  shrink(): boolean {
    const before = sizeOf(this.turns);
    this.#opening[0] = { role: "user", text: this.start.brief };
    this.budget = Math.min(this.budget, before * 0.9);
    this.#trim();
    const latest = this.#exchanges.at(-1);
    if (latest && sizeOf(this.turns) >= before) latest.answers = latest.answers.map(halved);
    for (const { reply } of this.#exchanges) reply.source.isOutdated = true;
    return sizeOf(this.turns) < before;
  }

  /** Takes back the latest exchange, and tells the model why. Says whether there was one. */
  retract(note: string): boolean {
    if (!this.#exchanges.pop()) return false;
    this.note(note);
    return true;
  }

  #dropImages(): void {
    const isPictured = (turn: Turn): boolean => imagesIn(turn).length > 0;
    if (!this.#exchanges.some(({ answers }) => answers.some(isPictured))) return;
    for (const exchange of this.#exchanges) {
      exchange.answers = exchange.answers.filter((turn) => !isPictured(turn));
      exchange.reply.source.isOutdated = true;
    }
  }

  /** Frees half of the room at once, since each trim costs the provider's cache of everything after the brief. */
  #trim(): void {
    const latest = this.#exchanges.at(-1);
    if (!latest || this.#exchanges.length < 2) return;
    const half = (this.budget + sizeOf(this.#opening)) / 2;
    for (const exchange of this.#exchanges.slice(0, -1)) {
      if (sizeOf(this.turns) <= half) break;
      exchange.answers = exchange.answers.map((turn) =>
        turn.role === "tool" && turn.text.length > DROPPED.length ? { ...turn, text: DROPPED } : turn,
      );
    }
    // One long result, which the next trim drops, is no reason to forget the steps before it.
    const limit = Math.min(this.budget, half + sizeOf(latest.answers));
    const fits = (): boolean => sizeOf(this.turns) <= limit;
    if (!fits() && !this.#opening.some(({ text }) => text === FORGOTTEN))
      this.#opening.push({ role: "user", text: FORGOTTEN });
    while (!fits() && this.#exchanges.length > 1) this.#exchanges.shift();
    for (const { reply } of this.#exchanges) reply.source.isOutdated = true;
  }
}

function sizeOf(turns: readonly Turn[]): number {
  return estimatePrompt({ instructions: "", turns });
}

function halved(answer: Answer): Answer {
  const { length } = answer.text;
  return length > LEAST_RESULT_CHARACTERS ? { ...answer, text: clip(answer.text, length / 2) } : answer;
}
