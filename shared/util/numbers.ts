import { ForemanError } from "../protocol/errors.ts";

/** Reads the value of a flag or a variable that counts something. `name` is for the error. */
export function parseCount(name: string, text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new ForemanError("invalid_input", `${name} must be a whole number, 1 or more; it is "${text}".`);
}
