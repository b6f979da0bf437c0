import { createStore, respond } from "../src/router.js";

export const TRAIN = { description: "Train", amount: 1250, category: "travel", date: "2025-03-10" };

/** A new service with three accounts. `send("GET /me")` calls it as one of them, with no socket in between. */
export function office() {
  const store = createStore();
  const holderOf = (token) => {
    const send = (line, body = {}) => {
      const [method, url] = line.split(" ");
      const headers = token ? { authorization: `Bearer ${token}` } : {};
      return structuredClone(respond(store, { method, url, headers, body }));
    };
    return { send, file: (fields) => send("POST /expenses", { ...TRAIN, ...fields }) };
  };
  const stranger = holderOf(null);
  const [manager, employee, colleague] = ["manager", "employee", "colleague"].map((name) => {
    const account = stranger.send("POST /accounts", { name }).body;
    return { ...account, ...holderOf(account.token) };
  });
  return { store, holderOf, stranger, manager, employee, colleague };
}
