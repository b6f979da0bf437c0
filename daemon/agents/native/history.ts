import { estimateTokens, type Reply, type Turn } from "../../models/conversation.ts";

const DROPPED = "[Old output was dropped to save room. Call the tool again if you need it.]";

/** A reply and what answered it. They leave the history together: providers refuse a call without its result. */
interface Exchange {
  reply: Reply;
  answers: Exclude<Turn, Reply>[];
}

/** The executor's conversation, kept within a budget of tokens. The brief and the latest exchange always stay. */
export class History {
  #exchanges: Exchange[] = [];

  constructor(
    private readonly brief: string,
    private budget: number,
  ) {}

  get turns(): Turn[] {
    return [
      { role: "user", text: this.brief },
      ...this.#exchanges.flatMap(({ reply, answers }) => [reply, ...answers]),
    ];
  }

  add(reply: Reply, answers: Exchange["answers"]): void {
    this.#exchanges.push({ reply, answers });
    if (this.#size() > this.budget) this.#trim();
  }

  /** After a provider has said that the conversation is too long. Says whether anything could go. */
  shrink(): boolean {
    const before = this.#size();
    this.budget = before * 0.8;
    this.#trim();
    return this.#size() < before;
  }

  /** Takes back the latest exchange, and tells the model why. Says whether there was anything to say it after. */
  retract(note: string): boolean {
    this.#exchanges.pop();
    return this.#exchanges.at(-1)?.answers.push({ role: "user", text: note }) !== undefined;
  }

  /** Goes well below the budget, since each trim costs the provider's cache of everything after it. */
  #trim(): void {
    const fits = (): boolean => this.#size() <= this.budget * 0.6;
    for (const exchange of this.#exchanges.slice(0, -1)) {
      if (fits()) return;
      exchange.answers = exchange.answers.map((turn) =>
        turn.text.length > DROPPED.length ? { ...turn, text: DROPPED } : turn,
      );
    }
    if (this.#size() <= this.budget) return;
    while (!fits() && this.#exchanges.length > 1) this.#exchanges.shift();
  }

  #size(): number {
    return estimateTokens(this.turns.map((turn) => (turn.role === "assistant" ? turn.source.raw : turn.text)));
  }
}
