export const method = "GET";
export const path = /^\/health$/;

export function handle() {
  return { status: 200, body: { status: "ok" } };
}
