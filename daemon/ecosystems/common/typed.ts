// What Go, Rust and Java share, where a value's type says how to make it wrong.

const NUMBER = /^([iuf](8|16|32|64|128|size)|u?int(8|16|32|64)?|float(32|64)?|long|double|Integer|Long|Double)$/;

/** Null for a type that has no simple wrong value. `withX` appends to a text. */
export function wrongOfType(
  type: string,
  value: string,
  withX = (text: string): string => `${text} + "x"`,
): string | null {
  const whole = /^[\w.]+$|^"[^"]*"$/.test(value) ? value : `(${value})`;
  if (/^bool(ean)?$/i.test(type)) return `!${whole}`;
  if (NUMBER.test(type)) return `${whole} + ${/^f\d/.test(type) ? "1.0" : "1"}`;
  return /^string$/i.test(type) ? withX(whole) : null;
}

/** The old body stays behind the return, so that no import or variable becomes unused. */
export function returningAtOnce(body: string, statement: string): string {
  return `{ ${statement}${body.slice(1)}`;
}
