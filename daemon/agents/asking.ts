import { bullets, faultsOf } from "../../shared/util/faults.ts";
import { clip } from "../../shared/util/text.ts";
import { Halt, Wait } from "../host/interruption.ts";
import type { Call, Checkout, Question } from "./backend.ts";
import { compose } from "./prompt-text.ts";
import { Readings } from "./readings.ts";
import { readJson } from "./reply-json.ts";

const ASKS = 3;
/** Thinking included. */
const REPLY_CHARACTERS = 400_000;
const FIELD_CHARACTERS = 10_000;
const LIST_ITEMS = 500;

/** No usable reply came. Nothing is made up in its place. */
export class Unanswered extends Wait {
  constructor(role: string, faults: readonly string[]) {
    super("unreadable_reply", `The ${role} gave no usable reply:\n${bullets(faults.slice(0, 12))}`);
  }
}

/** The question or its reply does not fit the model. */
export class TooLong extends Unanswered {}

/** The model, and each fallback, would not take the question. Asking again would not help. */
export class Refused extends Halt {
  constructor(message: string) {
    super("model_refused", message);
  }
}

/** For work that can go on without the answer. */
export function isUnanswered(error: unknown): error is Unanswered | Refused {
  return error instanceof Unanswered || error instanceof Refused;
}

export interface RawReply {
  text: string;
  cutOff: boolean;
  /** It went to the log as it came. */
  isLogged?: boolean;
}

/** How a backend gets a reply to one question. */
export interface Respondent {
  /** With read-only tools. Null if it gave none before its bounds were reached, or cannot use tools. */
  look(checkout: Checkout, readings: Readings): Promise<RawReply | null>;
  /** From the input alone. */
  answer(input: string): Promise<RawReply>;
}

/**
 * Asks until a reply is valid. Only the first try may look, so that the bounds hold for the whole question. Each later
 * one shows what was looked up, the unchanged question, and the last reply with its faults.
 */
export async function askUntilValid<T>(question: Question<T>, call: Call, respondent: Respondent): Promise<T> {
  const readings = new Readings();
  let input = question.input;
  let faults: string[] = [];
  const answer = (): Promise<RawReply> =>
    respondent
      .answer(compose(readings.text, input))
      .catch((error: unknown) => (error instanceof TooLong && readings.shrink() ? answer() : Promise.reject(error)));
  for (let asked = 0; asked < ASKS; asked++) {
    call.log.heading(`${call.role}'s reply`);
    const looked = asked === 0 && call.checkout ? await respondent.look(call.checkout, readings) : null;
    const { text, cutOff, isLogged } = looked ?? (await answer());
    if (!isLogged) call.log.write(clip(text, 20_000));
    if (cutOff && question.divisible) throw new TooLong(call.role, ["The reply was cut off."]);

    const reading = cutOff ? { faults: ["The reply was cut off. Write less."] } : await read(question, text);
    if ("value" in reading) return reading.value;
    faults = reading.faults.slice(0, 40).map((fault) => clip(fault, 1000));
    call.log.write(`Not accepted:\n${bullets(faults)}`);
    const correction = `It was not accepted:\n${bullets(faults)}\nReply again with the whole JSON object, corrected.`;
    input = `${question.input}\n\nYour last reply was:\n${clip(text, 40_000)}\n\n${correction}`;
  }
  throw new Unanswered(call.role, faults);
}

async function read<T>(question: Question<T>, text: string): Promise<{ value: T } | { faults: string[] }> {
  if (text.length > REPLY_CHARACTERS) return { faults: ["The reply is far too long. Write less."] };
  const reading = readJson(text);
  if ("fault" in reading) return { faults: [reading.fault] };
  const oversized = sizeFaults(reading.json, "reply");
  if (oversized.length > 0) return { faults: oversized };
  const parsed = question.schema.safeParse(reading.json);
  if (!parsed.success) return { faults: faultsOf(parsed.error) };
  if (!reading.isLastWord && question.approves?.(parsed.data))
    return { faults: ["Text follows the JSON object, so it may not be your final answer. Write nothing after it."] };
  const faults = (await question.check?.(parsed.data)) ?? [];
  return faults.length > 0 ? { faults } : { value: parsed.data };
}

/** Whatever is accepted goes into the ledger, to clients and into later prompts. */
function sizeFaults(value: unknown, name: string): string[] {
  if (typeof value === "string")
    return value.length > FIELD_CHARACTERS ? [`"${name}" is longer than ${FIELD_CHARACTERS} characters.`] : [];
  if (typeof value !== "object" || value === null) return [];
  const fields = Object.entries(value);
  if (fields.length > LIST_ITEMS) return [`"${name}" has more than ${LIST_ITEMS} items.`];
  return fields.flatMap(([key, field]) => sizeFaults(field, Array.isArray(value) ? name : key.slice(0, 80)));
}
