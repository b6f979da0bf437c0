class Refusal extends Error {}

/** Ends the request with this status. */
export function refuse(status, message) {
  throw Object.assign(new Refusal(message), { status });
}

export function answerTo(error) {
  if (error instanceof Refusal) return { status: error.status, body: { error: error.message } };
  console.error(error);
  return { status: 500, body: { error: "internal error" } };
}
